"""The actions in unlabelled recordings, to be named and learned."""

from functools import lru_cache
from zlib import crc32

import polars as pl
import streamlit as st

from kinehub import analysis, plots
from kinehub.analysis.discovery.keeping import save_named, train_named
from kinehub.app import choices
from kinehub.app.fetching import offer_fetch
from kinehub.app.messages import plain, plainly, working
from kinehub.app.navigation import link
from kinehub.app.picking import Filtered, has_bodies, pick_dataset, pick_many
from kinehub.app.widgets import beside_player, chart, download, heading, introduce, preview, python
from kinehub.cards.text import counted
from kinehub.core.clip import Clip
from kinehub.reports.discovery import group_summary

_UNASKED = 1200  # seconds of recordings, up to which the groups are found without a click
_MOST_GROUPS = 40
_TERMS = {
    "Piece": "A stretch of a recording in which the action stays the same. No labels are used to find it.",
    "Group": "Pieces that look alike, across recordings and people. Its most typical ones are shown.",
    "Shortest action": "About how long the briefest action lasts, with its repetitions.",
    "Naming": "Groups with one name are joined, and those with none are left out of the dataset.",
}


def show() -> None:
    introduce("Cut unlabelled recordings where the action changes, then name the groups that are found.", _TERMS)
    name, dataset = pick_dataset()
    if dataset is None:
        offer_fetch(name, with_card=True)
    elif has_bodies(dataset):
        _discover(pick_many(dataset))


@lru_cache(4)
def _found(chosen: Filtered, groups: int | None, shortest: float) -> tuple[pl.DataFrame, dict[int, list[Clip]]]:
    pieces = analysis.discover(chosen.clips, groups, shortest=shortest)
    return pieces, analysis.typical_pieces(chosen.clips, pieces)


def _discover(chosen: Filtered) -> None:
    seconds, asked = chosen.matches["seconds"].sum(), st.session_state.setdefault("discovered", set())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        groups = choices.number("Groups", 1, _MOST_GROUPS, None, "groups", placeholder="Automatic", width=200)
        shortest = choices.number("Shortest action (s)", 0.5, 60.0, 3.0, "shortest", step=0.5, width=200)
        if seconds > _UNASKED and chosen not in asked:
            if not st.button(f"Find the groups in {seconds / 60:,.0f} minutes", type="primary"):
                return
            asked.add(chosen)
    with working("Finding the groups"):
        pieces, typical = _found(chosen, groups, shortest)
    names = _name(pieces, typical)
    saving = _keep(chosen, pieces, names)
    _timeline(chosen, pieces)
    python(chosen.code, f"pieces = analysis.discover(clips, {groups}, shortest={shortest})", saving)


def _name(pieces: pl.DataFrame, typical: dict[int, list[Clip]]) -> dict[int, str]:
    """The names belong to these very pieces, so that other settings, with other groups, start without any."""
    mark, names = f"{crc32(pieces.drop('typicality').write_csv().encode()):08x}", {}
    with st.container(horizontal=True):
        for group in group_summary(pieces).to_dicts():
            number = group["group"]
            with st.container(border=True, width=256, gap="xsmall"):
                preview(typical[number], f"group {number}", height=150)
                label = f"Group {number}: {counted(group['pieces'], 'piece')}, {group['seconds']:,.0f} s"
                names[number] = choices.text(label, f"group-{number}-{mark}", placeholder="Its name")
    return {number: name for number, name in names.items() if name}


def _keep(chosen: Filtered, pieces: pl.DataFrame, names: dict[int, str]) -> str:
    """Returns the code for it."""
    if not names:
        st.caption("Name one group or more to make a dataset and a model of them.")
        return ""
    manifest = analysis.name_groups(pieces, names)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choices.text("Name of the new dataset", "name", f"{chosen.name.replace('.', '-')}-named", width=260)
        is_saved, is_trained = st.button("Save it"), st.button("Save it and train a model", type="primary")
        download("Manifest", manifest, "manifest.csv")
    if is_saved or is_trained:
        with plainly(), working("Saving"):
            marked = analysis.with_events(chosen.clips, manifest)
            dataset = save_named(marked, name)
            st.success(plain(f"Saved {dataset}, with {counted(len(manifest), 'clip')}."))
            link("Datasets", "Browse it", dataset=name)
            if is_trained:
                st.success(plain(f"Saved the model {train_named(marked, dataset)}."))
    return (
        f"marked = analysis.with_events(clips, analysis.name_groups(pieces, {names}))\n"
        'named, model = transforms.Segment("events").transform(marked), zoo.create("transfer").fit(marked)'
    )


def _timeline(chosen: Filtered, pieces: pl.DataFrame) -> None:
    heading("Timelines")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        clip = chosen.clips[choices.nth("Recording", len(chosen.matches), "recording", width=200)]
        download("All pieces", pieces, "pieces.csv")
    with beside_player(clip):
        chart(plots.timeline(pieces.filter(id=clip.id)), "timeline", timed=True)
