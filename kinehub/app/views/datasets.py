"""The clips of one dataset."""

from functools import partial

import polars as pl
import streamlit as st

from kinehub import analysis, plots, transforms
from kinehub.app import choices
from kinehub.app.choices import nth, views
from kinehub.app.messages import plain, working
from kinehub.app.picking import Selection, pick, points_of
from kinehub.app.widgets import beside_player, caption_of, card, chart, heading, introduce, play, python, table
from kinehub.core.clip import SIGNALS, Clip
from kinehub.hub.store import DATASETS, name_and_revision
from kinehub.loaders.load import dataset_manifest

_MOST_PROFILES, _MOST_ENVELOPES = 500, 12
_TERMS = {
    "Clip": "One recording, or a piece of one, with its class (what was done) and its subject (who did it).",
    "Split": "A part of the dataset. Models learn from *train*, and are scored on *test*.",
    "Speed profile": "The speed of one point over time. Its envelope is the mean and standard deviation of a class, "
    "with each clip's duration scaled to a phase from 0 to 1.",
    "Channel": "A signal recorded beside the points, such as a force or a muscle's EMG.",
    "Card": "Where the dataset comes from, its terms and its limits.",
}


def show() -> None:
    introduce("Play the clips of a dataset, and look at what was recorded in each.", _TERMS)
    if chosen := pick():
        shown = {"Clip": _clip, "Side by side": _pair, "Speed profiles": _profiles}
        if chosen.clips.only_channels:
            shown = {"Clip": _channels}
        elif chosen.clip.channels:
            shown["Channels"] = _channels
        views(shown | {"Card": _card}, chosen)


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
    with right:
        if clip.is_profile:
            signal = choices.select("Signal", SIGNALS, "signal")
            draw = partial(plots.profiles, clip, signal)
            code = f"figure = plots.profiles(clip, {signal!r})"
        else:
            hint = "Those that move most"
            joints = choices.several("Joints", clip.joints, "joints", max_selections=8, placeholder=hint)
            draw = partial(plots.coordinates, clip, joints)
            code = f"animation = plots.skeleton(clip)\nfigure = plots.coordinates(clip{f', {joints}' * bool(joints)})"
        if is_first:  # the browser shows nothing while it loads Plotly, so the clip goes ahead
            return
        chart(draw(), "traces", timed=True)
    python(chosen.code, code)


def _channels(chosen: Selection) -> None:
    clip = chosen.clip
    with st.container() if clip.only_channels else beside_player(clip, height=300):
        names = choices.several("Channels", clip.channels, "channels", placeholder="The first six")
        st.caption(_details(clip))
    chart(plots.channels(clip, names), "channels", timed=True)
    python(chosen.code, f"figure = plots.channels(clip, {names})")


def _pair(chosen: Selection) -> None:
    with st.container(width=240):
        row = chosen.matches["row"][nth("Second clip", len(chosen.matches), "second-clip", 2)]
    pair = [chosen.clip, chosen.clips[row]]
    play(pair, list(map(caption_of, pair)))
    for column, clip in zip(st.columns(2), pair, strict=True):
        column.caption(_details(clip), text_alignment="center")
    if chosen.clips.is_profile:
        chart(plots.profiles(pair), "profiles", timed=True)
    call = "figure = plots.profiles" if chosen.clips.is_profile else "animation = plots.skeleton"
    python(chosen.code, f"{call}([clip, clips[{row}]])")


def _profiles(chosen: Selection) -> None:
    rows, code = chosen.some(_MOST_PROFILES)
    some, clip = chosen.clips[list(rows)], chosen.clip
    if not some.is_profile:
        points = points_of(clip.joints)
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
