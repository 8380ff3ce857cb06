"""A clip's channels over time."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from kinehub.core.body.joints import locate
from kinehub.core.channels import Channel
from kinehub.core.clip import Clip
from kinehub.core.errors import require_known
from kinehub.plots.style import COLOURS, styled, text

_USUAL_COUNT = 6
_MOST_SAMPLES = 6000  # of a line
_MOST_LABELLED_EVENTS = 16


def channels(clip: Clip, names: Sequence[str] = (), joints: Sequence[str] = (), title: str = "") -> go.Figure:
    """Channels on one time axis with the clip's events, in a panel for each unit.

    Parameters
    ----------
    clip
        A clip with channels.
    names
        The channels to draw, by default the first six. `LKneeAngles` stands for its `.x`, `.y` and `.z`.
    joints
        Points whose height is drawn below them.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    panels: dict[str, dict[str, Channel]] = {}
    for name in _chosen(clip, [names] if isinstance(names, str) else names):
        panels.setdefault(clip.channels[name].unit or "no unit", {})[name] = clip.channels[name]
    for joint in [joints] if isinstance(joints, str) else joints:
        heights = locate(clip.positions, clip.joints, joint)[:, 0, -1]
        axis = "height" if clip.up == "z" else "xyz"[clip.values.shape[3] - 1]
        panels.setdefault(f"{axis} ({clip.unit or 'no unit'})", {})[joint] = Channel(heights, clip.fps)

    figure = go.Figure()
    for row, (unit, lines) in enumerate(panels.items(), 1):
        top, bottom = 1 - (row - 0.9) / len(panels), 1 - row / len(panels)
        figure.layout[f"yaxis{row}"] = {"title": text(unit), "domain": [bottom, top]}
        figure.layout[f"legend{row}"] = {"x": 1.01, "y": top, "yanchor": "top"}
        ending = row if row > 1 else ""
        for index, (name, channel) in enumerate(lines.items()):
            drawn, line = extreme_samples(channel.values), {"color": COLOURS[index % len(COLOURS)], "width": 1.5}
            place = {"yaxis": f"y{ending}", "legend": f"legend{ending}"}
            figure.add_scatter(
                x=channel.times[drawn], y=channel.values[drawn], name=text(name), mode="lines", line=line, **place
            )
    figure.update_layout(xaxis={"title": "seconds", "anchor": f"y{ending}"}, showlegend=True, shapes=_marks(clip))
    is_labelled = 0 < len(clip.events) <= _MOST_LABELLED_EVENTS
    for event in clip.events if is_labelled else ():
        top_edge = {"x": event.start / clip.fps, "y": 1, "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        figure.add_annotation(text=text(event.label), textangle=-60, showarrow=False, font_size=10, **top_edge)
    figure = styled(figure, title, 140 + 170 * len(panels))
    return figure.update_layout(margin_t=figure.layout.margin.t + 70 * is_labelled)


def _chosen(clip: Clip, names: Sequence[str]) -> list[str]:
    if not clip.channels:
        raise ValueError(f"Clip {clip.id!r} has no channels. Read a C3D, Vicon or OpenSim file that holds some.")
    chosen = []
    for name in names:
        parts = [known for known in clip.channels if name in (known, known.rpartition(".")[0])]
        chosen += parts or [name]
    require_known("channel", clip.channels, *chosen)
    return chosen or list(clip.channels)[:_USUAL_COUNT]


def _marks(clip: Clip) -> list[dict]:
    """A dotted line at the start of each event."""
    look = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": COLOURS[6], "width": 1, "dash": "dot"}}
    return [look | {"x0": event.start / clip.fps, "x1": event.start / clip.fps} for event in clip.events]


def extreme_samples(values: np.ndarray) -> np.ndarray:
    """The samples to draw. A long signal keeps the lowest and highest of each stretch, so that no peak is lost."""
    if len(values) <= _MOST_SAMPLES:
        return np.arange(len(values))
    size = 1 + 2 * len(values) // _MOST_SAMPLES
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    return np.unique(size * np.arange(len(stretches)) + [stretches.argmin(axis=1), stretches.argmax(axis=1)])
