"""Speed over time: its envelope in each class, and the segments of one recording."""

from collections.abc import Sequence
from textwrap import wrap

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.core.clip import Clip
from kinehub.plots.panels import panels, with_legend_on_top
from kinehub.plots.style import COLOURS, styled, text


def class_envelopes(table: pl.DataFrame, unit: str | None = None, title: str = "") -> go.Figure:
    """The table of `analysis.envelopes`: a panel per label, with the mean speed ± one standard deviation."""
    classes = table.partition_by("label", maintain_order=True)
    columns, rows = min(len(classes), 3), -(-len(classes) // 3)
    figure = panels([" "] * len(classes), columns, vertical_spacing=0.4 / rows)
    for heading, own in zip(figure.layout.annotations, classes, strict=True):
        heading.text = "<br>".join(map(text, wrap(own["label"][0], 28, max_lines=2, placeholder="…")))
    for index, own in enumerate(classes):
        phase, mean, spread = (own[name].to_numpy() for name in ("phase", "mean", "sd"))
        place = {"row": index // 3 + 1, "col": index % 3 + 1}
        figure.add_scatter(
            x=np.append(phase, phase[::-1]), y=np.append(mean + spread, (mean - spread)[::-1]), mode="none",
            fill="toself", fillcolor="rgba(0,114,178,0.25)", name="± one standard deviation", hoverinfo="skip", **place,
        )  # fmt: skip
        figure.add_scatter(x=phase, y=mean, mode="lines", line_color=COLOURS[0], name="mean", **place)
        if index + columns >= len(classes):  # the lowest of its column
            figure.update_xaxes(title="phase", **place)
    figure.update_yaxes(title=_speed(unit), col=1)
    return with_legend_on_top(figure, title, max(130 + 180 * rows, 420))


def segments(
    clip: Clip, spans: Sequence[tuple[int, int]] | np.ndarray, chosen: int | None = None, title: str = ""
) -> go.Figure:
    """The mean speed of a clip's points, with numbered `spans` of frames shaded. The `chosen` one is orange."""
    if clip.is_profile:
        speed = clip.speed
    else:
        steps = np.linalg.norm(np.diff(clip.positions, axis=0), axis=3) * clip.fps
        speed = np.ma.filled(np.ma.masked_invalid(steps).mean(axis=(1, 2)), np.nan)
    shapes = [
        {
            "type": "rect", "x0": start / clip.fps, "x1": (end - 1) / clip.fps, "y0": 0, "y1": 1, "yref": "paper",
            "fillcolor": "rgba(230,159,0,0.2)" if index == chosen else "rgba(86,180,233,0.15)", "layer": "below",
            "line": {"width": 1, "color": COLOURS[6]}, "label": {"text": str(index + 1), "textposition": "top center"},
        }
        for index, (start, end) in enumerate(spans)
    ]  # fmt: skip
    line = go.Scatter(x=np.arange(len(speed)) / clip.fps, y=speed, mode="lines", line_width=1.5)
    figure = go.Figure(line, {"shapes": shapes}).update_xaxes(title="seconds")
    return styled(figure.update_yaxes(title=_speed(clip.unit), rangemode="tozero"), title, 260)


def _speed(unit: str | None) -> str:
    return f"speed ({text(unit)}/s)" if unit else "speed"
