"""Where some joints are over time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kinehub.core.body.joints import locate
from kinehub.core.clip import Clip
from kinehub.plots.panels import panels, with_legend_on_top
from kinehub.plots.style import COLOURS, styled, text


def coordinates(clip: Clip, joints: Sequence[str] = (), title: str = "") -> go.Figure:
    """A panel per axis, with a line per joint of the first person.

    Parameters
    ----------
    clip
        A skeleton.
    joints
        Their names; by default the three that move most.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    joints, axes, time = joints or _most_moving(clip), _axis_titles(clip), np.arange(len(clip.values)) / clip.fps
    lines = [
        {
            "x": time,
            "y": values,
            "yaxis": f"y{row + 1 if row else ''}",
            "name": text(joint),
            "mode": "lines",
            "line": {"color": COLOURS[index % len(COLOURS)]},
            "legendgroup": str(index),
            "showlegend": not row,
        }
        for index, joint in enumerate(joints)
        for row, values in enumerate(locate(clip.positions, clip.joints, joint)[:, 0].T)
    ]
    layout: dict[str, Any] = {
        f"yaxis{row + 1 if row else ''}": {
            "title": {"text": axis},
            "domain": [1 - (row + 1) / len(axes), 1 - (row + 0.12) / len(axes)],
        }
        for row, axis in enumerate(axes)
    }
    layout["xaxis"] = {"title": {"text": "seconds"}, "anchor": f"y{len(axes)}"}
    layout["legend"] = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
    return styled(go.Figure(lines, layout), title, 440)


def joint_traces(
    clip: Clip, fitted: Mapping[str, Clip], joints: Sequence[str] | None = None, title: str = ""
) -> go.Figure:
    """Each coordinate of some joints of the first person over time, under its reconstructions.

    Parameters
    ----------
    clip
        The original skeleton.
    fitted
        Its reconstructions, by name.
    joints
        Their names; by default the three that move most.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    joints, axes = _most_moving(clip) if joints is None else joints, _axis_titles(clip)
    titles = [*joints, *[""] * (len(joints) * (len(axes) - 1))]
    figure = panels(titles, len(joints), shared_xaxes=True, vertical_spacing=0.04, horizontal_spacing=0.05)
    lines = [{"color": COLOURS[6], "width": 4}, *({"color": COLOURS[n % len(COLOURS)]} for n in range(len(fitted)))]
    for (name, shown), line in zip([("original", clip), *fitted.items()], lines, strict=True):
        time = np.arange(len(shown.values)) / shown.fps
        for column, joint in enumerate(joints, 1):
            for row, values in enumerate(locate(shown.positions, shown.joints, joint)[:, 0].T, 1):
                figure.add_scatter(x=time, y=values, name=text(name), mode="lines", line=line, row=row, col=column)
    for row, axis in enumerate(axes, 1):
        figure.update_yaxes(title=axis, row=row, col=1)
    return with_legend_on_top(figure.update_xaxes(title="seconds", row=len(axes)), title, 140 + 120 * len(axes))


def _most_moving(clip: Clip) -> list[str]:
    variance = np.ma.masked_invalid(clip.positions[:, 0]).var(axis=0).sum(axis=1).filled(0)
    return [clip.joints[joint] for joint in np.argsort(-variance)[:3]]


def _axis_titles(clip: Clip) -> list[str]:
    return [f"{axis} ({clip.unit})" if clip.unit else axis for axis in "xyz"[: clip.positions.shape[-1]]]
