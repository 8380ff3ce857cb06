"""The labels of recordings along time."""

import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.recordings.labelling import STILL, UNSEEN
from kinehub.plots.style import COLOURS, styled, text
from kinehub.zoo.base.events import NONE
from kinehub.zoo.base.model import UNFAMILIAR

_GREYS = {UNFAMILIAR: "#777777", NONE: "#777777", STILL: "#AAAAAA", UNSEEN: "#CCCCCC"}


def timeline(rows: pl.DataFrame, title: str = "") -> go.Figure:
    """A lane per label, with a bar for each time that it occurs.

    Parameters
    ----------
    rows
        One recording's rows from `analysis.timeline` or `analysis.discover`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    colours = dict(_GREYS)
    if "group" in rows:
        colours |= {f"group {group}": COLOURS[(group - 1) % len(COLOURS)] for group in rows["group"].drop_nulls()}
        named = pl.format("group {}", "group").fill_null(UNSEEN)
        rows = rows.sort("group").with_columns(predicted=named, confidence=None)
    lanes = sorted(rows["predicted"].unique(maintain_order=True), key=_GREYS.__contains__)
    figure = go.Figure()
    for lane in lanes:
        own = rows.filter(pl.col("predicted") == lane)
        notes = [
            f"{start:.1f} to {end:.1f} s" + ("" if confidence is None else f"<br>confidence {confidence:.2f}")
            for start, end, confidence in own.select("start", "end", "confidence").iter_rows()
        ]
        figure.add_bar(
            y=[text(lane)] * len(own),
            base=own["start"].to_list(),
            x=(own["end"] - own["start"]).to_list(),
            orientation="h",
            hovertext=notes,
            hovertemplate="%{y}<br>%{hovertext}<extra></extra>",
            marker={"color": colours.get(lane, COLOURS[0]), "line": {"color": "white", "width": 1}},
        )
    figure.update_xaxes(title="seconds", rangemode="tozero").update_yaxes(type="category", autorange="reversed")
    return styled(figure.update_layout(barmode="overlay", showlegend=False), title, 130 + 32 * len(lanes))
