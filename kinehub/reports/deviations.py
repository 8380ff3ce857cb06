"""A page on the repetitions that depart from their reference."""

from pathlib import Path
from typing import Any

import polars as pl

from kinehub.analysis.measuring.deviating import deviation_curves
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings
from kinehub.core.files import PathLike
from kinehub.plots.measures import deviation_panels
from kinehub.plots.svg import to_svg
from kinehub.reports.page import Page

_MOST_FIGURES, _MOST_ROWS = 8, 200


def deviations_report(
    clips: Clips, references: Clips, table: pl.DataFrame, out: PathLike, overwrite: bool = False, **options: Any
) -> Path:
    """Write the page for the table that `deviations` gave with these `options`, with CSV and SVG files beside it."""
    page = Page("Deviations from the reference", "The score is in standard deviations of the reference repetitions.")
    page.headlines({"repetitions": str(len(table)), "that deviate": str(table["deviates"].sum())})
    ranked = table.with_row_index("_row").drop_nulls("score").sort("deviates", "score", descending=True)
    page.section(
        "Those that depart most", "The reference is drawn in step with each repetition. What deviates is shaded."
    )
    worst = ranked.head(_MOST_FIGURES)
    with collected_warnings():  # they came with the table
        curves = deviation_curves(clips[worst["_row"].to_numpy()], references, **options)
    for rank, (name, description) in enumerate(worst["id", "description"].iter_rows(), 1):
        figure = deviation_panels(curves.filter(repetition=rank))
        page.text(f"{name}: {description}")
        page.figures(figure)
        page.texts[f"{rank}.svg"] = to_svg(figure)
    page.section("All repetitions", f"The first {_MOST_ROWS}. The CSV file has all." * (len(table) > _MOST_ROWS))
    page.table(table["id", "score", "references", "description"].head(_MOST_ROWS))
    page.tables["repetitions"] = table
    return page.write(out, overwrite)
