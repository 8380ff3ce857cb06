"""Teaching by example."""

from functools import partial

import polars as pl
import streamlit as st

from kinehub.analysis.projects import corrections
from kinehub.analysis.projects.review import Listed, Review
from kinehub.analysis.projects.teaching import Lesson, Proposal, is_accepted, learn, untaught
from kinehub.app.address import choose
from kinehub.app.messages import plain, working
from kinehub.app.views.your_data.cut import play_piece
from kinehub.app.views.your_data.editing import action, field
from kinehub.app.widgets import heading, python, table
from kinehub.cards.text import counted
from kinehub.core import errors
from kinehub.zoo.base.model import UNFAMILIAR

_MOST_BUTTONS = 24


def show(review: Review) -> None:
    st.markdown(
        "Label one piece of each movement, and the others get proposals. You are asked about the least certain first."
    )
    with st.container():
        lesson = _lesson(review)
    questions = lesson.questions(review)
    asked: list[tuple[Listed, Proposal | None]] = [*questions] or [(each, None) for each in untaught(review)]
    with st.container():
        if questions and is_accepted(*questions[0]):
            st.success("Every proposal is accepted. You can go on to train, or confirm some of them first.")
    if asked:
        _ask(review, *_pick(asked))
    elif lesson.examples:
        st.success("Every piece that shows a body has a label from you.")
    limbless = {each.checked.file for each in review.listed if not (each.checked.findings.has_limbs or each.label)}
    if limbless:
        files = errors.listed(sorted(limbless), 3)
        st.info(plain(f"Too few limbs are seen for proposals in {files}. Give labels under Files or Cut."))
    if questions:
        _proposals(review, lesson, questions)
    if len(review.values("label")) > 1:
        action("Go on to train", "", lambda: choose("view", "Save and train"), icon=":material/arrow_forward:")
    python('model = zoo.create("transfer").fit(labelled)', "proposals = analysis.label(model, others)")


def _lesson(review: Review) -> Lesson:
    lessons, name = st.session_state.setdefault("lessons", {}), review.project.name
    if name not in lessons or lessons[name].is_stale(review):
        with working("Learning from your examples"):
            lessons[name] = learn(review)
    return lessons[name]


def _pick(asked: list[tuple[Listed, Proposal | None]]) -> tuple[Listed, Proposal | None]:
    """The piece that was clicked in the table, or else the first that has not been put off."""
    state = st.session_state
    put_off = {key: place for place, key in enumerate(state.get("put off", ()), 1)}
    return min(asked, key=lambda pair: -1 if pair[0].key == state.get("asked") else put_off.get(pair[0].key, 0))


def _ask(review: Review, listed: Listed, proposal: Proposal | None) -> None:
    checked, piece, owner = listed.checked, listed.piece, (review.project.name, listed.key)
    answer = partial(corrections.label, review.project, checked, piece)
    left, right = st.columns(2, gap="medium")
    with left:
        play_piece(review, checked, piece, _name(listed), 320)
    with right:
        is_proposed = proposal is not None and proposal.is_familiar
        if proposal is None:
            heading("What is this movement?")
        elif is_proposed:
            heading(f"Is this {proposal.label}?")
        else:
            heading("This is unlike your examples. What is it?")
        labels = [label for label in review.values("label") if label != UNFAMILIAR]
        nearest = proposal.label if proposal else None
        with st.container(horizontal=True):
            for label in sorted(labels, key=lambda label: label != nearest)[:_MOST_BUTTONS]:
                is_likely = is_proposed and label == nearest
                words = plain(f"Yes, {label}" if is_likely else label)
                action(words, (owner, "label"), partial(answer, label), type="primary" if is_likely else "secondary")
        field(st.text_input, "A new label", owner, "", answer, placeholder="Type it, and press Enter")
        with st.container(horizontal=True):
            action("None of my movements", owner, partial(answer, UNFAMILIAR), type="tertiary")
            action("Ask me later", owner, partial(_put_off, listed), type="tertiary")


def _put_off(listed: Listed) -> None:
    state = st.session_state
    state["put off"], state["asked"] = [*state.get("put off", ()), listed.key], None


def _proposals(review: Review, lesson: Lesson, questions: list[tuple[Listed, Proposal]]) -> None:
    fitting = [(each, found.label) for each, found in questions if found.is_familiar and found.label != each.label]
    heading(f"Proposals from your {counted(len(lesson.examples), 'example')}")
    rows = [
        (_name(each), found.label if found.is_familiar else "unlike the examples", found.certainty, each.label or None)
        for each, found in questions
    ]
    keys = [each.key for each, _ in questions]
    key = f"proposals {hash(tuple(keys))}"

    def ask_about() -> None:
        st.session_state["asked"] = next((keys[row] for row in st.session_state[key].selection.rows), None)

    columns = {"piece": str, "proposal": str, "certainty": float, "accepted as": str}
    table(pl.DataFrame(rows, columns, orient="row"), 6, key=key, on_select=ask_about, selection_mode="single-row")
    with st.container(horizontal=True):
        accept = partial(corrections.accept_proposals, review.project, fitting)
        action(f"Accept {counted(len(fitting), 'proposal')}", key, accept, disabled=not fitting)
        if lesson.news(review):
            forget = partial(st.session_state["lessons"].pop, review.project.name, None)
            action(f"Learn from {counted(lesson.news(review), 'new answer')}", key, forget)
    st.caption("Tick a row to answer that piece next. Accepted proposals are marked as a model's in the dataset.")


def _name(listed: Listed) -> str:
    start = listed.piece.start / listed.checked.findings.fps
    return listed.checked.file + f", from {start:.1f} s" * listed.checked.is_cut
