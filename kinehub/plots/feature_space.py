"""Maps of feature spaces."""

from collections.abc import Mapping

import plotly.graph_objects as go
import polars as pl

from kinehub.plots.panels import panels, series, with_legend_on_top
from kinehub.plots.style import COLOURS, styled, text

_SYMBOLS = ("circle", "triangle-up", "x", "square", "diamond", "cross", "star", "triangle-down")
_TITLES = {"pca": "PCA: all variance", "lda": "LDA: variance between classes"}


def feature_map(maps: pl.DataFrame | Mapping[str, pl.DataFrame], title: str = "", columns: int = 3) -> go.Figure:
    """A dot per clip, marked by label. A dot's `customdata` is its clip's row.

    Parameters
    ----------
    maps
        One table of `analysis.feature_map`, or several by name.
    title
        Shown above the figure.
    columns
        The most panels in a row.

    Returns
    -------
    Figure
        The figure.
    """
    named = {"": maps} if isinstance(maps, pl.DataFrame) else maps
    columns = min(columns, len(named))
    figure = panels(list(named), columns, horizontal_spacing=0.02, vertical_spacing=0.05)
    traces, places = [], []
    for cell, table in enumerate(named.values()):
        ordered = table.with_columns(pl.col("label").fill_null("no label")).sort("label")
        for index, (name, colour, rows) in enumerate(series(ordered, "label")):
            symbol = _SYMBOLS[index // len(COLOURS) % len(_SYMBOLS)]
            traces.append(
                {
                    "type": "scatter",
                    "x": rows["x"].to_numpy(),
                    "y": rows["y"].to_numpy(),
                    "name": name,
                    "mode": "markers",
                    "marker": {"color": colour, "symbol": symbol, "size": 5 if len(named) > 1 else 8, "opacity": 0.8},
                    "customdata": rows["row"].to_list(),
                    "text": [text(clip) for clip in rows["id"]],
                    "hoverinfo": "text+name",
                    "hoverlabel": {"namelength": -1},
                    "legendgroup": name,
                    "showlegend": not cell,
                }
            )
            places.append((cell // columns + 1, cell % columns + 1))
    figure.add_traces(traces, *map(list, zip(*places, strict=True)))
    axis = {"showticklabels": False, "showgrid": False, "zeroline": False, "showline": True, "mirror": True}
    figure.update_xaxes(**axis).update_yaxes(**axis).update_layout(
        legend={"tracegroupgap": 0, "itemsizing": "constant"}
    )
    return styled(figure, title, max(560, 300 * places[-1][0]))


def explained_variance(table: pl.DataFrame, title: str = "") -> go.Figure:
    """The share of variance against the number of components.

    Parameters
    ----------
    table
        From `analysis.explained_variance`. With a column `representation`, each gets a line.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    figure = panels(list(_TITLES.values()), 2, shared_yaxes=True, horizontal_spacing=0.04)
    for column, method in enumerate(_TITLES, 1):
        for name, colour, rows in series(table.filter(pl.col("method") == method), "representation"):
            x, y = rows["components"].to_numpy(), rows["explained"].to_numpy()
            figure.add_scatter(x=x, y=y, name=name, mode="lines", line_color=colour, row=1, col=column)
    figure.add_hline(0.9, line={"color": COLOURS[6], "dash": "dot", "width": 1})
    figure.update_xaxes(title="components", type="log", tickvals=[1, 2, 5, 10, 20, 50, 100, 200, 500])
    return with_legend_on_top(figure.update_yaxes(tickformat=".0%", range=[0, 1.02]), title, 360)
