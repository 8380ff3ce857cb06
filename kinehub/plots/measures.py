"""Measures by group, effect sizes, mean curves with the stretches that differ, and deviations from a reference."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.measuring.curve_comparison import CurveComparison
from kinehub.analysis.measuring.design import Design, chosen_measures
from kinehub.analysis.measuring.deviating import deviation_curves
from kinehub.core.body.landmarks import one_clip
from kinehub.core.clips import Data
from kinehub.core.errors import require_known
from kinehub.plots.panels import panels, place, series, with_legend_on_top
from kinehub.plots.style import COLOURS, text

_MOST_PANELS = 12
_GREY = COLOURS[6]


def measure_groups(
    table: pl.DataFrame,
    by: str = "label",
    measures: str | Sequence[str] | None = None,
    levels: Sequence[object] | None = None,
) -> go.Figure:
    """A panel per measure, with a dot for each person's mean, and each level's mean and standard deviation.

    Parameters
    ----------
    table, by, levels
        As for `analysis.compare_measures`. Lines join the dots of one person.
    measures
        The columns to draw; by default the first twelve measures.

    Returns
    -------
    Figure
        The figure.
    """
    design = Design(table, by, levels)
    units = dict(list(chosen_measures(design.rows, by, measures).items())[: None if measures else _MOST_PANELS])
    means, (figure, across) = design.means(list(units)), _grid(list(units))
    people = means["subject"].unique(maintain_order=True).to_list()
    x = np.arange(len(design.levels)) + np.linspace(-0.12, 0.08, len(people))[:, None]
    values = np.stack([design.values(means, level, people) for level in design.levels], axis=1)
    for index, unit in enumerate(units.values()):
        panel, y = place(index, across), values[..., index]
        ends = np.full((len(people), 1), np.nan)
        lines = {"x": np.hstack([x, ends]).ravel(), "y": np.hstack([y, ends]).ravel(), "hoverinfo": "skip"}
        figure.add_scatter(**lines, mode="lines", line={"color": _GREY, "width": 1}, opacity=0.45, **panel)
        for n, level in enumerate(design.levels):
            colour, seen = COLOURS[n % len(COLOURS)], y[np.isfinite(y[:, n]), n]
            dots = {"mode": "markers", "marker": {"color": colour, "size": 6}, "name": text(level)}
            figure.add_scatter(x=x[:, n], y=y[:, n], hovertext=[*map(text, people)], opacity=0.7, **dots, **panel)
            if len(seen) > 1:
                bar = {"array": [seen.std(ddof=1)], "color": colour, "width": 0}
                dots["marker"] = {"color": colour, "size": 9, "symbol": "square"}
                figure.add_scatter(x=[n + 0.25], y=[seen.mean()], error_y=bar, **dots, **panel)
        figure.update_yaxes(title=text(unit), **panel)
    ticks = {"tickvals": list(range(len(design.levels))), "ticktext": [*map(text, design.levels)]}
    figure.update_xaxes(**ticks, range=[-0.5, len(design.levels) - 0.4], showgrid=False, zeroline=False)
    return _finished(figure, len(units), across).update_layout(showlegend=False)


def effect_sizes(comparison: pl.DataFrame, alpha: float = 0.05) -> go.Figure:
    """Each measure's effect size with its 95 % interval. The dot is filled if the adjusted p is at most `alpha`.

    Parameters
    ----------
    comparison
        The table of `analysis.compare_measures`.
    alpha
        The chance of a false finding that is accepted.

    Returns
    -------
    Figure
        The figure.
    """
    tested = comparison.drop_nulls("effect_size").with_columns(pair=pl.format("{} less {}", "b", "a"))
    names, pairs = tested["measure"].unique(maintain_order=True).to_list(), tested["pair"].n_unique()
    figure = go.Figure()
    for index, (pair, colour, rows) in enumerate(series(tested, "pair")):
        y = np.array([names.index(name) for name in rows["measure"]]) + 0.7 * (index - (pairs - 1) / 2) / pairs
        bounds = np.column_stack([rows["effect_low"], rows["effect_high"], y * np.nan]).ravel()
        line = {"mode": "lines", "line": {"color": colour, "width": 1.5}, "hoverinfo": "skip", "showlegend": False}
        figure.add_scatter(x=bounds, y=y.repeat(3), name=pair, **line)
        for is_found, symbol in ((True, "circle"), (False, "circle-open")):
            chosen = (rows["p_adjusted"] <= alpha).to_numpy() == is_found
            if chosen.any():
                dots = {"mode": "markers", "marker": {"color": colour, "size": 9, "symbol": symbol}, "name": pair}
                figure.add_scatter(x=rows["effect_size"].to_numpy()[chosen], y=y[chosen], **dots)
    ticks = {"tickvals": list(range(len(names))), "ticktext": [text(name.replace("_", " ")) for name in names]}
    figure.update_yaxes(**ticks, range=[len(names) - 0.5, -0.5], zeroline=False, showgrid=False)
    figure.update_xaxes(title=f"Hedges' g with its 95 % interval; filled where the adjusted p ≤ {alpha:g}")
    figure = with_legend_on_top(figure, "", 150 + (12 + 10 * pairs) * len(names))
    return figure.update_xaxes(zerolinecolor=_GREY, rangemode="tozero")


def curve_comparison(result: CurveComparison, curves: Sequence[str] | None = None) -> go.Figure:
    """A panel per curve, with each level's mean ± SD over people, and the stretches that differ shaded.

    Parameters
    ----------
    result
        That of `analysis.compare_curves`.
    curves
        The curves to draw; by default up to twelve, those that differ first.

    Returns
    -------
    Figure
        The figure.
    """
    known = result.curves["curve"].unique(maintain_order=True).to_list()
    names = list(curves or list(dict.fromkeys([*result.stretches["curve"], *known]))[:_MOST_PANELS])
    require_known("curve", known, *names)
    figure, across = _grid(names)
    for index, name in enumerate(names):
        panel = place(index, across)
        for level, colour, rows in series(result.curves.filter(curve=name), "level"):
            _add_band(figure, rows, level, colour, panel)
        for start, end in result.stretches.filter(curve=name)["start", "end"].iter_rows():
            _shade(figure, start - 0.5, end + 0.5, index)
        figure.update_yaxes(title=text(result.units[name]), **panel)
    figure.update_xaxes(range=[result.curves["percent"].min(), result.curves["percent"].max()])
    return _finished(figure, len(names), across, "% of the cycle")


def deviation(clip: Data, reference: Data, most: int = 3, **options: Any) -> go.Figure:
    """The angles of one repetition that depart most, over the reference's mean ± 2 SD. What deviates is shaded.

    Parameters
    ----------
    clip
        One repetition.
    reference
        The repetitions to judge it by.
    most
        The number of angles to draw.
    **options
        `by` and `angles`, as for `analysis.deviations`.

    Returns
    -------
    Figure
        The figure.
    """
    return deviation_panels(deviation_curves(one_clip(clip), reference, **options), most)


def deviation_panels(curves: pl.DataFrame, most: int = 3) -> go.Figure:
    """The figure of `deviation`, from one clip's rows of `deviation_curves`."""
    angles = curves.partition_by("angle")[:most]
    figure, across = _grid([rows["angle"][0] for rows in angles])
    for index, rows in enumerate(angles):
        panel, percents = place(index, across), rows.filter("deviates")["percent"]
        _add_band(figure, rows.with_columns(2 * pl.col("sd")), "reference ± 2 SD", COLOURS[0], panel)
        line = {"mode": "lines", "line": {"color": COLOURS[3], "width": 2}, "name": text(rows["id"][0] or "repetition")}
        figure.add_scatter(x=rows["percent"].to_numpy(), y=rows["value"].to_numpy(), **line, **panel)
        if len(percents):
            _shade(figure, percents[0] - 0.5, percents[-1] + 0.5, index)
    figure.update_xaxes(range=[0, 100]).update_yaxes(title="deg", col=1)
    return _finished(figure, len(angles), across, "% of the repetition")


def _grid(names: list[str]) -> tuple[go.Figure, int]:
    across = 2 if len(names) == 4 else min(len(names), 3)
    spacing = {"horizontal_spacing": 0.08, "vertical_spacing": 0.32 / ceil(len(names) / across)}
    return panels([name.replace("_", " ") for name in names], across, **spacing), across


def _finished(figure: go.Figure, count: int, across: int, below: str = "") -> go.Figure:
    for index in range(max(count - across, 0), count):
        figure.update_xaxes(title=below, **place(index, across))
    return with_legend_on_top(figure, "", 110 + 230 * ceil(count / across))


def _add_band(figure: go.Figure, rows: pl.DataFrame, name: str, colour: str, panel: dict[str, int]) -> None:
    x, y, spread = (rows[column].to_numpy() for column in ("percent", "mean", "sd"))
    known = np.isfinite(y + spread)
    outline = {"x": [*x[known], *x[known][::-1]], "y": [*(y + spread)[known], *(y - spread)[known][::-1]]}
    band = {"fill": "toself", "fillcolor": colour, "opacity": 0.18, "mode": "none", "hoverinfo": "skip"}
    figure.add_scatter(name=name, showlegend=False, **outline, **band, **panel)
    figure.add_scatter(x=x, y=y, mode="lines", line={"color": colour, "width": 2}, name=name, **panel)


def _shade(figure: go.Figure, start: float, end: float, index: int) -> None:
    axis = index + 1 if index else ""
    where = {"xref": f"x{axis}", "yref": f"y{axis} domain", "x0": start, "x1": end, "y0": 0, "y1": 1}
    figure.add_shape(type="rect", **where, fillcolor=_GREY, opacity=0.22, line_width=0, layer="below")
