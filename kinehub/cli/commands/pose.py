from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.options import AsJson, Overwrite, require_new
from kinehub.cli.printing import print_json
from kinehub.cli.reading import Engine


@app.command()
def pose(
    video: Annotated[Path, typer.Argument(help="A video of a person, seen whole.")],
    out: Annotated[
        Path | None,
        typer.Option(help="A folder, or a .csv, .trc or .c3d file for the 3D points."),
    ] = None,
    engine: Engine = "mediapipe",
    fps: Annotated[float | None, typer.Option(help="The rate at which a slow-motion video was filmed.")] = None,
    max_fps: Annotated[float | None, typer.Option(help="Look at no more frames per second than this.")] = None,
    weights: Annotated[Path | None, typer.Option(help="A folder of MMPose checkpoints that you trust.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Find the 2D and 3D keypoints in a video, and write them as NAME.2d.csv and NAME.3d.csv."""
    import numpy as np

    from kinehub.loaders.pose.estimate import estimate_pose
    from kinehub.loaders.recordings import WRITERS, write

    if out and out.suffix.lower() in WRITERS:
        paths = {"2d": out.with_name(f"{out.stem.removesuffix('.3d')}.2d.csv"), "3d": out}
    elif out and out.suffix and not out.is_dir():
        raise ValueError(f"Expected --out to be a folder or to end in one of {', '.join(WRITERS)}, but got {out}.")
    else:
        paths = {kind: (out or Path()) / f"{video.stem}.{kind}.csv" for kind in ("2d", "3d")}
    require_new(paths.values(), overwrite)
    image, lifted = estimate_pose(video, engine, fps=fps, max_fps=max_fps, weights=weights)
    write(lifted, paths["3d"], overwrite=True)
    write(image, paths["2d"], overwrite=True)
    frames, people, joints, _ = lifted.values.shape
    found = int(np.isfinite(lifted.values).any(axis=(1, 2, 3)).sum())
    if as_json:
        counts = {"frames": frames, "found": found, "fps": lifted.fps, "people": people, "joints": joints}
        return print_json({kind: str(path) for kind, path in paths.items()} | counts)
    who = "one person" if people == 1 else f"{people} people"
    typer.echo(f"Found {joints} keypoints of {who} in {found} of {frames} frames, at {lifted.fps:.4g} a second.")
    return typer.echo(f"Wrote {paths['2d']} and {paths['3d']}")
