"""Which labels a classifier mixes up."""

import numpy as np
import plotly.graph_objects as go

from kinehub.analysis.evaluation.result import Result
from kinehub.plots.style import BLUES, styled, text


def confusion(result: Result, title: str = "") -> go.Figure:
    """The confusion matrix: counts, shaded by their share of the true class.

    Parameters
    ----------
    result
        From `analysis.evaluate` or `cross_validate`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    counts, names = result.confusion, [text(name) for name in result.classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    heatmap = go.Heatmap(
        z=np.where(counts, shares, np.nan),
        x=names,
        y=names,
        zmin=0,
        zmax=1,
        xgap=1,
        ygap=1,
        hoverongaps=False,
        colorscale=BLUES,
        colorbar={"title": "share of<br>true class", "tickformat": ".0%"},
        text=np.where(counts, counts.astype(str), ""),
        texttemplate="%{text}" if len(names) <= 30 else None,
        hovertemplate="%{y}<br>called %{x}<br>%{text} clips<extra></extra>",
    )
    axis = {"type": "category", "showgrid": False, "dtick": 1, "showline": True, "mirror": True}
    figure = go.Figure(heatmap).update_xaxes(title="predicted", tickangle=-35, **axis)
    figure.update_yaxes(title="true", autorange="reversed", **axis)
    return styled(figure, title, min(300 + 22 * len(names), 1800))
