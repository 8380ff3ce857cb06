from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import choose_split, model_and_inputs, open_splits, recording_files
from kinehub.cli.options import AsJson, Cluster, Overwrite, Source, Split, refuse_given, require_new
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import (
    Engine,
    Fps,
    Joints,
    MinConfidence,
    Rename,
    SegmentMethod,
    Unit,
    Up,
    reading_of,
)

GENERAL = "transfer.everyday"


@app.command()
def predict(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[MODEL] INPUT...",
            help=f"A model, by default {GENERAL}. Then a dataset; or recordings, videos or folders of them.",
        ),
    ],
    segment: SegmentMethod = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write a .csv table or an .html page. For markers: a file or a folder.")
    ] = None,
    profile: Annotated[str | None, typer.Option(metavar="POINT", help="The point, for a model of profiles.")] = None,
    rests: Annotated[bool, typer.Option(help="Call a recording still wherever nothing moves.")] = True,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    min_confidence: MinConfidence = None,
    engine: Engine = "mediapipe",
    split: Split = None,
    source: Source = None,
    overwrite: Overwrite = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Label each clip of a dataset, or give the timeline of a recording or video.

    What is unlike all that the model was trained on is called unfamiliar. A regressor gives each clip a score with
    its 90 % interval, and a model from video to markers writes those.
    """
    from kinehub import zoo
    from kinehub.analysis.evaluation.estimates import estimate
    from kinehub.analysis.recordings.file_timelines import file_timelines
    from kinehub.analysis.recordings.labelling import label
    from kinehub.analysis.recordings.timelines import timeline
    from kinehub.cli.predictions import with_bars, write_labels, write_markers
    from kinehub.zoo.base.regressor import Regressor, require_predictor
    from kinehub.zoo.video.base import VideoModel

    model, inputs = model_and_inputs(words, GENERAL)
    loaded, files = zoo.load(model), recording_files(inputs)
    reading = reading_of(rename, joints, fps=fps, unit=unit, up=up, min_confidence=min_confidence)
    if isinstance(loaded, VideoModel):
        refuse_given("a model from video to markers", segment=segment, profile=profile, **reading)
    if files:
        refuse_given("files", split=split, source=source)
    else:
        refuse_given("a dataset", **reading)
    clips = None if files else choose_split(open_splits(inputs[0], source), split)
    if isinstance(loaded, VideoModel):
        markers = [loaded.predict_videos([*files.values()])] if clips is None else list(loaded.predict(clips))
        return write_markers(markers, out, overwrite, as_json)
    if out and out.suffix.lower() not in (".csv", ".html"):
        raise ValueError(f"Expected --out to end in .csv or .html, but got {out}.")
    require_new([out] if out else [], overwrite)
    loaded = require_predictor(loaded)
    dims = loaded.layout_.frame_shape[-1]
    if isinstance(loaded, Regressor):
        judge = of_dataset = partial(estimate, loaded, segment=segment, point=profile)
    else:
        judge = partial(timeline, loaded, segment=segment, point=profile, rests=rests)
        of_dataset = judge if segment or profile or loaded.durations_ else partial(label, loaded, rests=rests)
    if clips is None:
        rows, faults = file_timelines(judge, files, partial(typer.echo, err=True), engine=engine, dims=dims, **reading)
    else:
        rows, faults = of_dataset(clips), []
    if rows is None:
        raise ValueError("\n".join(faults))
    if out:
        write_labels(rows, out, Path(model).name)
    if as_json:
        print_json(rows.to_dicts())
    else:
        print_table(with_bars(rows) if files and "start" in rows else rows.to_dicts())
    if faults:
        raise ValueError("\n".join([f"Left out {len(faults)} of {len(files)} files.", *faults]))
    return None
