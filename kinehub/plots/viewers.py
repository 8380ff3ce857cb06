"""How well the participants of a study did."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.psychometric import psychometric_curve
from kinehub.plots.style import COLOURS, styled, text

_MOST_CURVES = 200  # more would only hide each other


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


def psychometric_curves(by_level: pl.DataFrame, by_participant: pl.DataFrame, target: str = "the target") -> go.Figure:
    """Each participant's fitted curve, their mean, and everyone's share of answers for the target at each level.

    Parameters
    ----------
    by_level, by_participant
        Those tables of `perception.analyze`'s result for a continuum.
    target
        What to call the answer at the continuum's high end.

    Returns
    -------
    Figure
        The figure.
    """
    figure, fits, shares = go.Figure(), by_participant.drop_nulls("threshold"), by_level["chose_target"]
    if len(fits):
        levels = np.linspace(by_level["level"][0], by_level["level"][-1], 101)
        curves = psychometric_curve(levels, *fits["threshold", "slope", "lapse"].to_numpy().T[:, :, None])
        shown = np.unique(np.linspace(0, len(fits) - 1, _MOST_CURVES).astype(int))
        figure.add_scatter(  # one trace, with a gap after each curve
            x=np.tile(np.append(levels, np.nan), len(shown)),
            y=np.pad(curves[shown], [(0, 0), (0, 1)], constant_values=np.nan).ravel(),
            text=np.repeat([text(name) for name in fits["participant"].gather(shown)], len(levels) + 1),
            mode="lines",
            line={"width": 1, "color": COLOURS[5]},
            opacity=0.6,
            name="participant",
            hovertemplate="%{text}: %{y:.0%}<extra></extra>",
        )
        line = {"width": 3, "color": COLOURS[0]}
        figure.add_scatter(x=levels, y=curves.mean(axis=0), mode="lines", line=line, name="mean", hoverinfo="skip")
    figure.add_scatter(
        x=by_level["level"],
        y=shares,
        error_y={"array": by_level["high"] - shares, "arrayminus": shares - by_level["low"], "width": 3},
        mode="markers",
        marker={"size": 9, "color": COLOURS[3]},
        name="answers, 95% interval",
        hovertemplate="level %{x:.3g}: %{y:.0%}<extra></extra>",
    )
    figure.add_hline(0.5, line={"dash": "dot", "color": COLOURS[6]})
    figure.update_xaxes(title="level")
    figure.update_yaxes(title=f"answered {text(target)}", tickformat=".0%", range=[-0.03, 1.03])
    figure.update_layout(legend={"orientation": "h", "y": -0.2, "yanchor": "top"})
    return styled(figure, "Psychometric curves")


def viewer_thresholds(by_participant: pl.DataFrame) -> go.Figure:
    """Each participant's threshold and slope with their intervals, in the order of the thresholds.

    Parameters
    ----------
    by_participant
        That table of `perception.analyze`'s result for a continuum.

    Returns
    -------
    Figure
        The figure.
    """
    table = by_participant.drop_nulls("threshold").sort("threshold", maintain_order=True)
    figure = go.Figure().set_subplots(1, 2, shared_yaxes=True, horizontal_spacing=0.06)
    for column, name in enumerate(("threshold", "slope"), 1):
        values = table[name]
        figure.add_scatter(
            x=values,
            y=[text(participant) for participant in table["participant"]],
            error_x={"array": table[f"{name}_high"] - values, "arrayminus": values - table[f"{name}_low"], "width": 0},
            mode="markers",
            marker={"size": float(np.clip(240 / max(len(table), 1), 3, 9)), "color": COLOURS[0]},
            showlegend=False,
            hovertemplate="%{y}: %{x:.3g}<extra></extra>",
            row=1,
            col=column,
        )
        figure.update_xaxes(title=name, type="log" if name == "slope" else "linear", tickformat="~g", row=1, col=column)
    figure.update_yaxes(type="category", showgrid=False)
    return styled(figure, "By participant, with 95% intervals")
