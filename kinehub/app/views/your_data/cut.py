"""One recording's pieces."""

from dataclasses import replace
from functools import partial

import polars as pl
import streamlit as st

from kinehub import plots
from kinehub.analysis.projects import corrections
from kinehub.analysis.projects.recording import Piece
from kinehub.analysis.projects.review import Checked, Review
from kinehub.app.address import choose
from kinehub.app.messages import warn
from kinehub.app.views.your_data.check import reading_code
from kinehub.app.views.your_data.editing import action, field, owner_of, pick_recording
from kinehub.app.widgets import chart, play, python, table
from kinehub.transforms.segment import METHODS

_MEANINGS = {
    "activity": "into actions between rests",
    "repetitions": "into repetitions",
    "reaches": "into reaches of one point",
    "speed-minima": "where the limbs are slowest",
    "strides": "into strides",
    "events": "at the file's own events",
}
WAYS = {"": "not at all"} | {method: _MEANINGS.get(method, method) for method in METHODS}


def show(review: Review) -> None:
    top = st.container(horizontal=True)
    with top:
        checked = pick_recording(review)
    if not checked.is_read:
        warn(checked.reason)
        action("Open under Check", checked.file, lambda: choose("view", "Check"))
        return
    project, recording, owner = review.project, checked.recording, owner_of(review, checked)
    clip, index = project.clip(recording), None
    with top:
        _way(review, checked, clip.joints)
    left, right = st.columns([2, 3], gap="medium")
    with right:
        if checked.pieces:
            index = _pick_piece(f"{owner} {recording.way}", len(checked.pieces))
            _correct(review, checked, index)
        else:
            cause = checked.findings.cutting_fault or "This recording has no piece, so it will not be saved."
            warn(f"{cause} Choose another way to cut or another point, or add a piece.")
            action("Add a piece", owner, partial(corrections.add, project, checked))
    if not clip.only_channels:
        with left:
            if index is None:
                play([clip], [checked.file], 300)
            else:
                play_piece(review, checked, checked.pieces[index], f"piece {index + 1}", 300)
        chart(plots.segments(clip, [piece[:2] for piece in checked.pieces], index), "pieces", 240, timed=True)
    if len(checked.pieces) > 1:
        label = recording.columns().get("label")
        rows = [
            (number, piece.start / clip.fps, (piece.end - 1) / clip.fps, piece.label or label or piece.proposal or None)
            for number, piece in enumerate(checked.pieces, 1)
        ]
        table(pl.DataFrame(rows, {"piece": int, "from (s)": float, "to (s)": float, "label": str}, orient="row"), 8)
    segment = f"transforms.Segment({recording.cutting!r}, {recording.point or None!r})"
    python(reading_code(review, checked), recording.cutting and f"pieces = {segment}.transform(clip)  # uncorrected")


def play_piece(review: Review, checked: Checked, piece: Piece, name: str, height: int) -> None:
    clip = review.project.clip(checked.recording)
    play([replace(clip, values=clip.values[piece.start : piece.end])], [name], height, start=piece.start / clip.fps)


def _way(review: Review, checked: Checked, joints: tuple[str, ...]) -> None:
    recording, owner = checked.recording, owner_of(review, checked)
    cut_by = partial(review.project.cut_by, [checked.file])
    options = {"options": list(WAYS), "format_func": WAYS.get, "width": 240}
    field(st.selectbox, "Cut", owner, recording.cutting, cut_by, **options)
    if recording.cutting not in ("", "strides", "events"):
        points = list(dict.fromkeys(["", recording.point, *joints]))
        options = {"options": points, "format_func": lambda name: name or "the whole body", "width": 180}
        field(st.selectbox, "Watch", owner, recording.point, partial(cut_by, recording.cutting), **options)


def _pick_piece(owner: str, count: int) -> int:
    chosen = st.session_state.setdefault("pieces", {})
    number = min(chosen.get(owner, 1), count)
    limits = {"min_value": 1, "max_value": count, "width": 160}
    field(st.number_input, f"Piece (1 to {count})", owner, number, partial(chosen.__setitem__, owner), **limits)
    return number - 1


def _correct(review: Review, checked: Checked, index: int) -> None:
    project, piece, found = review.project, checked.pieces[index], checked.findings
    place = f"{owner_of(review, checked)} {checked.recording.way} {index}"
    owner = f"{place} {piece.start} {piece.end}"
    shared = checked.recording.columns().get("label", "")
    label = piece.label or ("" if checked.is_cut else shared)
    edit = partial(corrections.label, project, checked, piece)
    field(st.text_input, "Label of the piece", owner, label, edit, placeholder=shared or piece.proposal)
    field(
        st.slider,
        f"Frames, at {found.fps:.4g} a second",
        f"{place} {found.frames}",
        (piece.start, piece.end),
        lambda span: corrections.move(project, checked, piece, *span),
        min_value=0,
        max_value=found.frames,
    )
    with st.container(horizontal=True):
        is_last, is_full = index + 1 == len(checked.pieces), not corrections.longest_gap(checked)
        action("Split in two", owner, partial(corrections.split, project, checked, piece))
        action("Join with the next", owner, partial(corrections.join, project, checked, piece), disabled=is_last)
        action("Delete", owner, partial(corrections.delete, project, checked, piece))
        action(
            "Add a piece", (owner, len(checked.pieces)), partial(corrections.add, project, checked), disabled=is_full
        )
