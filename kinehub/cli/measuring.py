"""The options of the commands that measure."""

from typing import Annotated, Any

import typer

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
