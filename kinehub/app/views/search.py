"""The clips and spans that are most like an example."""

import polars as pl
import streamlit as st

from kinehub import analysis
from kinehub.analysis.library.inventory import dataset_table, find_clip, pinned
from kinehub.app import choices
from kinehub.app.messages import warned, working
from kinehub.app.picking import Selection, open_splits, pick_skeleton
from kinehub.app.widgets import caption_of, download, introduce, play, preview, python, table
from kinehub.core.clip import Clip
from kinehub.hub.store import name_and_revision
from kinehub.loaders.load import dataset_manifest
from kinehub.transforms.pieces import between_seconds

_PLAYED, _LONGEST_PLAYED = 6, 10  # matches, and the seconds of each
_TERMS = {
    "Example": "The clip that is chosen in the sidebar, or some seconds of it.",
    "Similarity": "1 for the same movement, and under about 0.6 for another. It is judged by the general encoder, so "
    "skeletons may differ, and either side of the body counts.",
    "Match": "A short clip is found whole. In a long recording, it is the stretch that is like the example.",
}


def show() -> None:
    introduce("Find a movement again: the clips, and the moments of long recordings, most like an example.", _TERMS)
    chosen = pick_skeleton()
    if not chosen:
        return
    left, right = st.columns([2, 3], gap="medium")
    with right:
        span, datasets = _span(chosen.clip), _datasets(chosen)
        top = choices.number("Matches", 1, 500, 20, "matches", width=160)
    with left:
        play([between_seconds(chosen.clip, *span)], [f"example: {caption_of(chosen.clip)}"], 380, start=span[0])
    with right, working("Searching. A dataset's first search takes longest"), warned():
        found = analysis.similar(chosen.clip, datasets, start=span[0], end=span[1], top=top)
    others = found.with_row_index("match", 1).filter(~_is_example(chosen, *span))
    with st.container(horizontal=True):
        for match in others.head(_PLAYED).to_dicts():
            _match(match)
    table(found.with_columns(pl.col("dataset").str.split("@").list.first()).with_row_index("match", 1), 10)
    download("Matches", found, "matches.csv")
    python(chosen.code, f"found = analysis.similar(clip, {datasets}, start={span[0]}, end={span[1]}, top={top})")


def _span(clip: Clip) -> tuple[float, float]:
    seconds = round(len(clip.values) / clip.fps, 2)
    with st.container(horizontal=True):
        start = choices.number("Example from (s)", 0.0, seconds, 0.0, f"from-{clip.id}", step=0.5)
        end = choices.number("To (s)", 0.0, seconds, seconds, f"to-{clip.id}", step=0.5)
    if (end - start) * clip.fps < 3:
        raise ValueError("The example must last three frames or more. Begin it earlier, or end it later.")
    return start, end


def _datasets(chosen: Selection) -> list[str]:
    own = name_and_revision(chosen.dataset)[0]
    at_hand = dataset_table().drop_nulls("clips")["dataset"]
    offered = [name for name in at_hand if "skeleton" in dataset_manifest(name).contents.kind]
    names = choices.several("Search in", offered, "in", [own], placeholder="All on this machine") or offered
    return [chosen.dataset if name == own else pinned(name) for name in names]


def _is_example(chosen: Selection, start: float, end: float) -> pl.Expr:
    overlaps = (pl.col("start") < end) & (pl.col("end") > start)
    return (pl.col("dataset") == chosen.dataset) & (pl.col("id") == chosen.clip.id) & overlaps


def _match(match: dict) -> None:
    splits = open_splits(match["dataset"])
    split, row = find_clip(splits, match["id"])
    piece = between_seconds(splits[split][row], match["start"], min(match["end"], match["start"] + _LONGEST_PLAYED))
    with st.container(border=True, width=160):
        caption = f"{match['match']}. {match['label'] or match['id']} ({match['similarity']:.2f})"
        preview([piece], f"match {match['match']}", [caption], 190)
