"""How near a regressor comes to the true scores."""

import numpy as np
import plotly.graph_objects as go

from kinehub.analysis.evaluation.score_result import ScoreResult
from kinehub.plots.style import COLOURS, styled, text

_MOST_GRADES = 12  # with so few different scores, the dots of each are spread sideways


def predicted_scores(result: ScoreResult, title: str = "") -> go.Figure:
    """Each clip's predicted score against its true one, with those outside their interval marked.

    Parameters
    ----------
    result
        From `analysis.evaluate` or `cross_validate` with a regressor.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    grades, across = np.unique(result.actual), result.actual
    are_grades = 1 < len(grades) <= _MOST_GRADES
    if are_grades:
        across = across + np.diff(grades).min() * np.random.default_rng(0).uniform(-0.15, 0.15, len(across))
    ends = [min(grades[0], result.predicted.min()), max(grades[-1], result.predicted.max())]
    figure = go.Figure(
        go.Scatter(x=ends, y=ends, mode="lines", name="no error", line={"color": COLOURS[6], "width": 1})
    )

    notes = np.array(
        [f"{text(name)}<br>true {score:.4g}" for name, score in zip(result.ids, result.actual, strict=True)]
    )
    is_missed = (result.actual < result.low) | (result.actual > result.high)
    inside = "clips" if np.isnan(result.coverage) else "within its 90 % interval"
    for name, rows, colour in ((inside, ~is_missed, COLOURS[0]), ("outside it", is_missed, COLOURS[3])):
        figure.add_scatter(
            x=across[rows],
            y=result.predicted[rows],
            mode="markers",
            name=name,
            marker={"color": colour, "opacity": 0.6},
            text=notes[rows],
            hovertemplate="%{text}, predicted %{y:.4g}<extra></extra>",
        )
    target = text(result.target or "score")
    figure.update_xaxes(title=f"true {target}", tickvals=grades if are_grades else None, zeroline=False)
    return styled(figure.update_yaxes(title=f"predicted {target}", zeroline=False), title)
