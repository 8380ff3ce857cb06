"""Trajectories, angles, cyclograms, flights and agreement."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.agreements import pair_statistics
from kinehub.core.body.landmarks import Landmarks, first_shown
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.videos import times_of
from kinehub.plots.panels import panels, place, with_legend_on_top
from kinehub.plots.style import COLOURS, SIDE_COLOURS

_MOST_POINTS = 3000  # of a scatter


def cycle_curves(
    cycles: pl.DataFrame, columns: Sequence[str], reference: pl.DataFrame | None = None, unit: str = "degrees"
) -> go.Figure:
    """A panel per column, with a line per repetition.

    Parameters
    ----------
    cycles
        The table of `analysis.angle_cycles` or `marker_cycles`.
    columns
        The angles or axes to draw.
    reference
        The same table of a reference, which is drawn solid while the others are dashed.
    unit
        The title of the vertical axis.

    Returns
    -------
    Figure
        The figure.
    """
    across = min(len(columns), 4 if len(columns) == 4 else 3)
    figure = panels([name.replace("_", " ") for name in columns], across, horizontal_spacing=0.06)
    for index, column in enumerate(columns):
        for trace in _lines(cycles, reference, "percent", column):
            figure.add_trace(trace, **place(index, across))
    rows = ceil(len(columns) / across)
    figure.update_xaxes(title="% of the repetition", row=rows).update_yaxes(title=unit, col=1)
    return with_legend_on_top(figure, "", 110 + 250 * rows)


def cyclogram(cycles: pl.DataFrame, reference: pl.DataFrame | None = None) -> go.Figure:
    """Knee against hip flexion for each side. Lines break at gaps.

    Parameters
    ----------
    cycles
        The table of `analysis.angle_cycles`.
    reference
        The same table of a reference, which is drawn solid while the others are dashed.

    Returns
    -------
    Figure
        The figure.
    """
    sides = [side for side in SIDES if f"{side}_knee_flexion" in cycles.columns]
    if not sides:
        raise ValueError("A cyclogram needs hips, knees and ankles, but these clips show no whole leg.")
    figure = panels(sides, len(sides), shared_yaxes=True)
    for index, side in enumerate(sides, 1):
        for trace in _lines(cycles, reference, f"{side}_hip_flexion", f"{side}_knee_flexion"):
            figure.add_trace(trace, 1, index)
    figure.update_xaxes(title="hip flexion (degrees)").update_yaxes(title="knee flexion (degrees)", col=1)
    return with_legend_on_top(figure, "", 460)


def bland_altman(found: pl.DataFrame, reference: pl.DataFrame, columns: Sequence[str]) -> go.Figure:
    """Differences against means, with the bias and the 95 % limits of all pairs.

    Parameters
    ----------
    found
        A recording's angles in degrees, with a row per frame.
    reference
        Its reference's, at the same frames.
    columns
        The angles to draw.

    Returns
    -------
    Figure
        The figure.
    """
    figure = panels([name.replace("_", " ") for name in columns], len(columns), shared_yaxes=True)
    a, b, step = found[list(columns)].to_numpy(), reference[list(columns)].to_numpy(), ceil(len(found) / _MOST_POINTS)
    for index, row in enumerate(pair_statistics(a, b).iter_rows(named=True)):
        means, differences = (a + b)[:, index] / 2, (a - b)[:, index]
        marker, panel = {"size": 3, "color": COLOURS[0], "opacity": 0.5}, place(index, len(columns))
        figure.add_scatter(x=means[::step], y=differences[::step], mode="markers", marker=marker, name="frame", **panel)
        for name in ("bias", "lower", "upper") if row["pairs"] > 1 else ():
            label, dash = ("bias", "solid") if name == "bias" else ("95 % limits", "dash")
            line, ends = {"color": COLOURS[3], "dash": dash, "width": 1.5}, [np.nanmin(means), np.nanmax(means)]
            figure.add_scatter(x=ends, y=[row[name]] * 2, mode="lines", line=line, name=label, **panel)
    figure.update_xaxes(title="mean of both (degrees)").update_yaxes(title="recording less reference (degrees)", col=1)
    return with_legend_on_top(figure, "", 380)


def flight_phases(clip: Clip, flights: pl.DataFrame, title: str = "") -> go.Figure:
    """The height of the toes through a clip, with its flights shaded.

    Parameters
    ----------
    clip
        A 3D recording in metres.
    flights
        The table of `analysis.flights`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    points, figure = Landmarks(clip), go.Figure()
    for side in SIDES:
        height = first_shown(points[f"{side}_foot"], points[f"{side}_ankle"])[:, 2] * 1000
        figure.add_scatter(x=times_of(clip), y=height, name=f"{side} foot", line_color=SIDE_COLOURS[side])
    shade = {"yref": "paper", "y0": 0, "y1": 1, "fillcolor": COLOURS[2], "opacity": 0.2, "line_width": 0}
    figure.update_layout(
        shapes=[shade | {"type": "rect", "x0": start, "x1": end} for start, end, *_ in flights.iter_rows()]
    )
    figure.update_xaxes(title="time (s)").update_yaxes(title="height (mm)")
    return with_legend_on_top(figure, title, 340)


def _lines(cycles: pl.DataFrame, reference: pl.DataFrame | None, x: str, y: str) -> Iterator[go.Scatter]:
    """A line per repetition, or one for all where they outnumber the colours."""
    tables = {"": cycles} if reference is None else {"reference": reference, "recording": cycles}
    is_many = cycles["repetition"].n_unique() > len(COLOURS)
    for source, table in tables.items():
        if not {x, y} <= set(table.columns):
            continue
        dash = "dash" if source == "recording" else "solid"
        if is_many:
            points = np.column_stack([table[x].to_numpy(), table[y].to_numpy()]).astype(float)
            ends = np.flatnonzero(np.diff(table["repetition"].to_numpy(), append=-1)) + 1
            points = np.insert(points, ends, np.nan, axis=0)
            line = {"color": COLOURS[source == "recording"], "dash": dash, "width": 1}
            yield go.Scatter(x=points[:, 0], y=points[:, 1], mode="lines", line=line, name=source or "all repetitions")
        for number, rows in enumerate([] if is_many else table.partition_by("repetition")):
            line = {"color": COLOURS[number], "dash": dash, "width": 1.5}
            name = f"repetition {number + 1}"
            yield go.Scatter(x=rows[x].to_numpy(), y=rows[y].to_numpy(), mode="lines", line=line, name=name)
