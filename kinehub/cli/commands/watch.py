from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.commands.predict import GENERAL
from kinehub.cli.options import refuse_given
from kinehub.cli.reading import Fps, Joints, MinConfidence, Rename, Unit, Up, reading_of


@app.command()
def watch(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL] [FILE]",
            help=f"A model, by default {GENERAL}. Then a video or recording to play; without one, the camera.",
        ),
    ] = None,
    angle: Annotated[str, typer.Option(help="The angle to show first.")] = "left_knee_flexion",
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    min_confidence: MinConfidence = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8700,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Label and count movements as they happen, on a page in the browser. Nothing is stored unless you save it."""
    import webbrowser

    from kinehub import read, zoo
    from kinehub.live.server import serve
    from kinehub.live.sources import Camera, Replay, Source, Video
    from kinehub.loaders.pose.estimate import is_video
    from kinehub.zoo.base.classifier import require_classifier

    name, path = _model_and_file(words or [])
    model = require_classifier(zoo.load(name))
    dims = 2 if model.layout_.frame_shape[-1] == 2 else 3
    reading = reading_of(rename, joints, unit=unit, up=up, min_confidence=min_confidence)
    source: Source
    if path is None:
        refuse_given("a camera", fps=fps, **reading)
        source = Camera(dims)
    elif is_video(path):
        refuse_given("a video", **reading)
        source = Video(path, dims, fps)
    else:
        source = Replay(read(path, fps=fps, **reading), path.name)

    def ready(address: str) -> None:
        typer.echo(f"Watch at {address} (on this computer only). Press Ctrl+C to end.")
        if browser:
            webbrowser.open(address)

    serve(source, model, angle, port, ready)


def _model_and_file(words: list[str]) -> tuple[str, Path | None]:
    from kinehub.cli.opening import is_file_name, model_and_inputs

    if len(words) < 2 and not (words and is_file_name(words[0])):
        return words[0] if words else GENERAL, None
    model, files = model_and_inputs(words, GENERAL)
    if len(files) > 1:
        raise ValueError(f"Expected one video or recording to watch, but got {len(files)}.")
    return model, Path(files[0]).expanduser()
