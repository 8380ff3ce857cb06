"""What all figures share."""

from html import escape

import plotly.graph_objects as go

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#8C8C8C", "#B8A800")
SIDE_COLOURS = {"left": COLOURS[0], "right": COLOURS[3], "centre": COLOURS[6]}
BLUES = ((0, "#DCEBF7"), (1, "#08457E"))  # the scale of heat maps
_GRID = "rgba(128,128,128,0.25)"


def text(value: object) -> str:
    """Plotly reads markup in every string, so users' text goes through here."""
    return escape(str(value), quote=False)


def styled(figure: go.Figure, title: str = "", height: int = 420) -> go.Figure:
    """The figure in the house style, on a clear background that suits light and dark pages."""
    axis = {"gridcolor": _GRID, "zerolinecolor": _GRID, "linecolor": _GRID, "automargin": True}
    clear = "rgba(0,0,0,0)"
    look = {"colorway": COLOURS, "paper_bgcolor": clear, "plot_bgcolor": clear, "xaxis": axis, "yaxis": axis}
    look["modebar"] = {"bgcolor": clear, "color": "rgba(128,128,128,0.5)", "activecolor": COLOURS[0]}
    margin = {"l": 10, "r": 10, "b": 10, "t": 60 if title else 30}
    return figure.update_layout(
        template={"layout": look}, title={"text": text(title), "x": 0.01}, height=height, margin=margin
    )
