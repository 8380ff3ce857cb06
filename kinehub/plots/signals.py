"""Speed, acceleration and jerk over time: as they are, with what a network attends to, and cut into segments."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.core.batch import counting
from kinehub.core.body.kinematics import norm
from kinehub.core.clip import SIGNALS, Clip
from kinehub.core.clips import Clips, Data
from kinehub.plots.panels import panels, place, with_legend_on_top
from kinehub.plots.style import COLOURS, styled, text
from kinehub.transforms.signals import signal_of

_HEAT = [[0, "rgba(230,159,0,0)"], [0.5, "rgba(230,159,0,0.3)"], [1, "rgba(213,94,0,0.6)"]]


def profiles(data: Data, signal: str = "speed", most: int = 40, title: str = "") -> go.Figure:
    """One signal of each profile against time, coloured by label.

    Parameters
    ----------
    data
        Speed profiles.
    signal
        `speed`, `acceleration` or `jerk`.
    most
        Of more profiles, this many are drawn, evenly spread over the labels.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    clips = evenly_spread(Clips(data), most)
    batch, labels, figure = signal_of(clips.batch(), signal), sorted(set(map(str, clips.labels))), go.Figure()
    for clip, values in zip(clips, np.split(batch.values[:, 0], batch.offsets[1:-1]), strict=True):
        line = {"color": COLOURS[labels.index(str(clip.label)) % len(COLOURS)], "width": 1.5}
        name, time = text(clip.label or "no label"), np.arange(len(values)) / clip.fps
        figure.add_scatter(x=time, y=values, mode="lines", name=name, line=line, opacity=0.7, hovertext=text(clip.id))
    figure.update_xaxes(title="time (s)").update_yaxes(title=signal_title(signal, clips.unit), rangemode="tozero")
    return with_legend_on_top(figure, title, 420)


def attention(table: pl.DataFrame, unit: str | None = None, title: str = "") -> go.Figure:
    """A panel per profile, shaded where it speaks for the label.

    Parameters
    ----------
    table
        From `analysis.grad_cam`.
    unit
        The clips' unit of length, for the axis titles.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    signal, clips = next(name for name in SIGNALS if name in table.columns), table.partition_by("clip")
    columns, rows = min(len(clips), 2), ceil(len(clips) / 2)
    titles = [f"{own['id'][0]} ({own['label'][0] or 'no label'}): signs of {own['explained'][0]}" for own in clips]
    figure = panels(titles, columns, vertical_spacing=0.4 / rows)
    for index, own in enumerate(clips):
        panel, top = place(index, columns), 1.05 * own[signal].to_numpy().max() or 1
        shade = {"z": [own["attention"].to_list()], "coloraxis": "coloraxis", "zsmooth": "best", "hoverinfo": "skip"}
        figure.add_heatmap(x=own["time"], y=[0, top], **shade, **panel)
        figure.add_scatter(x=own["time"], y=own[signal], mode="lines", line_color=COLOURS[0], name=signal, **panel)
        figure.update_yaxes(range=[0, top], **panel)
    figure.update_xaxes(title="time (s)", row=rows).update_yaxes(title=signal_title(signal, unit), col=1)
    heat = {"colorscale": _HEAT, "cmin": 0, "cmax": 1, "colorbar": {"title": "Grad-CAM", "thickness": 12}}
    return styled(figure, title, 60 + 250 * rows).update_layout(coloraxis=heat, showlegend=False)


def segments(
    clip: Clip, spans: Sequence[tuple[int, int]] | np.ndarray, chosen: int | None = None, title: str = ""
) -> go.Figure:
    """The mean speed of a clip's points, with its segments shaded and numbered.

    Parameters
    ----------
    clip
        A skeleton or a profile.
    spans
        Each segment's first frame and excluded end, as from `Segment.spans`.
    chosen
        The index of a segment to draw in orange.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    if clip.is_profile:
        speed = clip.speed
    else:
        steps = norm(np.diff(clip.positions, axis=0)) * clip.fps
        speed = np.ma.filled(np.ma.masked_invalid(steps).mean(axis=(1, 2)), np.nan)
    shapes = [
        {
            "type": "rect",
            "x0": start / clip.fps,
            "x1": (end - 1) / clip.fps,
            "y0": 0,
            "y1": 1,
            "yref": "paper",
            "fillcolor": "rgba(230,159,0,0.2)" if index == chosen else "rgba(86,180,233,0.15)",
            "layer": "below",
            "line": {"width": 1, "color": COLOURS[6]},
            "label": {"text": str(index + 1), "textposition": "top center"},
        }
        for index, (start, end) in enumerate(spans)
    ]
    line = go.Scatter(x=np.arange(len(speed)) / clip.fps, y=speed, mode="lines", line_width=1.5)
    figure = go.Figure(line, {"shapes": shapes}).update_xaxes(title="seconds")
    return styled(figure.update_yaxes(title=signal_title("speed", clip.unit), rangemode="tozero"), title, 260)


def evenly_spread(clips: Clips, most: int) -> Clips:
    """At most that many clips, evenly spaced within each label, with the labels taking turns."""
    codes = np.unique(clips.labels.astype(str), return_inverse=True)[1]
    rows = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    turns = np.argsort(counting(np.bincount(codes)), kind="stable")[:most]
    shares = np.bincount(np.sort(codes)[turns], minlength=len(rows))
    chosen = [own[np.linspace(0, len(own) - 1, share).astype(int)] for own, share in zip(rows, shares, strict=True)]
    return clips[np.concatenate(chosen)]


def signal_title(signal: str, unit: str | None) -> str:
    return signal + (f" ({text(unit)}/s{['', '²', '³'][SIGNALS.index(signal)]})" if unit else "")
