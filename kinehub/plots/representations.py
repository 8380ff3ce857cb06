"""How well representations classify, and what they rely on."""

from collections.abc import Sequence

import plotly.graph_objects as go
import polars as pl

from kinehub.plots.panels import panels, series, with_legend_on_top
from kinehub.plots.style import COLOURS, styled, text

_NAMES = {"f1": "F1"}


def fold_scores(
    by_fold: pl.DataFrame, metrics: Sequence[str] = ("accuracy", "precision", "recall", "f1"), title: str = ""
) -> go.Figure:
    """Each fold's score and their mean, by representation and protocol.

    Parameters
    ----------
    by_fold
        The `by_fold` of `analysis.compare_representations`.
    metrics
        Each gets a panel. With only one, each head does.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    heads = list(series(by_fold, "head"))
    cells = [(metric, head, rows) for metric in metrics for head, _, rows in heads]
    titles = [head if len(metrics) == 1 else _NAMES.get(metric, metric) for metric, head, _ in cells]
    figure = panels(titles, len(cells), shared_yaxes=True, horizontal_spacing=0.02)
    for column, (metric, _, table) in enumerate(cells, 1):
        for name, colour, rows in series(table, "protocol"):
            figure.add_box(
                x=[text(each) for each in rows["representation"]],
                y=rows[metric].to_numpy(),
                name=name,
                marker={"color": colour, "size": 5},
                line_width=1,
                boxpoints="all",
                pointpos=0,
                jitter=0.5,
                boxmean=True,
                offsetgroup=name,
                row=1,
                col=column,
            )
    return with_legend_on_top(figure.update_yaxes(tickformat=".0%").update_layout(boxmode="group"), title, 400)


def accuracy_by_degree(table: pl.DataFrame, references: dict[str, float] | None = None, title: str = "") -> go.Figure:
    """Accuracy against the Legendre degree, with and without posture.

    Parameters
    ----------
    table
        From `analysis.accuracy_by_degree`, for one protocol.
    references
        Accuracies from 0 to 1 by name, drawn as level lines.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    figure = go.Figure()
    for posture, name, colour in ((True, "posture and motion", COLOURS[0]), (False, "motion alone", COLOURS[3])):
        rows = table.filter(pl.col("posture") == posture)
        figure.add_trace(_accuracy_line(rows, "degree", name, colour))
        if posture:
            figure.add_trace(_training_line(rows, "degree"))
    ends = [table["degree"].min(), table["degree"].max()]
    for index, (name, level) in enumerate((references or {}).items()):
        line = {"color": COLOURS[(1, 2, 4, 5)[index % 4]], "dash": "dash", "width": 1.5}
        figure.add_scatter(x=ends, y=[level] * 2, name=text(name), mode="lines", line=line)
    figure.update_xaxes(title="Legendre degree", dtick=1).update_yaxes(
        title="accuracy", tickformat=".0%", range=[0, 1.03]
    )
    return with_legend_on_top(figure, title, 460)


def l1_sweep(sweep: pl.DataFrame, title: str = "") -> go.Figure:
    """Accuracy and the number of features in use against C, for each protocol.

    Parameters
    ----------
    sweep
        The `sweep` of `analysis.select_joints`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    figure = panels(["accuracy", "features in use"], 1, shared_xaxes=True, vertical_spacing=0.12)
    for index, (name, colour, rows) in enumerate(series(sweep, "protocol")):
        figure.add_trace(_accuracy_line(rows, "c", name, colour), 1, 1)
        figure.add_scatter(
            x=rows["c"].to_numpy(), y=rows["features"].to_numpy(), name=name, line_color=colour, row=2, col=1
        )
        if not index:
            figure.add_trace(_training_line(rows, "c"), 1, 1)
    figure.update_xaxes(type="log", tickvals=sweep["c"].unique().to_list()).update_xaxes(title="C", row=2)
    return with_legend_on_top(figure.update_yaxes(tickformat=".0%", row=1), title, 520)


def feature_ranking(features: pl.DataFrame, count: int = 20, title: str = "") -> go.Figure:
    """The most important features, as bars.

    Parameters
    ----------
    features
        The `features` of `analysis.select_joints`.
    count
        How many to draw.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    best = features.head(count)
    bars = go.Bar(x=best["importance"].to_numpy(), y=[text(name) for name in best["feature"]], orientation="h")
    figure = go.Figure(bars).update_xaxes(title="mean absolute coefficient")
    return styled(figure.update_yaxes(autorange="reversed", dtick=1), title, 120 + 20 * len(best))


def weight_deviations(deviations: pl.DataFrame, title: str = "") -> go.Figure:
    """A panel per feature: each class's deviation from the mean of the classes, ± its standard deviation.

    Parameters
    ----------
    deviations
        The table of `analysis.weight_deviations`.
    title
        Shown above the figure.

    Returns
    -------
    Figure
        The figure.
    """
    groups = deviations.partition_by("feature")
    figure = panels([rows["feature"][0] for rows in groups], len(groups), shared_yaxes=True, horizontal_spacing=0.015)
    for column, rows in enumerate(groups, 1):
        figure.add_bar(
            x=rows["deviation"].to_numpy(),
            y=[text(label) for label in rows["label"]],
            orientation="h",
            name="",
            marker_color=[COLOURS[0] if value > 0 else COLOURS[3] for value in rows["deviation"]],
            error_x={"array": rows["sd"].to_numpy(), "thickness": 1, "width": 0, "color": COLOURS[6]},
            row=1,
            col=column,
        )
    figure.update_yaxes(autorange="reversed", type="category", dtick=1).update_xaxes(nticks=3, tickangle=0)
    figure.update_annotations(font_size=11).update_layout(showlegend=False)
    return styled(figure, title, min(140 + 19 * len(groups[0]), 1800))


def _accuracy_line(rows: pl.DataFrame, x: str, name: str, colour: str) -> go.Scatter:
    spread = {"array": rows["sd"].to_numpy(), "thickness": 1, "width": 2}
    return go.Scatter(x=rows[x].to_numpy(), y=rows["accuracy"].to_numpy(), name=name, line_color=colour, error_y=spread)


def _training_line(rows: pl.DataFrame, x: str) -> go.Scatter:
    line = {"color": COLOURS[6], "dash": "dot"}
    return go.Scatter(
        x=rows[x].to_numpy(), y=rows["training_accuracy"].to_numpy(), name="training", mode="lines", line=line
    )
