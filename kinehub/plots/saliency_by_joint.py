"""Which joints move, and which matter to a classifier."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.features.postures import still
from kinehub.analysis.features.saliency_by_joint import motion_intensity
from kinehub.core.clip import Clip
from kinehub.plots.gallery import postures
from kinehub.plots.style import COLOURS, styled, text


def joint_saliency(table: pl.DataFrame, title: str = "") -> go.Figure:
    """A heat map of joints × time. Orange movements speak for the label.

    Parameters
    ----------
    table
        From `analysis.joint_saliency`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    joints = table["joint"].unique(maintain_order=True)
    values = table["saliency"].to_numpy().reshape(len(joints), -1)
    heatmap = go.Heatmap(
        z=values,
        x=table["time"][: values.shape[1]],
        y=[text(joint) for joint in joints],
        zmid=0,
        xgap=1,
        ygap=1,
        colorscale=[[0, COLOURS[0]], [0.5, "#F4F4F4"], [1, COLOURS[3]]],
        colorbar={"title": "fall in<br>log odds"},
        hovertemplate="%{y} at %{x:.2f} s: %{z:.2f}<extra></extra>",
    )
    figure = go.Figure(heatmap).update_xaxes(title="time (s)", showgrid=False)
    figure.update_yaxes(type="category", autorange="reversed", dtick=1, showgrid=False)
    return styled(figure, title, 140 + 18 * len(joints))


def motion_overlay(clips: Clip | Sequence[Clip], title: str = "", columns: int = 9) -> go.Figure:
    """Each clip at its moment of most motion, with a green circle on each joint whose area is the joint's motion.

    Parameters
    ----------
    clips
        Skeletons.
    title
        Shown above the figure.
    columns
        The most postures in a row.

    Returns
    -------
    Figure
        The figure.
    """
    stills, sizes = [], []
    for clip in [clips] if isinstance(clips, Clip) else clips:
        intensity = np.nan_to_num(motion_intensity(clip))
        totals = np.pad(intensity.sum(axis=(1, 2)), 1, "edge")
        frame = np.minimum.reduce([totals[:-2], totals[1:-1], totals[2:]]).argmax()  # not a one-frame tracking error
        stills.append(still(clip, int(frame)))
        sizes.append(intensity[frame] * clip.fps)
    return postures(stills, title, columns, sizes)
