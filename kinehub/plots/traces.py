"""Where some joints are over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kinehub.core.clip import Clip
from kinehub.core.joints import locate
from kinehub.plots.style import COLOURS, styled, text


def coordinates(clip: Clip, joints: Sequence[str] = (), title: str = "") -> go.Figure:
    """A panel per axis, with a line per joint of the first person. Without `joints`: the three that move most."""
    if not joints:
        motion = np.ma.masked_invalid(clip.positions[:, 0]).var(axis=0).sum(axis=1).filled(0)
        joints = [clip.joints[joint] for joint in np.argsort(-motion)[:3]]
    axes, time = "xyz"[: clip.positions.shape[-1]], np.arange(len(clip.values)) / clip.fps
    lines = [
        {
            "x": time, "y": values, "yaxis": f"y{row + 1 if row else ''}", "name": text(joint), "mode": "lines",
            "line": {"color": COLOURS[index % len(COLOURS)]}, "legendgroup": str(index), "showlegend": not row,
        }
        for index, joint in enumerate(joints)
        for row, values in enumerate(locate(clip.positions, clip.joints, joint)[:, 0].T)
    ]  # fmt: skip
    layout: dict[str, Any] = {
        f"yaxis{row + 1 if row else ''}": {
            "title": {"text": f"{axis} ({clip.unit})" if clip.unit else axis},
            "domain": [1 - (row + 1) / len(axes), 1 - (row + 0.12) / len(axes)],
        }
        for row, axis in enumerate(axes)
    }
    layout["xaxis"] = {"title": {"text": "seconds"}, "anchor": f"y{len(axes)}"}
    layout["legend"] = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
    return styled(go.Figure(lines, layout), title, 440)
