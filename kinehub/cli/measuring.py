"""The options of the commands that measure."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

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


def column_in(table: "pl.DataFrame", name: str) -> str:
    """A column by its name, or by the heading that it had in the user's manifest or table."""
    from kinehub.loaders.parsing.dialect import column_name

    return column_name(name) if name not in table.columns and column_name(name) in table.columns else name


def rows_where(table: "pl.DataFrame", where: str) -> "np.ndarray":
    """Which rows fit `COLUMN=VALUE`, in upper or lower case."""
    from kinehub.core.errors import require_known

    name, equals, value = (text.strip() for text in where.partition("="))
    if not equals:
        raise ValueError(f"Expected --where as COLUMN=VALUE, such as label=correct, but got {where!r}.")
    name = column_in(table, name)
    require_known("column", table.columns, name)
    texts = table[name].cast(str).str.to_lowercase()
    if table[name].dtype.is_float():
        texts, value = texts.str.strip_suffix(".0"), value.removesuffix(".0")
    require_known(name, texts.drop_nulls().unique(maintain_order=True).to_list(), value.lower())
    return texts.eq_missing(value.lower()).to_numpy()
