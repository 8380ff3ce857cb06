"""The page of a perception study's results."""

from collections.abc import Sequence

import plotly.graph_objects as go

from kinehub.perception.results import StudyResult
from kinehub.plots.viewers import pair_accuracy, viewer_accuracy
from kinehub.reports.page import Page


def study_figures(result: StudyResult) -> list[go.Figure]:
    test = result.accuracy
    interval = (test.low, test.high) if test and test.low is not None and test.high is not None else None
    by_pair = [pair_accuracy(result.by_pair)] if len(result.by_pair) else []
    return [viewer_accuracy(result.by_participant, interval), *by_pair]


def study_page(result: StudyResult, about: Sequence[str] = ()) -> Page:
    """`about` describes the stimuli. Writing the page also writes its tables, and every answer, as CSV files."""
    counts, *findings = result.describe()
    page = Page("Perception study", counts)
    page.section("Result", "Each test is two-sided, against 50%. The first is over participants.")
    for line in findings:
        page.text(line)
    page.figures(*study_figures(result))
    if about:
        page.section("Stimuli", " ".join(about))
    tables = {"Pairs": result.by_pair, "Participants": result.by_participant, "Unfinished": result.unfinished}
    for heading, table in tables.items():
        page.section(heading, "" if len(table) else "None.")
        if len(table):
            page.table(table)
    page.tables |= {"answers": result.answers, "participants": result.participants, "pairs": result.by_pair}
    return page
