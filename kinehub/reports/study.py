"""The page of a perception study's results."""

import plotly.graph_objects as go

from kinehub.perception.continuum_results import ContinuumResult
from kinehub.perception.study_result import StudyResult
from kinehub.plots.viewers import pair_accuracy, psychometric_curves, viewer_accuracy, viewer_thresholds
from kinehub.reports.page import Page

_ABOUT_TESTS = "Each test is two-sided, against 50%. The first is over participants."
_ABOUT_CURVES = (
    "Each participant's answers are fitted with a logistic curve that allows for lapses, and their intervals are 95% "
    "credible intervals. The group's figures are means over participants, geometric for the slope, with t intervals."
)


def study_figures(result: StudyResult) -> list[go.Figure]:
    if isinstance(result, ContinuumResult):
        curves = psychometric_curves(result.by_level, result.by_participant, result.target)
        return [curves, viewer_thresholds(result.by_participant)]
    test = result.accuracy
    interval = (test.low, test.high) if test and test.low is not None and test.high is not None else None
    by_pair = [pair_accuracy(result.by_pair)] if len(result.by_pair) else []
    return [viewer_accuracy(result.by_participant, interval), *by_pair]


def study_page(result: StudyResult) -> Page:
    """Writing the page also writes its tables, and every answer, as CSV files."""
    counts, *findings = result.describe()
    if isinstance(result, ContinuumResult):
        about, name, stimuli = _ABOUT_CURVES, "levels", result.by_level
        fits = result.by_participant.select("participant", "^threshold.*$", "^slope.*$", "lapse")
        participants = result.participants.join(fits, "participant", "left", maintain_order="left")
    else:
        about, name, stimuli, participants = _ABOUT_TESTS, "pairs", result.by_pair, result.participants
    page = Page("Perception study", counts)
    page.section("Result", about)
    for line in findings:
        page.text(line)
    page.figures(*study_figures(result))
    if result.study:
        page.section("Stimuli", " ".join(line for line in result.study.describe() if line not in findings))
    tables = {name.capitalize(): stimuli, "Participants": result.by_participant, "Unfinished": result.unfinished}
    for heading, table in tables.items():
        page.section(heading, "" if len(table) else "None.")
        if len(table):
            page.table(table)
    page.tables |= {"answers": result.answers, "participants": participants, name: stimuli}
    return page
