"""What will go into the dataset; saving it; and training a model on it."""

from functools import partial

import polars as pl
import streamlit as st

from kinehub import plots
from kinehub.analysis.projects.review import HELD, LEFT_OUT, READY, WAITING, Review
from kinehub.analysis.projects.saving import Saved, earlier_recordings, save
from kinehub.analysis.projects.training import ARCHITECTURES, train, usual_architecture
from kinehub.app.address import choose
from kinehub.app.cures import on_screen
from kinehub.app.messages import plain, plainly, working
from kinehub.app.navigation import link
from kinehub.app.views.your_data.editing import action, open_under_check
from kinehub.app.widgets import chart, download, heading, metrics, python, table
from kinehub.cards.text import counted
from kinehub.core.errors import listed

_ABOUT = "`transfer` learns from one example of each label, and takes any skeleton or a video. `quick` needs more "
_ABOUT += "examples and the same points as it learned from, but it also reads hands, feet and single points."


def show(review: Review) -> None:
    _contents(review)
    saved, project = Saved.of(review), review.project
    outcomes = st.session_state.setdefault(f"outcomes {project.name}", {})
    heading("Dataset")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = saved.name if saved else project.name
        name = st.text_input("Name of the dataset", usual, key=f"dataset of {project.name}", width=260).strip()
        is_asked = st.button("Save the dataset", type="primary", disabled=not review.listed)
        download("Manifest", review.manifest(), "manifest.csv")
    is_alone = False
    with st.container(), plainly():
        is_alone = _earlier(review, name)
        if is_asked:
            with working("Saving"):
                outcomes["summary"] = save(review, name, is_alone)
            st.rerun()
    with st.container():
        _state(review, saved, name, outcomes)
    heading("Model")
    architecture, model = _train(review, name, is_alone, outcomes)
    python(
        f'import_recordings("recordings", {name!r}, manifest="manifest.csv", add=True)',
        f'clips = Clips(load_dataset({name!r}, split="train"))',
        f"zoo.save(zoo.create({architecture!r}).fit(clips[clips.labels != None]), {model!r})",
    )


def _contents(review: Review) -> None:
    counts: dict[str, list] = {"Recordings": review.having(READY), "Clips": review.listed}
    counts |= {"Subjects": review.values("subject"), "Labels": review.values("label")}
    metrics({name: str(len(found)) for name, found in counts.items()})
    with st.container():
        for column, cure in (("label", "Files or Teach"), ("subject", "Files")):
            lacking = sum(column not in each.columns for each in review.listed)
            if lacking:
                st.caption(f"{counted(lacking, 'clip')} will be saved without a {column}. Give {column}s under {cure}.")
        out = review.having(HELD, WAITING) + review.having(LEFT_OUT)
        if out:
            st.warning(f"{counted(len(out), 'file')} will not go in:")
            table(pl.DataFrame({"file": [each.file for each in out], "why": [each.reason for each in out]}), 5)
        if review.having(HELD):
            action("Mend them under Check", "", partial(open_under_check, review.having(HELD)[0].file))


def _earlier(review: Review, name: str) -> bool:
    """Tells what becomes of the dataset's present recordings. Returns whether those from elsewhere are to go."""
    others, dropped = earlier_recordings(review, name)
    if dropped:
        gone = f"{counted(len(dropped), 'recording')} that this project saved before: {listed(dropped, 5)}"
        st.warning(plain(f"The new version will lack {gone}. Earlier versions keep them."))
    if not others:
        return False
    held = f"{name} also holds {counted(len(others), 'recording')} from elsewhere: {listed(others, 4)}."
    st.caption(plain(f"{held} They stay, but one whose file is in this project is saved as it is here."))
    return st.checkbox("Drop these from the new version", key=f"drop {name} {len(others)}")


def _state(review: Review, saved: Saved | None, name: str, outcomes: dict) -> None:
    if saved and saved.is_current(review, name):
        st.success(plain(f"{name}@{saved.revision} holds the project as it is now."))
        summary = outcomes.get("summary")
        if summary and summary.revision == saved.revision:
            st.code(on_screen(summary), None, wrap_lines=True)
        link("Datasets", "Browse it", dataset=name)
    elif saved and saved.name == name:
        st.info(plain(f"The project or the dataset has changed since {name}@{saved.revision} was saved."))


def _train(review: Review, dataset: str, is_alone: bool, outcomes: dict) -> tuple[str, str]:
    project = review.project
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = ARCHITECTURES.index(usual_architecture(review))
        architecture = st.selectbox("Kind", ARCHITECTURES, index, help=_ABOUT, width=140)
        name = st.text_input("Name of the model", f"{architecture}.{dataset}", width=260).strip()
        is_asked = st.button("Save and train", type="primary", disabled=not review.listed)
    with st.container(), plainly():
        if is_asked:
            outcomes.pop("model", None)
            with working("Training on all labelled clips, then testing"):
                outcomes["model"] = train(review, dataset, architecture, name, is_alone)
            st.rerun()
        if "model" in outcomes:
            sentences, result = outcomes["model"]
            st.success(plain(" ".join(sentences)))
            if result:
                chart(plots.confusion(result), "confusion")
        if project.model:
            action(plain(f"Try {project.model} on a recording"), "", lambda: choose("view", "Classify"))
    return architecture, name
