"""How well representations rebuild each class."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.plots.panels import panels, series, with_legend_on_top
from kinehub.plots.style import text

_LOWEST_VAF = -0.5


def reconstruction_errors(by_class: pl.DataFrame, unit: str | None = None, title: str = "") -> go.Figure:
    """Each label's errors, as means ± standard deviations. A VAF off the scale is an arrow at its edge.

    Parameters
    ----------
    by_class
        The table of `analysis.errors_by_class`.
    unit
        The clips' unit of length, for the axis titles.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    unit = unit or "units"
    titles = {"vaf": "VAF", "mpjpe": f"MPJPE ({unit})", "velocity_rmse": f"velocity RMSE ({unit}/s)"}
    figure = panels(list(titles.values()), 3, shared_yaxes=True, horizontal_spacing=0.03)
    for name, colour, rows in series(by_class, "representation"):
        for column, error in enumerate(titles, 1):
            means = rows[error].to_numpy()
            off = means < _LOWEST_VAF
            figure.add_scatter(
                x=np.maximum(means, _LOWEST_VAF),
                y=[text(label) for label in rows["label"]],
                name=name,
                mode="markers",
                marker={"color": colour, "size": 8, "symbol": np.where(off, "triangle-left", "circle")},
                error_x={"array": np.where(off, 0, rows[f"{error}_sd"].to_numpy()), "thickness": 1, "width": 0},
                customdata=means,
                hovertemplate="%{y}: %{customdata:.3g}",
                orientation="h",
                offsetgroup=name,
                row=1,
                col=column,
            )
    figure.update_xaxes(rangemode="nonnegative").update_xaxes(range=[_LOWEST_VAF - 0.05, 1.05], col=1)
    figure.update_yaxes(autorange="reversed", type="category", dtick=1).update_layout(
        scattermode="group", scattergap=0.5
    )
    return with_legend_on_top(figure, title, min(160 + 24 * by_class["label"].n_unique(), 2000))
