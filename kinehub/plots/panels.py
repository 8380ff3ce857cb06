"""What figures of several panels and series share."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from kinehub.plots.style import COLOURS, styled, text


def panels(titles: Sequence[str], columns: int, **options: Any) -> go.Figure:
    """A grid with a titled panel for each title, row by row."""
    rows = ceil(len(titles) / columns)
    figure = make_subplots(rows, columns, subplot_titles=[text(title) for title in titles], **options)
    return figure.update_annotations(font_size=13)


def place(index: int, columns: int) -> dict[str, int]:
    """The `row` and `col` of a grid's panel, from its index."""
    return {"row": index // columns + 1, "col": index % columns + 1}


def series(table: pl.DataFrame, column: str) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """The name, colour and rows of each value of a column, in order of appearance. Without the column: all rows."""
    groups = table.group_by(column, maintain_order=True) if column in table.columns else [((column,), table)]
    for index, ((name,), rows) in enumerate(groups):
        yield text(name), COLOURS[index % len(COLOURS)], rows


def with_legend_on_top(figure: go.Figure, title: str, height: int) -> go.Figure:
    """In the house style, with one entry for each name, in a row above the panels."""
    seen = set()
    for trace in figure.data:
        trace.update(legendgroup=trace.name, showlegend=trace.showlegend is not False and trace.name not in seen)
        if trace.showlegend:
            seen.add(trace.name)
    top = 100 if title else 60
    legend = {"orientation": "h", "x": 0, "yref": "container", "yanchor": "top", "y": 1 - (top - 60) / height}
    heading = {"yref": "container", "yanchor": "top", "y": 1 - 12 / height}
    return styled(figure, title, height).update_layout(legend=legend, margin_t=top, title=heading)
