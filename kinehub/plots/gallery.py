"""Still postures side by side."""

from collections.abc import Iterator, Sequence
from math import ceil
from textwrap import wrap

import numpy as np
import plotly.graph_objects as go

from kinehub.core.body.joints import sides
from kinehub.core.clip import Clip
from kinehub.plots.animation import sided_bones
from kinehub.plots.style import COLOURS, SIDE_COLOURS, styled, text

_TURN = np.radians(35)
_VIEW = np.array([[-np.cos(_TURN), 0], [np.sin(_TURN), 0], [0, 1]])  # from ahead and to the person's right


def postures(clips: Sequence[Clip], title: str = "", columns: int = 9, circles: Sequence[np.ndarray] = ()) -> go.Figure:
    """The first frame of each clip under its label, all to one scale. Left is blue and right is orange.

    Parameters
    ----------
    clips
        Skeletons, such as those of `analysis.class_postures`.
    title
        Shown above the figure.
    columns
        The most postures in a row.
    circles
        Persons × joints for each clip, drawn in green with those areas.

    Returns
    -------
    Figure
        The figure.
    """
    flat = [clip.positions[0] @ (_VIEW if clip.positions.shape[-1] == 3 else np.diag([1, -1])) for clip in clips]
    lows, highs = (np.array([bound(points, axis=(0, 1)) for points in flat]) for bound in (np.nanmin, np.nanmax))
    width, height = (highs - lows).max(axis=0)
    cell, rows = np.array([max(1.05 * width, 0.7 * height), -1.35 * height]), ceil(len(clips) / columns)
    columns = ceil(len(clips) / rows)
    paths: dict[str, list[np.ndarray]] = {side: [] for side in SIDE_COLOURS}
    captions, placed = [], []
    for index, (clip, points, low, high) in enumerate(zip(clips, flat, lows, highs, strict=True)):
        x, y = cell * (index % columns, index // columns)
        placed.append(points + np.array([x - (low[0] + high[0]) / 2, y - low[1]]))
        for side, path in _strokes(clip, placed[-1]):
            paths[side].append(path)
        caption = "<br>".join(map(text, wrap(clip.label or clip.id, 18, max_lines=3, placeholder="…")))
        captions.append({"text": caption, "x": x, "y": y, "yanchor": "top", "yshift": -3, "showarrow": False})
    figure = go.Figure(layout={"annotations": captions, "showlegend": False})
    for side, strokes in paths.items():
        x, y = np.concatenate(strokes).T
        figure.add_scatter(
            x=x, y=y, mode="lines+markers", marker_size=3, line_color=SIDE_COLOURS[side], hoverinfo="skip"
        )
    if len(circles):
        x, y = np.concatenate([points.reshape(-1, 2) for points in placed]).T
        areas = np.concatenate([np.ravel(own) for own in circles])
        marker = {"size": areas, "sizemode": "area", "sizeref": max(areas.max(), 1e-9) / 450, "color": COLOURS[2]}
        figure.add_scatter(x=x, y=y, mode="markers", marker=marker, opacity=0.45, hoverinfo="skip")
    figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")
    return styled(figure, title, 60 + 200 * rows)


def _strokes(clip: Clip, points: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """For each side, the pen's path through one frame's persons × joints × 2, with NaN where it lifts."""
    lines = sided_bones(clip)
    joined = {joint for line in lines for joint in line[:2]}
    lines += [(joint, joint, side) for joint, side in enumerate(sides(clip.joints)) if joint not in joined]
    padded = np.concatenate([points, np.full_like(points[:, :1], np.nan)], axis=1)
    for side in SIDE_COLOURS:
        order = np.array([(a, b, -1) for a, b, own in lines if own == side], int).ravel()
        yield side, padded[:, order].reshape(-1, 2)
