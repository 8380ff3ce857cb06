"""Two classifiers, class by class."""

import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.evaluation.comparison import Comparison
from kinehub.plots.style import COLOURS, styled, text


def gains(comparison: Comparison, title: str = "", most: int = 10) -> go.Figure:
    """The classes on which the second model gains and loses most.

    Parameters
    ----------
    comparison
        From `analysis.compare`.
    title
        Shown above the figure.
    most
        The most gains, and the most losses, to draw.

    Returns
    -------
    Figure
        The figure.
    """
    table = comparison.by_class
    table = pl.concat([table.filter(pl.col("gain") > 0).head(most), table.filter(pl.col("gain") < 0).tail(most)])
    bars = go.Bar(
        x=100 * table["gain"],
        y=[text(label) for label in table["label"]],
        orientation="h",
        marker_color=[COLOURS[0] if gain > 0 else COLOURS[3] for gain in table["gain"]],
        customdata=table.select("first", "second", "clips").to_numpy(),
        hovertemplate="%{y}<br>from %{customdata[0]:.0%} to %{customdata[1]:.0%} of %{customdata[2]}<extra></extra>",
    )
    figure = go.Figure(bars).update_yaxes(type="category", autorange="reversed", dtick=1, ticksuffix=" ")
    figure.update_xaxes(title=f"points gained by {text(comparison.second.model)}")
    if table.is_empty():
        figure.add_annotation(text="No class gains or loses.", xref="paper", yref="paper", showarrow=False)
    return styled(figure, title, 150 + 22 * max(len(table), 4))
