"""Speed profiles in bulk: the envelope of each class, and real ones against synthetic ones."""

from collections.abc import Mapping
from math import ceil
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl
from plotly.colors import hex_to_rgb

from kinehub.analysis.profiles import realism
from kinehub.core.clips import Clips, Data
from kinehub.plots.panels import panels, place, series, with_legend_on_top
from kinehub.plots.signals import evenly_spread, signal_title
from kinehub.plots.style import COLOURS, text

_REAL = "#666666"
_PHASE = np.linspace(0, 1, realism.FRAMES)


def class_envelopes(table: pl.DataFrame, unit: str | None = None, title: str = "") -> go.Figure:
    """A panel per label, with the mean speed ± one standard deviation.

    Parameters
    ----------
    table
        From `analysis.envelopes`.
    unit
        The clips' unit of length, for the axis titles.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    classes = table.partition_by("label", maintain_order=True)
    columns, rows = min(len(classes), 3), ceil(len(classes) / 3)
    figure = panels([" "] * len(classes), columns, vertical_spacing=0.4 / rows)
    for heading, own in zip(figure.layout.annotations, classes, strict=True):
        heading.text = "<br>".join(map(text, wrap(own["label"][0], 28, max_lines=2, placeholder="…")))
    for index, own in enumerate(classes):
        panel = place(index, columns)
        figure.add_scatter(**_band(own, COLOURS[0]), name="± one standard deviation", **panel)
        figure.add_scatter(x=own["phase"], y=own["mean"], mode="lines", line_color=COLOURS[0], name="mean", **panel)
        if index + columns >= len(classes):  # the lowest of its column
            figure.update_xaxes(title="phase", **panel)
    figure.update_yaxes(title=signal_title("speed", unit), col=1)
    return with_legend_on_top(figure, title, max(130 + 180 * rows, 420))


def envelopes(real: Data, samples: Mapping[str, Data], title: str = "") -> go.Figure:
    """The mean speed ± one standard deviation: a row per label, and a column per generator over the real profiles.

    Parameters
    ----------
    real
        Real profiles with labels.
    samples
        Each generator's samples, by its name.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    if not samples:
        raise ValueError("Expected the samples of one or more generators, by name, but got none.")
    known = realism.envelopes(real)
    labels = known["label"].unique(maintain_order=True).to_list()
    titles = [f"{name}: {label}" for label in labels for name in samples]
    figure = panels(titles, len(samples), shared_xaxes=True, shared_yaxes=True, horizontal_spacing=0.025)
    for column, (name, drawn) in enumerate(samples.items()):
        for shown, colour, table in (("real", _REAL, known), (name, COLOURS[column % 6], realism.envelopes(drawn))):
            for _, _, own in series(table.filter(pl.col("label").is_in(labels)), "label"):
                panel = {"row": labels.index(own["label"][0]) + 1, "col": column + 1, "name": text(shown)}
                line = {"color": colour, "dash": "dot" if table is known else "solid"}
                figure.add_scatter(x=own["phase"], y=own["mean"], mode="lines", line=line, **panel)
                figure.add_scatter(**_band(own, colour), showlegend=False, **panel)
    figure.update_xaxes(title="phase", row=len(labels)).update_yaxes(
        title=signal_title("speed", Clips(real).unit), col=1
    )
    return with_legend_on_top(figure, title, 120 + 210 * len(labels))


def neighbours(real: Data, samples: Mapping[str, Data], count: int = 6, title: str = "") -> go.Figure:
    """Real profiles, each with the most similar one of every generator. As in the search, only shape is shown.

    Parameters
    ----------
    real
        Real profiles with labels.
    samples
        Each generator's samples, by its name.
    count
        How many real profiles to draw.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    clips = evenly_spread(Clips(real), count)
    figure = panels([f"{clip.id} ({clip.label})" for clip in clips], min(len(clips), 3), shared_xaxes=True)
    lines = [("real", {"color": _REAL, "width": 4}, clips, np.ones(len(clips)))]
    for index, (name, drawn) in enumerate(samples.items()):
        nearest, similarity = realism.cosine_neighbours(clips, drawn)
        lines.append((text(name), {"color": COLOURS[index % 6], "width": 1.5}, Clips(drawn)[nearest], similarity))
    for name, line, found, similarity in lines:
        for index, speed in enumerate(realism.stretched_speeds(found)):
            figure.add_scatter(
                x=_PHASE,
                y=speed / max(speed.mean(), 1e-30),
                mode="lines",
                name=name,
                line=line,
                hovertext=f"cosine {similarity[index]:.3f}",
                **place(index, 3),
            )
    rows = ceil(len(clips) / 3)
    figure.update_xaxes(title="phase", row=rows).update_yaxes(rangemode="tozero")
    return with_legend_on_top(figure.update_yaxes(title="speed over its mean", col=1), title, 120 + 230 * rows)


def _band(envelope: pl.DataFrame, colour: str) -> dict[str, Any]:
    """A scatter's arguments for one standard deviation about the mean of an envelope."""
    phase, mean, spread = (envelope[name].to_numpy() for name in ("phase", "mean", "sd"))
    return {
        "x": np.append(phase, phase[::-1]),
        "y": np.append(mean + spread, (mean - spread)[::-1]),
        "mode": "none",
        "fill": "toself",
        "fillcolor": f"rgba{(*hex_to_rgb(colour), 0.2)}",
        "hoverinfo": "skip",
    }
