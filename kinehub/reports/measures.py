"""One report on a study's measures: comparisons, curves, reliability, and the methods to paste."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import polars as pl

from kinehub.analysis.measuring.curve_comparison import CurveComparison, compare_curves
from kinehub.analysis.measuring.curves import measure_cycles
from kinehub.analysis.measuring.design import Design
from kinehub.analysis.measuring.dictionary import measure_dictionary
from kinehub.analysis.measuring.groups import compare_measures
from kinehub.analysis.measuring.methods import methods_paragraph
from kinehub.analysis.measuring.retest import reliability
from kinehub.analysis.measuring.table import measures as measure
from kinehub.analysis.measuring.table import piece_columns, pieces
from kinehub.core.clips import Data
from kinehub.core.errors import collected_warnings, listed
from kinehub.core.files import PathLike
from kinehub.plots.measures import curve_comparison, effect_sizes, measure_groups
from kinehub.plots.svg import to_svg
from kinehub.reports.page import Page
from kinehub.reports.page_files import replaced_files

_ALPHA = 0.05
_MOST_PANELS, _MOST_EFFECTS = 9, 30
_TABLES = ("measures", "units", "people", "comparisons", "curves", "curve-tests", "stretches", "reliability")
_FILES = (*_TABLES, "groups.svg", "effects.svg", "curves.svg", "methods.txt")


def measures_report(
    data: Data | pl.DataFrame,
    out: PathLike,
    *,
    by: str | None = "label",
    levels: Sequence[object] | None = None,
    paired: bool | None = None,
    retest: str | None = None,
    measures: Sequence[str] | None = None,
    curves: bool | Sequence[str] = True,
    correction: str = "holm",
    overwrite: bool = False,
    **settings: Any,
) -> tuple[Path, dict[str, pl.DataFrame]]:
    """Write the page, and beside it its tables as CSV, its figures as SVG and its methods as text.

    `data` is clips, which are measured with the `settings` of `measures`, or a table of measures, which has no curves.
    `by` is the column to compare, and `retest` that of the sessions; either may be None.
    """
    if by is None and retest is None:
        raise ValueError("Expected a column of groups or conditions (--by) or of sessions (--retest), but got neither.")
    replaced_files(out, _FILES, overwrite)
    with collected_warnings() as notes:
        if isinstance(data, pl.DataFrame):
            table, cycles = data, None
        else:
            table, cycles = _measure(data, by, levels, paired, settings, with_cycles=bool(by and curves))
        comparison = compared_curves = None
        if by:
            design: dict[str, Any] = {"levels": levels, "paired": paired}
            comparison = compare_measures(table, by, measures=measures, correction=correction, **design)
            table = Design(table, by, levels).rows
            if cycles is not None:
                compared_curves = compare_curves(
                    cycles, by, curves=None if curves is True else curves or None, **design
                )
        repeated = _reliability(table, retest, None if by == retest else by, measures) if retest else None
    for note in notes:
        warnings.warn(note, stacklevel=2)

    page = Page(f"Measures by {by or retest}", "Each person counts once, with the mean of their movements.")
    page.headlines({"people": str(table["subject"].drop_nulls().n_unique()), "movements": f"{len(table):,}"})
    for note in notes:
        page.text(note)
    page.tables |= {"measures": table, "units": measure_dictionary(table)}
    if by and comparison is not None:
        _comparisons(page, table, by, levels, comparison)
    if compared_curves is not None:
        _curves(page, compared_curves)
    if repeated is not None:
        page.section(
            "Reliability",
            "An icc near 1 means that a measure tells people apart alike in each session. A change in one person that "
            "is smaller than the sdc, in the measure's unit, may be no more than error.",
        )
        page.table(repeated, "reliability")
    methods = methods_paragraph(table, comparison, compared_curves, repeated, correction)
    page.section("Methods", methods)
    page.texts["methods.txt"] = methods + "\n"
    page.section(
        "Files", f"Beside this page lie: {listed([*(f'{name}.csv' for name in page.tables), *page.texts], 20)}."
    )
    return page.write(out, overwrite, _FILES), page.tables


def _measure(
    data: Data, by: str | None, levels: Sequence[object] | None, paired: bool | None, settings: dict, with_cycles: bool
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    clips = pieces(data, settings.pop("segment", None), settings.get("point"))
    if by:  # refused before the work is done, and only what is compared is measured
        design = Design(piece_columns(clips).with_row_index("_row"), by, levels)
        design.contrasts(paired)
        clips = clips[design.rows["_row"].to_numpy()]
    table = measure(clips, **settings)
    settings.pop("threshold", None)
    return table, measure_cycles(clips, **settings) if with_cycles else None


def _reliability(table: pl.DataFrame, retest: str, by: str | None, measures: Sequence[str] | None) -> pl.DataFrame:
    """Within each group or condition, and each movement, since differences between them would flatter it."""
    keys = [by] if by else []
    if by != "label" and Design(table, retest).pooled_labels():
        keys.append("label")
    if not keys:
        return reliability(table, retest, measures=measures)
    parts = []
    for values, rows in table.drop_nulls(keys).partition_by(keys, as_dict=True).items():
        level = pl.lit(", ".join(map(str, values))).alias("level")
        parts.append(reliability(rows, retest, measures=measures).select(level, pl.all()))
    return pl.concat(parts)


def _comparisons(
    page: Page, table: pl.DataFrame, by: str, levels: Sequence[object] | None, comparison: pl.DataFrame
) -> None:
    names = comparison["measure"].unique(maintain_order=True).to_list()
    clearest = comparison.drop_nulls("p").sort("p")["measure"].unique(maintain_order=True)
    found = int((comparison["p_adjusted"] <= _ALPHA).sum())
    page.section(
        "Comparisons",
        f"{found} of {comparison['p'].count()} tests find a difference at an adjusted p of at most {_ALPHA}. Each dot "
        "is one person, and the squares show means ± SD. Differences and effects are b less a."
        + " The figures show the measures with the least p."
        * (len(clearest) > _MOST_PANELS),
    )
    _figure(page, measure_groups(table, by, [n for n in names if n in clearest[:_MOST_PANELS]], levels), "groups")
    _figure(page, effect_sizes(comparison.filter(pl.col("measure").is_in([*clearest[:_MOST_EFFECTS]]))), "effects")
    shown = ("measure", "unit", "a", "b", "mean_a", "mean_b", "difference", "low", "high", "effect_size", "p_adjusted")
    page.table(comparison.sort("p", nulls_last=True)[shown].with_columns(pl.col("measure").str.replace_all("_", " ")))
    page.tables |= {"people": Design(table, by, levels).means(names), "comparisons": comparison}


def _curves(page: Page, result: CurveComparison) -> None:
    page.section("Curves", "Means ± SD over people. The stretches that differ are shaded.")
    _figure(page, curve_comparison(result), "curves")
    if result.stretches.is_empty():
        page.text(result.describe())
    else:
        page.table(result.stretches.cast({"start": pl.Int64, "end": pl.Int64, "percent": pl.Int64}))
    page.tables |= {"curves": result.curves, "curve-tests": result.tests, "stretches": result.stretches}


def _figure(page: Page, figure: go.Figure, name: str) -> None:
    page.figures(figure)
    page.texts[f"{name}.svg"] = to_svg(figure)
