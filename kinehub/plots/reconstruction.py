"""Clips beside what representations make of them."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.core.clip import Clip
from kinehub.core.joints import locate
from kinehub.plots.panels import panels, series, with_legend_on_top
from kinehub.plots.style import COLOURS, text

_LOWEST_VAF = -0.5


def joint_traces(
    clip: Clip, fitted: Mapping[str, Clip], joints: Sequence[str] | None = None, title: str = ""
) -> go.Figure:
    """Each coordinate of some joints of the first person over time, under its reconstructions.

    Without `joints`: the three that move most.
    """
    if joints is None:
        motion = np.nan_to_num(clip.positions[:, 0]).var(axis=0).sum(axis=1)
        joints = [clip.joints[joint] for joint in np.argsort(-motion)[:3]]
    axes = "xyz"[: clip.positions.shape[-1]]
    titles = [*joints, *[""] * (len(joints) * (len(axes) - 1))]
    figure = panels(titles, len(joints), shared_xaxes=True, vertical_spacing=0.04, horizontal_spacing=0.05)
    lines = [{"color": COLOURS[6], "width": 4}, *({"color": COLOURS[n % len(COLOURS)]} for n in range(len(fitted)))]
    for (name, shown), line in zip([("original", clip), *fitted.items()], lines, strict=True):
        time = np.arange(len(shown.values)) / shown.fps
        for column, joint in enumerate(joints, 1):
            for row, values in enumerate(locate(shown.positions, shown.joints, joint)[:, 0].T, 1):
                figure.add_scatter(x=time, y=values, name=text(name), mode="lines", line=line, row=row, col=column)
    for row, axis in enumerate(axes, 1):
        figure.update_yaxes(title=f"{axis} ({clip.unit})" if clip.unit else axis, row=row, col=1)
    return with_legend_on_top(figure.update_xaxes(title="seconds", row=len(axes)), title, 140 + 120 * len(axes))


def reconstruction_errors(by_class: pl.DataFrame, unit: str | None = None, title: str = "") -> go.Figure:
    """The table of `errors_by_class`: means ± standard deviations. A VAF off the scale is an arrow at its edge."""
    unit = unit or "units"
    titles = {"vaf": "VAF", "mpjpe": f"MPJPE ({unit})", "velocity_rmse": f"velocity RMSE ({unit}/s)"}
    figure = panels(list(titles.values()), 3, shared_yaxes=True, horizontal_spacing=0.03)
    for name, colour, rows in series(by_class, "representation"):
        for column, error in enumerate(titles, 1):
            means = rows[error].to_numpy()
            off = means < _LOWEST_VAF
            figure.add_scatter(
                x=np.maximum(means, _LOWEST_VAF), y=[text(label) for label in rows["label"]], name=name, mode="markers",
                marker={"color": colour, "size": 8, "symbol": np.where(off, "triangle-left", "circle")},
                error_x={"array": np.where(off, 0, rows[f"{error}_sd"].to_numpy()), "thickness": 1, "width": 0},
                customdata=means, hovertemplate="%{y}: %{customdata:.3g}", orientation="h", offsetgroup=name,
                row=1, col=column,
            )  # fmt: skip
    figure.update_xaxes(rangemode="nonnegative").update_xaxes(range=[_LOWEST_VAF - 0.05, 1.05], col=1)
    figure.update_yaxes(autorange="reversed", type="category", dtick=1).update_layout(
        scattermode="group", scattergap=0.5
    )
    return with_legend_on_top(figure, title, min(160 + 24 * by_class["label"].n_unique(), 2000))
