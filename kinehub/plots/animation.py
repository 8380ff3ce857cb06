"""An animated skeleton, in its true proportions and at its true speed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from kinehub.core.clip import Clip
from kinehub.core.joints import bones, sides
from kinehub.plots.style import SIDE_COLOURS, styled, text

_MOST_FPS = 20  # that a browser redraws reliably
_MOST_FRAMES = 600


def skeleton(
    clips: Clip | Sequence[Clip], names: Sequence[str] = (), title: str = "", height: int = 520
) -> go.Figure:  # fmt: skip
    """One clip, or several side by side under `names`, with play and scrub. Left is blue and right is orange."""
    clips = [clips] if isinstance(clips, Clip) else list(clips)
    if len({clip.positions.shape[-1] for clip in clips}) != 1:
        raise ValueError("Expected one or more clips that are all 2D or all 3D.")
    duration = max(clip.duration for clip in clips)
    count = min(int(duration * min(clips[0].fps, _MOST_FPS) + 1e-6) + 1, _MOST_FRAMES)
    times = np.linspace(0, duration, count)
    placed = _side_by_side([_frames_at(clip, times) for clip in clips])
    strokes = [stroke for clip, points in zip(clips, placed, strict=True) for stroke in strokes_of(clip, points)]
    dims = placed[0].shape[-1]
    kind = "scatter3d" if dims == 3 else "scatter"

    def at(frame: int, path: np.ndarray) -> dict[str, Any]:
        return {"type": kind} | dict(zip("xyz", path[frame].T, strict=False))

    traces = [
        at(0, path) | {
            "mode": "lines+markers", "name": side, "text": labels, "hoverinfo": "text", "legendgroup": side,
            "showlegend": side != "centre" and index < 3, "marker": {"size": 3 if dims == 3 else 6},
            "line": {"color": SIDE_COLOURS[side], "width": 7 if dims == 3 else 3},
        }
        for index, (side, path, labels) in enumerate(strokes)
    ]  # fmt: skip
    frames = [{"name": str(frame), "data": [at(frame, path) for _, path, _ in strokes]} for frame in range(count)]
    layout = _axes(placed, names, clips[0]) | _controls(times, redraw=dims == 3)
    return styled(go.Figure(traces, layout, frames, _validate=False), title, height)


def _frames_at(clip: Clip, times: np.ndarray) -> np.ndarray:
    if not np.isfinite(clip.positions).any():
        raise ValueError(f"Clip {clip.id!r} is all NaN, so there is nothing to draw.")
    return clip.positions[np.minimum(np.rint(times * clip.fps).astype(int), len(clip.positions) - 1)]


def _bounds(points: np.ndarray) -> np.ndarray:
    flat = points.reshape(-1, points.shape[-1])
    return np.array([np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)])


def _side_by_side(clips: list[np.ndarray]) -> list[np.ndarray]:
    """The clips on one floor, each to the viewer's right of the one before."""
    if len(clips) == 1:
        return clips
    boxes = [_bounds(points) for points in clips]
    spacing = max(np.ptp(box, axis=0)[0] + 0.25 * np.ptp(box, axis=0)[-1] for box in boxes)
    placed = []
    for index, (points, box) in enumerate(zip(clips, boxes, strict=True)):
        is_3d, origin = len(box[0]) == 3, box.mean(axis=0)
        origin[0] += index * spacing * (1 if is_3d else -1)
        origin[-1] = box[0 if is_3d else 1, -1]
        placed.append(points - origin)
    return placed


def strokes_of(clip: Clip, points: np.ndarray) -> list[tuple[str, np.ndarray, list[str]]]:
    """For each side: frames × pen positions × coordinates, with NaN where the pen lifts, and their names."""
    side_of, pairs = sides(clip.joints), list(bones(clip.joints, clip.bones))
    pairs += [(joint, joint) for joint in range(len(clip.joints)) if not any(joint in pair for pair in pairs)]
    padded = np.concatenate([points, np.full_like(points[:, :, :1], np.nan)], axis=2)
    names, strokes = [*map(text, clip.joints), ""], []
    for side in SIDE_COLOURS:
        own = [
            (a, b, -1) for a, b in pairs if (side_of[b] if side_of[a] in (side_of[b], "centre") else "centre") == side
        ]
        order = np.array(own, int).ravel()
        path = padded[:, :, order].reshape(len(points), points.shape[1] * len(order), points.shape[-1])
        strokes.append((side, path, [names[joint] for joint in order] * points.shape[1]))
    return strokes


def _axes(placed: list[np.ndarray], names: Sequence[str], clip: Clip) -> dict[str, Any]:
    boxes = [_bounds(points) for points in placed]
    low, high = _bounds(np.array(boxes)).astype(float)
    margin = np.maximum(0.05 * (high - low).max(), (0.5 * (high - low)[-1] - (high - low)) / 2) + 1e-6
    low, high = low - margin, high + margin
    unit = f" ({'body heights' if clip.unit == 'body' else clip.unit})" if clip.unit else ""
    axes: dict[str, Any] = {
        f"{a}axis": {"title": {"text": a + unit}, "range": [low[i], high[i]]} for i, a in enumerate("xyz"[: len(low)])
    }
    captions = [
        {"text": text(name), "showarrow": False, "yanchor": "bottom", "x": float(box[:, 0].mean())}
        | ({"y": float(box[:, 1].mean()), "z": high[2]} if len(low) == 3 else {"y": low[1]})
        for name, box in zip(names, boxes, strict=False)
    ]
    if len(low) == 2:
        axes["yaxis"] |= {"range": [high[1], low[1]], "scaleanchor": "x"}
        return axes | {"annotations": captions}
    for axis in axes.values():
        axis |= {"autorange": False, "nticks": 5, "showbackground": False, "gridcolor": "rgba(128,128,128,0.3)"}
    size = high - low
    ratio = dict(zip("xyz", size / max(size[2], size.max() / 2.6), strict=True))
    eye = {"x": 0.75 if len(placed) == 1 else 0.3, "y": 1.7, "z": 0.3}
    scene = {"aspectmode": "manual", "aspectratio": ratio, "camera": {"eye": eye}, "annotations": captions}
    return {"scene": axes | scene | {"uirevision": "view"}}


def _controls(times: np.ndarray, redraw: bool) -> dict[str, Any]:
    def go_to(frames: list[Any] | None, milliseconds: float = 0) -> dict[str, Any]:
        options = {"frame": {"duration": milliseconds, "redraw": redraw}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [frames, options | {"mode": "immediate", "fromcurrent": True}]}

    interval = 1000 * times[-1] / max(len(times) - 1, 1)
    buttons = [{"label": "Play"} | go_to(None, interval), {"label": "Pause"} | go_to([None])]
    steps = [{"label": f"{time:.2f}"} | go_to([str(frame)]) for frame, time in enumerate(times)]
    menu = {"type": "buttons", "direction": "left", "x": 0, "xanchor": "left", "y": 0, "yanchor": "top"}
    slider = {"x": 1, "xanchor": "right", "len": 0.75, "y": 0, "pad": {"t": 10}, "minorticklen": 0}
    return {
        "updatemenus": [menu | {"buttons": buttons, "pad": {"t": 30}, "showactive": False}],
        "sliders": [slider | {"steps": steps, "currentvalue": {"suffix": " s"}, "transition": {"duration": 0}}],
        "legend": {"orientation": "h", "x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"},
    }
