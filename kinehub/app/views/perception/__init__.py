"""Stimuli to preview, a study to download, and its results."""

from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from kinehub import perception
from kinehub.app import choices
from kinehub.app.messages import plain, plainly, warned, working
from kinehub.app.views.perception.answers import show_answers
from kinehub.app.views.perception.designing import Plan, pick_plan
from kinehub.app.widgets import heading, introduce, python
from kinehub.perception.design import MOST_PAIRS
from kinehub.perception.stimuli.displays import make_stimuli
from kinehub.perception.stimuli.sources import open_source

_TERMS = {
    "Target": "The label that the question asks for. Choosing its video is the correct answer.",
    "Continuum": "Steps that blend the other label into the target. Participants see one video at a time and name it. "
    "Their threshold is the step at which both answers are equally likely.",
    "Duration": "With *equal*, all videos last as long, so that only the shape of the movement can tell them apart.",
    "Point lights": "A body as a dot at each joint, seen from an azimuth (around it) and an elevation (above it).",
    "Body": "A speed profile has no body. It can lend its timing to one, which keeps its own path.",
    "Controls": "Changes that keep each dot's motion but hide the body, such as turning it upside down.",
    "Primitives": "Rebuilds each clip from so many learned curves (temporal movement primitives), which simplifies it.",
    "Power": "The chance that a study of that many people finds an accuracy above 50 %, if there is one.",
}


def show() -> None:
    introduce("Test whether people can see the difference between two kinds of movement.", _TERMS)
    with st.sidebar:
        plan = pick_plan()
    choices.views({"Preview": _preview, "Make a study": _study, "Results": show_answers}, plan)


@lru_cache(16)
def _videos(plan: Plan) -> dict[str, bytes]:
    """One pair, or the ends and the middle of a continuum, by their captions."""
    body = open_source(plan.body) if plan.body else None
    made = make_stimuli(open_source(plan.source), plan.design, body)
    if made.levels is None:
        rows = dict(zip(made.design.labels, (2, 3), strict=True))
    else:
        steps = (1, (len(made.levels) + 1) // 2, len(made.levels) - 1)
        rows = {f"{made.design.labels[0]}: {made.levels[row]:g}": row for row in steps}
    return {caption: perception.video_bytes(made.displays[row]) for caption, row in rows.items()}


def _preview(plan: Plan) -> None:
    small = replace(plan, design=replace(plan.design, pairs=1, repeats=1))
    with working("Drawing the stimuli"):
        videos = _videos(small)
    for column, (caption, video) in zip(st.columns(len(videos)), videos.items(), strict=True):
        column.markdown(f"**{plain(caption)}**" + " (synthetic)" * plan.is_synthetic)
        column.video(video, loop=True, autoplay=True, muted=True, width=420)
    python(small.code("preview"))


def _study(plan: Plan) -> None:
    is_continuum = bool(plan.design.continuum or plan.design.level_column)
    if is_continuum:
        st.markdown("Each trial shows one step of the continuum, and the participant picks one of the two labels.")
    else:
        st.markdown("Each pair shows one clip of each label, and the participant picks the target.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if is_continuum:
            size = {"repeats": choices.number("Videos of each step", 1, 100, min(10, plan.most), "repeats", width=160)}
        else:
            size = {"pairs": choices.number("Pairs", 1, MOST_PAIRS, min(15, plan.most), "pairs", width=160)}
        question = choices.text("Question", "question", placeholder="Leave it empty for the usual one")
        is_asked = st.button("Make the study", type="primary")
    plan = replace(plan, design=replace(plan.design, question=question, **size))
    if is_asked:
        name = f"study-{datetime.now():%Y-%m-%d-%H%M%S}"  # so that it never unpacks over an earlier one
        with plainly(), warned(), working("Making the study"), TemporaryDirectory() as folder:
            study = perception.make_study(Path(folder, name), plan.source, plan.design, body=plan.body)
            st.session_state["study"] = plan, name, study.describe(), study.archive()
    made_for, name, lines, archive = st.session_state.get("study", (None, "", [], b""))
    if made_for == plan:
        st.success(plain("\n".join(lines)))
        st.download_button("Download the study", archive, f"{name}.zip", on_click="ignore", icon=":material/download:")
        st.caption(f"Unpack it, edit its `consent.txt`, and run `kinehub study run {name}`.")
    python(plan.code("study"), "" if is_continuum else _participants())


def _participants() -> str:
    heading("How many participants?")
    with st.container(horizontal=True, gap="large"):
        accuracy = choices.slider("Expected accuracy", 0.52, 0.95, 0.65, "accuracy")
        spread = choices.slider("Its standard deviation between people", 0.05, 0.4, 0.2, "spread")
        st.metric("For 80 % power", perception.sample_size(perception.effect_size(accuracy, spread)))
    return f"people = perception.sample_size(perception.effect_size({accuracy}, {spread}))"
