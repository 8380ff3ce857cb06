"""The Perception page's view of a study's results."""

from pathlib import Path
from typing import Any

import streamlit as st

from kinehub import perception
from kinehub.analysis.projects.uploads import temporary_files
from kinehub.app import choices
from kinehub.app.cures import on_screen
from kinehub.app.messages import plain
from kinehub.app.widgets import arguments, chart, download, heading, python, table
from kinehub.perception.answer_tables import COLUMNS
from kinehub.reports.study import study_figures

_FOLDER, _FILES = "a study's folder", "CSV files"


def show_answers(*_: object) -> None:
    """Settings belong to one folder or one upload, so that none is left over to change the next one's result."""
    left, right = st.columns([1, 3])
    with left:
        origin = choices.select("Answers from", [_FOLDER, _FILES], "answers")
    if origin == _FOLDER:
        with right:
            folder = choices.text("The folder of a study on this machine", "folder").strip("\"'")
        if not folder:
            st.info("Name the folder of a study that has been run, or choose the CSV files of other software.")
            return python('result = perception.analyze("study")')
        settings = _settings(folder, has_columns=False)
        return _show(perception.analyze(folder, **settings), folder, settings)
    uploads = right.file_uploader("Answers, with a row for each", ["csv", "tsv"], True)
    if not uploads:
        st.caption("A file needs the column `participant`, and `correct` or else `target_side` and `response`.")
        return python('result = perception.analyze("answers.csv")')
    key = " ".join(upload.file_id for upload in uploads)
    settings = _settings(key, has_columns=True)
    with temporary_files((upload.name, upload.getvalue()) for upload in uploads) as paths:
        result = _analyze(paths, settings, key)
    return _show(result, [path.name for path in paths], settings)


def _settings(key: str, has_columns: bool) -> dict[str, Any]:
    with st.expander("Columns and trials"):
        about = "Those who had fewer count as unfinished."
        hint, box = "As most people had", f"trials {key}"
        trials = st.number_input("Trials of a whole session", 1, None, None, help=about, placeholder=hint, key=box)
        with st.container(horizontal=True):
            headings = {
                role: st.text_input(f"Heading of {role}", width=220, key=f"{role} {key}").strip()
                for role in COLUMNS
                if has_columns
            }
    settings = {"trials": trials, "columns": {role: name for role, name in headings.items() if name}}
    return {name: value for name, value in settings.items() if value}


def _analyze(paths: list[Path], settings: dict[str, Any], key: str) -> Any:
    """The study that was shown is asked for only if the files hold no key of their own. It joins the `settings`."""
    try:
        return perception.analyze(paths, **settings)
    except ValueError as error:
        if "--study" not in str(error):
            raise
        settings["study"] = st.text_input("The folder of the study that was shown", key=f"study {key}").strip(" \"'")
        if not settings["study"]:
            raise
    return perception.analyze(paths, **settings)


def _show(result: Any, source: str | list[str], settings: dict[str, Any]) -> None:
    st.markdown(plain(on_screen("\n".join(result.describe()))))
    for index, (column, figure) in enumerate(zip(st.columns(2), study_figures(result), strict=False)):
        with column:
            chart(figure, f"result {index}")
    tables = {"Participants": result.by_participant, "Pairs": result.by_pair, "Unfinished": result.unfinished}
    tables |= {"Levels": result.by_level} if hasattr(result, "by_level") else {}
    for title, rows in tables.items():
        if len(rows):
            heading(title)
            table(rows, 8)
            download(title, rows, f"{title.lower()}.csv")
    python(f"result = perception.analyze({source!r}{arguments(settings)})", "lines = result.describe()")
