"""A table of measures, and comparisons of groups, conditions and sessions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import polars as pl
import streamlit as st

from kinehub import analysis, plots
from kinehub.analysis.clip_columns import grouping_columns
from kinehub.analysis.measuring.filtering import CUTOFF
from kinehub.app import choices
from kinehub.app.fetching import offer_fetch
from kinehub.app.messages import plain, warn, warned, working
from kinehub.app.picking import BODY_POINTS, Filtered, pick_dataset, pick_many
from kinehub.app.widgets import arguments, chart, download, introduce, python, table
from kinehub.core.body.points import has_point
from kinehub.core.body.vocabulary import sided
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings
from kinehub.reports.archives import zipped_report
from kinehub.reports.measures import measures_report
from kinehub.transforms.segment import METHODS

_USUAL, _WHOLE = "the wrist, or else the pelvis", "whole clips"
_FIRST_MEASURES = ("movement_time", "peak_speed", "sparc")
_MOST_ROWS = 2000  # on screen
_DESIGNS = {"from the subjects": None, "paired": True, "independent": False}
_TERMS = {
    "Measures": "The timing, path, speed and smoothness of one point, and the range of each angle, after a low-pass "
    "filter. The table's dictionary gives each column's unit and meaning.",
    "SPARC and LDLJ": "Two measures of smoothness: the spectral arc length and the log dimensionless jerk. Both are "
    "negative, and nearer to zero is smoother.",
    "Paired": "The same people under both conditions. Each person counts once, with the mean of their movements.",
    "Effect size": "The difference in standard deviations (Hedges' g), with its 95 % interval.",
    "Adjusted p": "Corrected for the number of tests by Holm's method. The fewer measures you test, the less it costs.",
    "Stretch": "A part of the movement in which two mean curves differ, by a permutation test over all the curves.",
    "ICC and SDC": "The intraclass correlation is near 1 if a measure ranks people alike in each session. A change "
    "below the smallest detectable change may be no more than error.",
}


@dataclass(frozen=True)
class _Study:
    """The clips, and how they are measured."""

    chosen: Filtered
    settings: dict[str, Any]

    def result_of(self, function: Callable[..., pl.DataFrame]) -> pl.DataFrame:
        with working("Measuring"):
            rows, notes = _measured(function, self.chosen, tuple(self.settings.items()))
        warn(*notes)
        return rows

    def code(self, name: str, function: str) -> str:
        return f"{self.chosen.code}\n{name} = analysis.{function}(clips{arguments(_expanded(self.settings))})"


def _expanded(settings: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `measures`, whose dictionary of distances cannot be a key of the cache."""
    return settings | ({"distances": {"distance": settings["distances"]}} if "distances" in settings else {})


@lru_cache(6)
def _measured(function: Callable[..., Any], chosen: Filtered, settings: tuple) -> tuple[pl.DataFrame, list[str]]:
    with collected_warnings() as notes:
        rows = function(chosen.clips, **_expanded(dict(settings)))
    return rows, notes


def show() -> None:
    introduce("Turn clips into a table of measures, and test whether groups or conditions differ.", _TERMS)
    name, dataset = pick_dataset()
    if dataset is None:
        return offer_fetch(name, with_card=True)
    chosen = pick_many(dataset)
    shown = {"Table": _table, "Compare measures": _compare, "Compare curves": _curves, "Reliability": _reliability}
    return choices.views(shown, _Study(chosen, _settings(chosen)))


def _settings(chosen: Filtered) -> dict[str, Any]:
    clip, settings = chosen.clips[0], dict[str, Any]()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not (clip.is_profile or clip.only_channels):
            point = choices.select("Point to follow", _points(clip), "point")
            settings["point"] = None if point == _USUAL else point
            segment = choices.select("A row for", [_WHOLE, *METHODS], "segment")
            settings["segment"] = None if segment == _WHOLE else segment
        with st.popover("More", icon=":material/tune:"):
            if "point" in settings:
                cutoff = choices.number("Filter's cutoff (Hz; 0 for none)", 0.0, 100.0, CUTOFF, "cutoff", step=1.0)
                pair = choices.several("Distance between two points", clip.joints, "distance", max_selections=2)
                settings["distances"] = tuple(pair) if len(pair) == 2 else None
            settings["channels"] = tuple(choices.several("Channels", clip.channels, "channels")) or None
    given = {name: value for name, value in settings.items() if value is not None}
    return given | ({"cutoff": cutoff or None} if "point" in settings and cutoff != CUTOFF else {})


def _points(clip: Clip) -> list[str]:
    """The points of the body that it has by any name, and then its own."""
    batch = Clips(clip).batch()
    general = [point for point in BODY_POINTS if any(has_point(batch, name) for name in (point, *sided(point)))]
    return [*[_USUAL] * bool(general), *general, *clip.joints]


def _table(study: _Study) -> None:
    rows = study.result_of(analysis.measures)
    dictionary = analysis.measure_dictionary(rows)
    with st.container(horizontal=True):
        download(f"All {len(rows):,} rows", rows, f"{study.chosen.name}-measures.csv")
        download("Units and meanings", dictionary, f"{study.chosen.name}-dictionary.csv")
    table(rows.head(_MOST_ROWS))
    with st.expander("What the columns mean"):
        table(dictionary.select("column", "unit", "meaning"))
    python(study.code("table", "measures"), "dictionary = analysis.measure_dictionary(table)")


def _levels(study: _Study, rows: pl.DataFrame, label: str, key: str, most: int) -> dict[str, Any]:
    """The column whose values are compared, and those values."""
    if not rows["subject"].count():
        raise ValueError("These clips do not say who moved. Give their subjects on Your data, or choose other clips.")
    columns = grouping_columns(study.chosen.clips, rows)
    if key == "sessions":
        columns.sort(key=lambda name: name == "label")
    by = choices.select(label, columns, key, width=150)
    if by is None:
        raise ValueError("No column divides these clips into groups. Clear a filter, or choose another dataset.")
    values = rows[by].drop_nulls().cast(pl.String).unique(maintain_order=True).to_list()
    usual = values if len(values) <= most else values[:2]
    levels = choices.several("Values, baseline first", values, f"{key}-values", usual, max_selections=12)
    return {"by": by, "levels": levels or usual}


def _design(study: _Study, rows: pl.DataFrame) -> dict[str, Any]:
    with st.container(horizontal=True):
        levels = _levels(study, rows, "Compare by", "by", 3)
        return levels | {"paired": _DESIGNS[choices.select("Design", _DESIGNS, "design", width=170)]}


def _chosen_measures(rows: pl.DataFrame) -> list[str]:
    names = analysis.measure_dictionary(rows).filter("is_measure")["column"].to_list()
    usual = [name for name in _FIRST_MEASURES if name in names] or names[:3]
    return choices.several("Measures", names, "measures", usual, placeholder="All") or names


def _compare(study: _Study) -> None:
    rows = study.result_of(analysis.measures)
    design, measures = _design(study, rows), _chosen_measures(rows)
    with warned():
        comparison = analysis.compare_measures(rows, measures=measures, **design)
        chart(plots.measure_groups(rows, design["by"], measures[:12], design["levels"]), "groups")
    first = ("measure", "unit", "a", "b", "difference", "low", "high", "effect_size", "p_adjusted")
    table(comparison.select(*first, pl.exclude(first)))
    chart(plots.effect_sizes(comparison.head(30)), "effects")
    settings = design | _expanded(study.settings)
    report = partial(measures_report, study.chosen.clips, measures=measures, **settings)
    with st.container(horizontal=True):
        download("The comparison", comparison, f"{study.chosen.name}-comparison.csv")
        download("A report with figures and methods", partial(zipped_report, report), f"{study.chosen.name}-report.zip")
    python(
        study.code("table", "measures"),
        f"comparison = analysis.compare_measures(table{arguments(design | {'measures': measures})})",
        "figure = plots.effect_sizes(comparison)",
    )


def _curves(study: _Study) -> None:
    cycles = study.result_of(analysis.measure_cycles)
    design = _design(study, cycles)
    names = cycles[:, cycles.columns.index("percent") + 1 :].select(pl.selectors.numeric()).columns
    usual = [name for name in names if name == "speed" or name.endswith("knee_flexion")] or names[:3]
    curves = choices.several("Curves", names, "curves", usual, placeholder="All") or names
    with working("Permuting"), warned():
        result = analysis.compare_curves(cycles, curves=curves, **design)
    chart(plots.curve_comparison(result), "curves")
    said = result.describe()
    st.markdown(plain(said if isinstance(said, str) else "\n".join(said)))
    if len(result.stretches):
        table(result.stretches, 8)
    with st.container(horizontal=True):
        download("Mean curves", result.curves, f"{study.chosen.name}-curves.csv")
        download("Stretches that differ", result.stretches, f"{study.chosen.name}-stretches.csv")
    python(
        study.code("cycles", "measure_cycles"),
        f"result = analysis.compare_curves(cycles{arguments(design | {'curves': curves})})",
        "figure = plots.curve_comparison(result)",
    )


def _reliability(study: _Study) -> None:
    rows = study.result_of(analysis.measures)
    if grouping_columns(study.chosen.clips, rows) == ["label"]:
        st.info("Reliability needs a column of sessions, days or raters, which a project in Your data can add.")
        if not choices.toggle("The classes are the sessions", "classes-are-sessions"):
            return
    with st.container(horizontal=True):
        sessions = _levels(study, rows, "Sessions are in", "sessions", 6)
    measures = _chosen_measures(rows)
    with warned():
        result = analysis.reliability(rows, measures=measures, **sessions)
    table(result)
    download("Reliability", result, f"{study.chosen.name}-reliability.csv")
    python(
        study.code("table", "measures"),
        f"result = analysis.reliability(table{arguments(sessions | {'measures': measures})})",
    )
