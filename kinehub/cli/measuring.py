"""What the commands that measure share: their options, and the clips that their inputs name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinehub.cli.opening import choose_split, open_splits, recording_files
from kinehub.cli.options import refuse_given

if TYPE_CHECKING:
    from pathlib import Path

    from kinehub.core.clips import Clips

Point = Annotated[str | None, typer.Option(help="The point to follow. By default the wrist that moves more.")]
Angles = Annotated[
    list[str] | None, typer.Option("--angle", help="Only this angle, such as knee_flexion, or 'none'; may be repeated.")
]
Distances = Annotated[
    list[str] | None,
    typer.Option("--distance", metavar="NAME=A,B", help="The distance between two points; may be repeated."),
]
Channels = Annotated[list[str] | None, typer.Option("--channel", help="A channel, or 'all'; may be repeated.")]
Cutoff = Annotated[float, typer.Option(min=0, help="The low-pass filter's cutoff in Hz; 0 for no filter.")]
Threshold = Annotated[
    float | None, typer.Option(help="Onset and end at this share of the peak speed, such as 0.05, and not at rest.")
]


def measure_settings(
    angles: list[str] | None, distances: list[str] | None, channels: list[str] | None, cutoff: float
) -> dict[str, Any]:
    """The options as the arguments of `measures`."""
    pairs = {}
    for distance in distances or ():
        name, _, points = distance.rpartition("=")
        pair = [point.strip() for point in points.split(",")]
        if len(pair) != 2 or not all(pair):
            raise ValueError(f"Expected --distance as NAME=A,B, such as aperture=thumb,index, but got {distance!r}.")
        pairs[name.strip() or "_to_".join(pair)] = pair
    return {
        "angles": False if angles == ["none"] else angles or True,
        "distances": pairs,
        "channels": True if channels == ["all"] else channels or None,
        "cutoff": cutoff or None,
    }


def clips_in(
    inputs: list[str], reading: dict[str, Any], split: str | None = None, source: "list[Path] | None" = None
) -> Iterator["Clips"]:
    """A dataset's clips, or those of each file in turn. Among several files, a damaged one is named and left out."""
    from kinehub.core.clips import Clips
    from kinehub.core.progress import progress
    from kinehub.loaders.pose.estimate import read_any

    files = recording_files(inputs)
    if not files:
        refuse_given("a dataset", **reading)
        yield choose_split(open_splits(inputs[0], source), split)
        return
    refuse_given("files", split=split, source=source)
    for name, path in progress(files.items(), "Recordings"):
        try:
            clip = read_any(path, **reading)
        except ValueError as error:
            if len(files) == 1:
                raise
            typer.echo(f"Warning: {name} is left out. {error}", err=True)
        else:
            yield Clips(replace(clip, id=name))
