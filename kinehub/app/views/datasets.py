"""The catalogue, and the clips of one dataset."""

import polars as pl
import streamlit as st

from kinehub import analysis, plots, transforms
from kinehub.analysis.library.inventory import dataset_table
from kinehub.app import choices
from kinehub.app.address import choose
from kinehub.app.choices import nth, views
from kinehub.app.messages import plain, working
from kinehub.app.picking import Selection, offer_fetch, pick_clip, pick_dataset
from kinehub.app.widgets import caption_of, card, chart, heading, play, python, table
from kinehub.core.clip import SIGNALS, Clip
from kinehub.hub.store import DATASETS, name_and_revision
from kinehub.loaders.load import dataset_manifest

_MOST_PROFILES, _MOST_ENVELOPES = 500, 12


def show() -> None:
    name, dataset = pick_dataset()
    if dataset is None:
        return offer_fetch(name, with_card=True)
    shown = {"Clip": _clip, "Side by side": _pair, "Speed profiles": _profiles, "Card": _card, "Catalogue": _catalogue}
    return views(shown, pick_clip(dataset))


def _details(clip: Clip) -> str:
    details = [f"subject {clip.subject}" if clip.subject else "", f"{len(clip.values):,} frames at {clip.fps:.4g} fps"]
    events = ", ".join(f"{event.label} at {event.start / clip.fps:.1f} s" for event in clip.events[:12])
    return plain(" · ".join(filter(None, [*details, f"unit {clip.unit or 'not stated'}", events])))


def _clip(chosen: Selection) -> None:
    clip, (left, right) = chosen.clip, st.columns([1, 1], gap="medium")
    is_first, st.session_state["begun"] = "begun" not in st.session_state, True
    with left:
        play([clip], [caption_of(clip)], 500, rerun=is_first)
        st.caption(_details(clip))
    if is_first:  # the browser shows nothing while it loads Plotly, so the clip goes ahead
        return
    with right:
        if clip.is_profile:
            signal = choices.select("Signal", SIGNALS, "signal")
            chart(plots.profiles(clip, signal), "profile")
            code = f"figure = plots.profiles(clip, {signal!r})"
        else:
            hint = "Those that move most"
            joints = choices.several("Joints", clip.joints, "joints", max_selections=8, placeholder=hint)
            chart(plots.coordinates(clip, joints), "traces")
            code = f"animation = plots.skeleton(clip)\nfigure = plots.coordinates(clip{f', {joints}' * bool(joints)})"
    python(chosen.code, code)


def _pair(chosen: Selection) -> None:
    with st.container(width=240):
        row = chosen.matches["row"][nth("Second clip", len(chosen.matches), "second-clip", 2)]
    pair = [chosen.clip, chosen.clips[row]]
    play(pair, list(map(caption_of, pair)))
    for column, clip in zip(st.columns(2), pair, strict=True):
        column.caption(_details(clip), text_alignment="center")
    if chosen.clips.is_profile:
        chart(plots.profiles(pair), "profiles")
    call = "figure = plots.profiles" if chosen.clips.is_profile else "animation = plots.skeleton"
    python(chosen.code, f"{call}([clip, clips[{row}]])")


def _profiles(chosen: Selection) -> None:
    rows, code = chosen.some(_MOST_PROFILES)
    some, clip = chosen.clips[list(rows)], chosen.clip
    if not some.is_profile:
        points = list(dict.fromkeys(["wrist", *clip.joints]))
        about = "'wrist' is the one that moves more in each clip."
        point = choices.select("Point", points, "point", help=about, width=240)
        with working("Measuring speeds"):
            some, one = (transforms.Profile(point).transform(transforms.FillGaps().transform(c)) for c in (some, clip))
        clip = one[0]
        code += f"\nprofile, fill = transforms.Profile({point!r}), transforms.FillGaps()"
        code += "\nsome, clip = (profile.transform(fill.transform(each)) for each in (some, clip))"
    if None in some.labels:
        some = some.with_columns(label=[label or "no label" for label in some.labels])
        code += '\nsome = some.with_columns(label=[label or "no label" for label in some.labels])'
    left, right = st.columns([1, 2], gap="medium")
    with left:
        chart(plots.profiles(clip, title=f"Clip {clip.id}"), "profile")
    with right:
        envelopes = analysis.envelopes(some)
        labels = envelopes["label"].unique(maintain_order=True)
        envelopes = envelopes.filter(pl.col("label").is_in(labels.head(_MOST_ENVELOPES).to_list()))
        chart(plots.class_envelopes(envelopes, some.unit, f"By class, over {len(some)} clips"), "envelopes")
        if len(labels) > _MOST_ENVELOPES:
            st.caption(f"The first {_MOST_ENVELOPES} of {len(labels)} classes. Choose others in the sidebar.")
    python(
        chosen.code,
        code,
        "figure = plots.profiles(clip)",
        "envelopes = plots.class_envelopes(analysis.envelopes(some), some.unit)",
    )


def _card(chosen: Selection) -> None:
    card(dataset_manifest(chosen.dataset).card())
    if versions := DATASETS.versions(name_and_revision(chosen.dataset)[0]):
        heading("Versions")
        table(pl.DataFrame(versions[::-1]))
    python(f"data = load_dataset({chosen.dataset!r})")


def _catalogue(_: Selection) -> None:
    rows = dataset_table()

    def open_chosen() -> None:
        for row, _ in st.session_state["catalogue"].selection.cells:
            choose("dataset", rows["dataset"][row])
            choose("view", "Clip")

    st.caption("Click a dataset to open it, or to read its card and fetch it.")
    table(rows, len(rows), key="catalogue", on_select=open_chosen, selection_mode="single-cell")
    python("catalogue = analysis.dataset_table()")
