"""Curves over the gait cycle."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.core.body.vocabulary import SIDES
from kinehub.plots.panels import panels, place, with_legend_on_top
from kinehub.plots.style import SIDE_COLOURS


def gait_curves(
    cycles: pl.DataFrame, columns: Sequence[str], strides: pl.DataFrame | None = None, unit: str = "degrees"
) -> go.Figure:
    """A panel per column, with each side's mean over the gait cycle in a band of one standard deviation.

    Parameters
    ----------
    cycles
        The table of `analysis.gait_cycles`, or several joined.
    columns
        The angles or forces to draw.
    strides
        The table of `analysis.strides`. With it, a dotted line marks each side's mean foot off.
    unit
        The title of the vertical axis.

    Returns
    -------
    Figure
        The figure.
    """
    across = 2 if len(columns) == 4 else min(len(columns), 3)
    rows = ceil(len(columns) / across)
    titles = [name.replace("_", " ") for name in columns]
    figure = panels(titles, across, horizontal_spacing=0.06, vertical_spacing=0.25 / rows)
    for side in SIDES:
        by_percent = cycles.filter(side=side).group_by("percent")
        means, spreads = (
            by_percent.agg(figures).sort("percent") for figures in (pl.mean(*columns), pl.col(columns).std())
        )
        off = None if strides is None else strides.filter(side=side)["stance"].mean()
        colour = SIDE_COLOURS[side]
        for index, column in enumerate(columns):
            panel = place(index, across)
            x, y, spread = means["percent"].to_numpy(), means[column].to_numpy(), spreads[column].to_numpy()
            known = np.isfinite(spread)
            outline = {"x": [*x[known], *x[known][::-1]], "y": [*(y + spread)[known], *(y - spread)[known][::-1]]}
            band = {"fill": "toself", "fillcolor": colour, "opacity": 0.18, "mode": "none", "hoverinfo": "skip"}
            figure.add_scatter(name=side, showlegend=False, **outline, **band, **panel)
            figure.add_scatter(x=x, y=y, mode="lines", line={"color": colour, "width": 2}, name=side, **panel)
            if off is not None:
                figure.add_vline(off, line={"color": colour, "dash": "dot", "width": 1}, **panel)
    figure.update_xaxes(range=[0, 100]).update_xaxes(title="% of the gait cycle", row=rows)
    return with_legend_on_top(figure.update_yaxes(title=unit, col=1), "", 110 + 240 * rows)
