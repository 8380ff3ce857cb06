"""All the files of a project, and edits to many at once."""

from collections.abc import Callable
from typing import Any

import polars as pl
import streamlit as st

from kinehub.analysis.projects.patterns import reading_by, suggested_patterns
from kinehub.analysis.projects.review import HELD, Review
from kinehub.analysis.projects.sheets import apply_sheet
from kinehub.app.choices import select, text
from kinehub.app.messages import plain, plainly
from kinehub.app.views.your_data.check import RATES, UNITS, UPS
from kinehub.app.views.your_data.cut import WAYS
from kinehub.app.views.your_data.editing import action, attempt, open_under_check
from kinehub.app.widgets import table
from kinehub.cards.text import counted

_FILTERS = {
    "All files": pl.lit(True),
    "Needing attention": pl.col("state") == HELD,
    "Without a label": pl.col("label").is_null(),
    "Without a subject": pl.col("subject").is_null(),
}
_PATTERN, _COLUMN, _CUTTING = "Labels and subjects, by a pattern", "Another column", "Way of cutting"
_SHEET = "Labels and subjects, from a table"
_READING = {"Unit": "unit", "Vertical": "up", "Frames per second": "fps"}
_CHANGES = (_PATTERN, _SHEET, "Label", "Subject", _COLUMN, _CUTTING, *_READING)


def show(review: Review) -> None:
    with st.container(horizontal=True):
        kind = select("Show", _FILTERS, "show", width=200)
        part = text("Name contains", "contains", width=260)
    is_named = pl.col("file").str.to_lowercase().str.contains(part.lower(), literal=True)
    rows = review.table().filter(_FILTERS[kind], is_named)
    files = rows["file"].to_list()
    if not files:
        st.caption("No file passes these filters.")
        return
    key = f"files {review.project.name} {hash(tuple(files))}"  # ticks are row numbers, so they go with these rows
    ticked = table(rows, 8, key=key, on_select="rerun", selection_mode="multi-row").selection.rows
    chosen = [files[row] for row in ticked] or files
    is_narrowed = bool(ticked) or len(files) < len(review.checked) or len(files) == 1
    which = counted(len(chosen), "ticked file") if ticked else f"the {counted(len(files), 'file')} shown"
    with st.container(border=True):
        st.markdown(f"**Change {which}**" + " (tick rows to choose some)" * (not ticked and len(files) > 1))
        _change(review, chosen, is_narrowed)
    with st.container(horizontal=True):
        action("Open under Check", chosen, lambda: open_under_check(chosen[0]), disabled=len(chosen) > 1)
        remove = review.project.remove
        action("Remove", chosen, lambda: remove(chosen), icon=":material/delete:", disabled=not is_narrowed)


def _change(review: Review, files: list[str], is_narrowed: bool) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        what = st.selectbox("What", _CHANGES, key="what", width=270)
    if what == _SHEET:
        _sheet(review)
        return
    if what in _READING and not is_narrowed:
        st.caption("This replaces what the files state, so first tick those that it is for.")
        return
    edit = _pattern(review, files, row) if what == _PATTERN else _edit(review, files, what, row)
    with row:
        action("Apply", files, edit, type="primary")


def _sheet(review: Review) -> None:
    state = st.session_state
    key = f"sheet {state.get('sheets', 0)}"

    def take() -> None:
        state["sheets"] = state.get("sheets", 0) + 1
        if state[key]:
            attempt(apply_sheet, review, (state[key].name, state[key].getvalue()))

    about = "A CSV file or workbook with the column file, and any of label, subject, start, end and your own"
    st.file_uploader(about, key=key, on_change=take)
    st.caption("It changes the files that it names, whichever are shown.")


def _pattern(review: Review, files: list[str], row: Any) -> Callable[[], object]:
    recordings = [review.checked[file].recording for file in files]
    in_use = [each.pattern for each in recordings if each.pattern]
    offered = list(dict.fromkeys([*in_use, *suggested_patterns(recordings)]))
    options = {"accept_new_options": True, "placeholder": "Type one, such as {subject}_{label}", "width": 300}
    pattern = row.selectbox("Pattern", offered, key="pattern", **options)
    if pattern:
        with plainly():
            st.caption(plain(f"{reading_by(pattern, recordings)} Choose another pattern, or type your own."))
    return lambda: review.project.name_by(files, st.session_state["pattern"] or "")


def _edit(review: Review, files: list[str], what: str, row: Any) -> Callable[[], object]:
    """The edit takes the values as they are at the click, since they may arrive with it."""
    project, state, key = review.project, st.session_state, f"new {what}"
    if what == _CUTTING:
        row.selectbox("Cut", list(WAYS), format_func=WAYS.get, key=key, width=300)
        return lambda: project.cut_by(files, state[key])
    if what == "Frames per second":
        row.number_input(what, *RATES, None, key=key, placeholder="as each file says", width=200)
    elif what in _READING:
        choices = UNITS if what == "Unit" else UPS
        row.selectbox(what, list(choices), format_func=choices.get, key=key, width=200)
    if what in _READING:
        return lambda: project.read_as(files, **{_READING[what]: state[key] or None})
    if what == _COLUMN:
        row.text_input("Name of the column", key="column", placeholder="such as group", width=150)
    row.text_input("Value" if what == _COLUMN else what, key=key, width=200)
    return lambda: project.state(files, state["column"] if what == _COLUMN else what, state[key])
