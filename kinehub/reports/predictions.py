"""The page that `kinehub predict` writes."""

import polars as pl

from kinehub.plots.timelines import timeline
from kinehub.reports.page import Page


def predictions_page(rows: pl.DataFrame, model: str) -> Page:
    """For the rows of `analysis.label` or `analysis.timeline`."""
    page = Page("Predictions", f"By the model {model}.")
    for (name,), own in rows.partition_by("id", as_dict=True).items() if "start" in rows else ():
        if len(own) > 1:
            page.figures(timeline(own, str(name)))
    page.table(rows)
    return page
