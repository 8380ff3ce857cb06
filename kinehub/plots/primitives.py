"""Temporal movement primitives, and the choice of their number."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.plots.style import BLUES, COLOURS, styled
from kinehub.transforms.temporal_basis import TemporalBasis


def primitive_curves(transform: TemporalBasis, title: str = "") -> go.Figure:
    """A transform's curves over the course of a clip, each scaled to a peak of 1.

    Parameters
    ----------
    transform
        A fitted `TMP`, or a `Legendre`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    curves = transform.curves(100)
    curves = curves / np.maximum(np.abs(curves).max(axis=0), 1e-12)
    time = np.linspace(0, 1, len(curves))
    lines = [
        go.Scatter(x=time, y=curve, name=name) for name, curve in zip(transform.curve_names(), curves.T, strict=True)
    ]
    figure = go.Figure(lines).update_xaxes(title="share of the clip", tickformat=".0%")
    return styled(figure.update_yaxes(title="value / peak"), title, 360)


def primitive_search(search: pl.DataFrame, value: str = "log_evidence", title: str = "") -> go.Figure:
    """A heat map over primitives × points. The size with the highest evidence is framed.

    Parameters
    ----------
    search
        The table of `analysis.search_primitives`.
    value
        The column to show.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    best = search.sort("log_evidence", descending=True, maintain_order=True).row(0, named=True)
    rows, columns = (search[name].unique().sort().to_list() for name in ("primitives", "points"))
    grid = np.full((len(rows), len(columns)), np.nan)
    grid[np.searchsorted(rows, search["primitives"]), np.searchsorted(columns, search["points"])] = search[value]
    heatmap = go.Heatmap(
        z=grid,
        x=list(map(str, columns)),
        y=list(map(str, rows)),
        xgap=1,
        ygap=1,
        showscale=False,
        hoverongaps=False,
        colorscale=BLUES,
        texttemplate="%{z:.3f}" if value == "vaf" else "%{z:.3s}",
        zmin=np.nanpercentile(grid, 20),
        zmax=np.nanmax(grid),  # the smallest models would use up the scale
        hovertemplate="%{y} primitives, %{x} points: %{z:,.3f}<extra></extra>",
    )
    x, y = columns.index(best["points"]), rows.index(best["primitives"])
    figure = go.Figure(heatmap)
    figure.add_shape(
        type="rect", x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line={"color": COLOURS[1], "width": 4}
    )
    figure.update_xaxes(title="points", type="category", showgrid=False)
    return styled(figure.update_yaxes(title="primitives", type="category", showgrid=False), title, 360)
