"""A project: from recordings to a dataset, a model and a table of measures."""

from functools import partial

import streamlit as st

from kinehub.analysis.projects.project import Project, project_names
from kinehub.analysis.projects.review import HELD, LEFT_OUT, READY, WAITING, Review
from kinehub.app.address import address, choose
from kinehub.app.choices import select, views
from kinehub.app.messages import plain, working
from kinehub.app.views.your_data import check, classify, cut, files, measures, save, teach
from kinehub.app.views.your_data.editing import action, attempt, notices
from kinehub.app.views.your_data.video import await_videos
from kinehub.app.widgets import introduce, python
from kinehub.cards.text import counted
from kinehub.loaders.pose.estimate import VIDEO_SUFFIXES
from kinehub.loaders.recordings import READERS

_VIEWS = {
    "Files": files.show,
    "Check": check.show,
    "Cut": cut.show,
    "Teach": teach.show,
    "Save and train": save.show,
    "Measures": measures.show,
    "Classify": classify.show,
}
_TERMS = {
    "Project": "Your files and all that you say about them. It stays in the store, and every edit is kept at once.",
    "Recording": "One file. Its unit, vertical, rate and way of cutting are its own.",
    "Piece": "A stretch of a recording, such as one repetition. A recording that is not cut is one piece.",
    "Clip": "A piece as a row of the dataset, with its label and subject.",
    "Label, subject": "What movement it is, and who made it. Models are tested on subjects that they did not see.",
    "Pattern": "How paths tell labels and subjects: `{subject}/{label}{trial}` reads `s4/DJ1.trc`.",
    "Proposal": "The label that a model gives a piece, after learning from the pieces that you have labelled.",
}


def show() -> None:
    introduce(
        "Gather your recordings in a project, and make a dataset, a model and a table of measures of them.", _TERMS
    )
    notices()
    names = project_names()
    if not names:
        st.markdown("Begin by naming a project. You can add to it on any later day.")
        _new_project("my-lab")
        return _formats()
    project = _pick_project(names)
    with st.container(), working("Reading the new recordings"):
        review = Review.of(project)
    with st.sidebar:
        _steps(project)
    if not review.checked:
        st.markdown(f"**{plain(project.name)}** is empty. Add files, or a whole folder with the folders in it.")
        with st.container(horizontal=True):
            _uploaders(project)
        return _formats()
    with st.sidebar:
        _uploaders(project)
    st.caption(_tally(review))
    with st.container():
        await_videos(review)
    return views(_VIEWS, review)


def _pick_project(names: list[str]) -> Project:
    with st.sidebar:
        name = select("Project", sorted(names), "project", names[0])
        here = address()
        here.shown["project"] = here.holder("project")["project"] = [name]  # another window may work on another
        with st.popover("New project", icon=":material/add:", width="stretch"):
            _new_project("")
    return Project.named(name)


def _new_project(usual: str) -> None:
    def create() -> None:
        choose("project", Project.named(st.session_state[f"new project {usual}"]).name)

    with st.form(f"project form {usual}", clear_on_submit=True, border=False, width=320):
        st.text_input("Name of the project", usual, key=f"new project {usual}")
        st.form_submit_button("Create", type="primary", on_click=attempt, args=[create])


def _steps(project: Project) -> None:
    back, forth = project.journal.steps()
    with st.container(horizontal=True, gap="small"):
        for label, edit, step in (("Undo", back, project.journal.undo), ("Redo", forth, project.journal.redo)):
            edit_it = partial(step, edit) if edit else str
            options = {"icon": f":material/{label.lower()}:", "disabled": edit is None, "width": "stretch"}
            action(label, (project.name, edit), edit_it, **options)
    st.caption(plain(f"Last edit: {back.description}") if back else "Every edit is kept at once.")


def _uploaders(project: Project) -> None:
    """Files move into the project, and their uploader starts afresh."""
    state = st.session_state

    def take(label: str, key: str) -> None:
        attempt(project.add, [(upload.name, upload.getvalue()) for upload in state[key]])
        state[label] = state.get(label, 0) + 1

    for label, is_folder in (("Add files", False), ("Add a folder", True)):
        key = f"{label} {project.name} {state.get(label, 0)}"
        st.file_uploader(label, None, "directory" if is_folder else True, key, on_change=take, args=(label, key))


def _formats() -> None:
    st.caption(f"Motion capture and poses: {' '.join(READERS)}. Video: {' '.join(VIDEO_SUFFIXES)}.")
    python('summary = import_recordings("recordings", "my-lab", pattern="{subject}_{label}", add=True)')


def _tally(review: Review) -> str:
    held, waiting, others = (len(review.having(state)) for state in (HELD, WAITING, LEFT_OUT))
    parts = [
        f"{len(review.having(READY))} of {counted(len(review.checked), 'file')} ready",
        held and f":orange[**{held} to look at under Check**]",
        waiting and f"{counted(waiting, 'video')} waiting",
        others and f"{others} without points",
        counted(len(review.listed), "clip"),
        counted(len(review.values("subject")), "subject"),
        counted(len(review.values("label")), "label"),
    ]
    return " · ".join(part for part in parts if part)
