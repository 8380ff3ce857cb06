"""Which angle of a repetition departs from reference repetitions."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import streamlit as st

from kinehub import analysis, plots
from kinehub.analysis.clip_columns import clip_columns, grouping_columns
from kinehub.analysis.library.inventory import dataset_table, pinned
from kinehub.analysis.measuring.table import pieces
from kinehub.app import choices
from kinehub.app.correcting import CORRECTIONS
from kinehub.app.messages import plain, warned, working
from kinehub.app.picking import ALL, Selection, clips_of, loading, pick
from kinehub.app.widgets import arguments, caption_of, chart, download, introduce, play, python, table
from kinehub.core.clips import Clips
from kinehub.hub.store import name_and_revision

_ANY, _MOST_JUDGED = "every clip", 500
_TERMS = {
    "Reference": "Repetitions as they should be, best five or more. A clip that is among them is judged by the others.",
    "Alike in": "The columns in which a clip and its references must agree, such as the exercise.",
    "In step": "Repetitions are first aligned in time, so that going slower or pausing is no deviation.",
    "Score": "How far all the angles depart, in standard deviations of the references.",
    "Deviates": "The score is higher than the references' are among themselves.",
}


@dataclass(frozen=True)
class _Reference:
    clips: Clips
    settings: dict[str, Any]
    code: str


def show() -> None:
    introduce("See which joint angle of a repetition departs from reference repetitions, when and how far.", _TERMS)
    chosen = pick()
    if chosen and chosen.clips.is_profile:
        st.info("This page needs joint angles, and this dataset holds speed profiles. Choose another in the sidebar.")
    elif chosen and not (chosen.clips.up or chosen.clips.only_channels):
        st.info(f"Angles need the vertical, which this dataset does not state. Give it under “{CORRECTIONS}”.")
    elif chosen:
        choices.views({"One repetition": _one, "All repetitions": _all}, chosen, _reference(chosen))


def _reference(chosen: Selection) -> _Reference:
    own = name_and_revision(chosen.dataset)[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.select("References from", dataset_table().drop_nulls("clips")["dataset"], "reference", own)
        dataset = chosen.dataset if name == own else pinned(name)
        clips, code = clips_of(dataset, ALL), loading(dataset, ALL, "reference")
        column = choices.select("Chosen by", [_ANY, *grouping_columns(clips)], "column", "correct")
        if column != _ANY:
            values = clip_columns(clips)[column]
            value = choices.select("With the value", values.drop_nulls().unique().sort(), "value", True)
            clips = clips[(values == value).fill_null(False).to_numpy()]
            code += f"\nreference = reference[reference.column({column!r}) == {value!r}]"
        columns, hint = ["subject", *grouping_columns(clips)], "The class, and the person if possible"
        usual = [name for name in columns if name in ("movement", "exercise") and "label" not in columns]
        settings: dict[str, Any] = {
            "by": choices.several("Alike in", columns, "alike", usual, placeholder=hint) or None
        }
        if not chosen.clips.only_channels and choices.toggle("Cut into repetitions", "cut"):
            settings["segment"] = "repetitions"
    return _Reference(clips, settings, code)


def _one(chosen: Selection, reference: _Reference) -> None:
    segment, by = reference.settings.get("segment"), reference.settings["by"]
    repetitions, references, code = pieces(chosen.clip, segment), reference.clips, ""
    index = choices.nth("Repetition", len(repetitions), "repetition", width=200) if segment else 0
    clip = repetitions[index]
    for column in by or ["label"]:  # which spares cutting the others, and gives a fitting one to play
        references = references[references.column(column) == Clips(clip).column(column)[0]] or references
    with working("Comparing"), warned():
        references = pieces(references, segment)
        found = analysis.deviations(clip, references, by=by).row(0, named=True)
        figure = plots.deviation(clip, references, by=by)
    (st.warning if found["deviates"] else st.success)(plain(found["description"]))
    others = references[references.ids != clip.id]
    if not (clip.only_channels or others.only_channels):
        beside = (others[others.subjects == clip.subject] or others)[0]
        play([clip, beside], [caption_of(clip), f"a reference: {beside.id}"], 360)
    chart(figure, "deviation", timed=clip.duration / 100)
    st.caption(f"The band is the mean ± 2 standard deviations of {found['references']} references.")
    if segment:
        code = f"cut = transforms.Segment({segment!r}).transform\nclip, reference = cut(clip)[{index}], cut(reference)"
    python(
        chosen.code,
        reference.code,
        code,
        f"found = analysis.deviations(clip, reference, by={by})",
        f"figure = plots.deviation(clip, reference, by={by})",
    )


def _all(chosen: Selection, reference: _Reference) -> None:
    some, code = chosen.some_clips(_MOST_JUDGED)
    with working("Comparing"), warned():
        rows = analysis.deviations(some, reference.clips, **reference.settings)
    st.markdown(f"{rows['deviates'].sum()} of {len(rows):,} repetitions deviate. The worst come first.")
    first = ("id", "subject", "label", "score", "deviates", "description")
    table(rows.sort("score", descending=True, nulls_last=True).select(*first, pl.exclude(first)))
    st.caption(f"From {len(some):,} of the {len(chosen.matches):,} clips that pass the sidebar's filters.")
    download("Deviations", rows, "deviations.csv")
    python(
        chosen.code,
        code,
        reference.code,
        f"found = analysis.deviations(some, reference{arguments(reference.settings)})",
    )
