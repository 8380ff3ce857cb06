"""How well the participants of a study did."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.plots.style import COLOURS, styled, text


def viewer_accuracy(by_participant: pl.DataFrame, interval: tuple[float, float] | None = None) -> go.Figure:
    """A dot per participant, stacked where they score alike, and their mean.

    Parameters
    ----------
    by_participant
        That table of `perception.analyze`'s result.
    interval
        The mean's 95 % interval, in shares from 0 to 1.

    Returns
    -------
    Figure
        The figure.
    """
    accuracy = pl.col("accuracy")
    table = by_participant.with_columns(stack=pl.int_range(1, pl.len() + 1).over((accuracy * 50).round()))
    tallest = max(table["stack"].to_numpy().max(initial=0), 4)
    figure = go.Figure(
        go.Scatter(
            x=table["accuracy"],
            y=table["stack"],
            text=[text(name) for name in table["participant"]],
            mode="markers",
            marker={"size": float(np.clip(240 / tallest, 3, 13))},
            name="participant",
            hovertemplate="%{text}: %{x:.0%}<extra></extra>",
        )
    )
    if len(table):
        mean = float(table["accuracy"].to_numpy().mean())
        bar = interval and {"array": [interval[1] - mean], "arrayminus": [mean - interval[0]], "width": 6}
        figure.add_scatter(
            x=[mean],
            y=[tallest * 1.1 + 1],
            error_x=bar,
            mode="markers",
            hovertemplate="%{x:.1%}<extra></extra>",
            marker={"symbol": "diamond", "size": 13, "color": COLOURS[3]},
            name="mean" + ", 95% interval" * bool(bar),
        )
    figure.add_vline(0.5, line={"dash": "dot", "color": COLOURS[6]}, annotation_text="chance")
    figure.update_xaxes(title="correct", tickformat=".0%", range=[-0.03, 1.03])
    figure.update_yaxes(title="participants", range=[0, tallest * 1.25 + 2], dtick=1 if tallest < 9 else None)
    figure.update_layout(legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"})
    return styled(figure, "By participant")


def pair_accuracy(by_pair: pl.DataFrame) -> go.Figure:
    """Each pair's accuracy with its interval, from the hardest to the easiest.

    Parameters
    ----------
    by_pair
        That table of `perception.analyze`'s result.

    Returns
    -------
    Figure
        The figure.
    """
    table = by_pair.sort("accuracy", maintain_order=True)
    bars = {"array": table["high"] - table["accuracy"], "arrayminus": table["accuracy"] - table["low"], "width": 3}
    figure = go.Figure(
        go.Scatter(
            x=[text(pair) for pair in table["pair"]],
            y=table["accuracy"],
            error_y=bars,
            mode="markers",
            marker={"size": 9},
            hovertemplate="pair %{x}: %{y:.0%}<extra></extra>",
        )
    )
    figure.add_hline(0.5, line={"dash": "dot", "color": COLOURS[6]}, annotation_text="chance")
    figure.update_xaxes(title="pair", type="category", showgrid=False)
    figure.update_yaxes(title="correct, with 95% interval", tickformat=".0%", range=[-0.03, 1.03])
    return styled(figure, "By pair")
