"""A table of measures of the project's clips."""

import streamlit as st

from kinehub.analysis.measuring.dictionary import measure_dictionary
from kinehub.analysis.projects.review import READY, Review
from kinehub.analysis.projects.saving import Saved, fingerprint
from kinehub.analysis.projects.tables import project_measures
from kinehub.app.choices import select
from kinehub.app.messages import plain, warn, working
from kinehub.app.navigation import link
from kinehub.app.picking import BODY_POINTS
from kinehub.app.widgets import download, python, table
from kinehub.core.errors import listed

_USUAL = "the wrist if all have one"
_MOST_SKELETONS = 6


def show(review: Review) -> None:
    st.markdown(
        "A row for each clip: the timing, speed and smoothness of one point, and the range of each joint angle."
    )
    if not review.listed:
        raise ValueError("No recording is ready to be measured. Look at them under Check.")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        chosen = select("Point to follow", [_USUAL, *BODY_POINTS, *_own_points(review)], "point", width=260)
    point = None if chosen == _USUAL else chosen
    wanted = fingerprint(review), point
    if st.session_state.get("measured", [None])[0] != wanted:
        with working("Measuring"):
            st.session_state["measured"] = wanted, *project_measures(review, point)
    _, rows, notes = st.session_state["measured"]
    dictionary = measure_dictionary(rows)
    with row:
        download("The table", rows, f"{review.project.name}-measures.csv")
        download("Its units and meanings", dictionary, f"{review.project.name}-dictionary.csv")
    table(rows, 10)
    if "point" in rows.columns:
        st.caption(plain(f"The point followed: {listed(rows['point'].drop_nulls().unique(maintain_order=True))}."))
    warn(*notes)
    with st.expander("What the columns mean"):
        table(dictionary.select("column", "unit", "meaning"))
    if "point" in rows.columns and set(rows["point"]) == {"pelvis"}:
        point = "pelvis"
    saved = Saved.of(review)
    name = saved.name if saved else review.project.name
    if saved and saved.is_current(review, name):
        link("Measures", "Compare groups or conditions", dataset=name, point=[point] if point else [])
    else:
        st.caption("Once the dataset is saved, the page Measures compares its groups or conditions.")
    python(f'table = analysis.measures(load_dataset({name!r}, split="train"), {point!r})  # once it is saved')


def _own_points(review: Review) -> list[str]:
    """Those of one recording for each size of skeleton, since reading every file would take long."""
    by_size = {each.findings.points: each.recording for each in review.having(READY) if each.findings.dims > 1}
    recordings = list(by_size.values())[:_MOST_SKELETONS]
    return [point for recording in recordings for point in review.project.clip(recording).joints]
