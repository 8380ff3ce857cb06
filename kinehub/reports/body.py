"""The section of a report that says how the body was understood."""

import polars as pl

from kinehub.analysis.biomechanics.body_summary import BodySummary
from kinehub.reports.page import Page


def body_section(page: Page, summary: BodySummary, title: str = "The body") -> None:
    """Adds the vertical, which point was taken for which, and the angles that cannot be had."""
    page.section(title, " ".join([summary.vertical, *summary.notes]))
    page.table(pl.DataFrame(summary.points))
    if summary.missing_angles:
        page.text("These angles cannot be had.")
        page.table(pl.DataFrame(summary.missing_angles))
