"""Strides, with angles and ground forces against time and over the gait cycle."""

import polars as pl
import streamlit as st

from kinehub import analysis, plots
from kinehub.analysis.biomechanics.gait_curves import FORCES
from kinehub.analysis.library.showcase import save_synthetic_gaits
from kinehub.app import choices
from kinehub.app.address import choose_dataset
from kinehub.app.messages import plain, warned, working
from kinehub.app.navigation import link
from kinehub.app.picking import Selection, pick_skeleton
from kinehub.app.widgets import beside_player, chart, download, heading, introduce, python, table
from kinehub.cards.text import counted
from kinehub.core.errors import collected_warnings
from kinehub.plots.over_time import sideless
from kinehub.transforms.detectors.footfalls import SOURCES

_BEST, _MOST_CLIPS = "the best at hand", 1000
_HEADLINES = ("speed", "cadence", "stride_length")
_USUAL = ("hip_flexion", "knee_flexion", "ankle_flexion")
_TERMS = {
    "Strike and off": "The moments at which a foot meets and leaves the ground. They come from the events stored in "
    "the file, from force plates, or from the speed of the feet's markers.",
    "Stride": "From a foot's strike to its next. The gait cycle is a stride on a scale from 0 to 100 %.",
    "Cadence": "Steps per minute.",
    "Stance, double support and flight": "The % of a stride with this foot down, with both down, and with neither.",
    "Variability": "The standard deviation within sides, in % of the mean.",
    "Asymmetry": "Left less right, in % of their mean.",
}


def show() -> None:
    introduce("Find the strides of a walk or a run, and read their angles, ground forces and timing.", _TERMS)
    if chosen := pick_skeleton():
        with st.sidebar:
            source = choices.select("Events from", [_BEST, *SOURCES], "events")
        shown = {"Against time": _against_time, "Gait cycle": _cycle, "Parameters": _parameters}
        choices.views(shown, chosen, None if source == _BEST else source)


def _strides(chosen: Selection, source: str | None) -> pl.DataFrame:
    with collected_warnings():  # of a clip without strides
        strides = analysis.strides(chosen.clip, source)
    if strides.is_empty():
        others = ", or other events" * bool(source)
        st.info(f"This clip holds no whole stride. Choose a walk or a run in the sidebar{others}.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Try synthetic walks"):
                with working("Making a few walks and runs"):
                    choose_dataset(save_synthetic_gaits())
                st.rerun()
            link("Catalogue", "Datasets with walking", search="walk dataset")
    return strides


def _chosen_angles(columns: list[str]) -> list[str]:
    names = sideless(columns)
    usual = [name for name in _USUAL if name in names] or names[:3]
    return choices.several("Angles", names, "angles", usual) or usual


def _against_time(chosen: Selection, source: str | None) -> None:
    clip, strides = chosen.clip, _strides(chosen, source)
    if len(strides):
        main = analysis.gait_parameters(strides).filter(pl.col("parameter").is_in(_HEADLINES)).drop_nulls("mean")
        rows = main["parameter", "mean", "unit"].rows()
        figures = [f"{name.replace('_', ' ')} **{mean:.3g}** {plain(unit)}" for name, mean, unit in rows]
        st.markdown(" · ".join([counted(len(strides), "stride"), *figures]))
    with beside_player(clip, start=clip.start_time):
        with warned():
            angles, events = analysis.joint_angles(clip), analysis.gait_events(clip, source)
        names = _chosen_angles(angles.drop("time").columns)
        plates = analysis.ground_reaction(clip) if clip.plates else []
        chart(plots.angle_traces(angles, names, events, plates), "traces", timed=True)
        forces = "" if plates else " This clip has no force plates."
        st.caption(f"Solid lines are foot strikes, and dotted ones foot offs. A click moves the player.{forces}")
    with st.container(horizontal=True):
        download("Angles", angles, f"{clip.id}-angles.csv")
        download("Events", events, f"{clip.id}-events.csv")
    python(
        chosen.code,
        f"angles, events = analysis.joint_angles(clip), analysis.gait_events(clip, {source!r})",
        f"figure = plots.angle_traces(angles, {names}, events{', analysis.ground_reaction(clip)' * bool(plates)})",
    )


def _cycle(chosen: Selection, source: str | None) -> None:
    clip, strides, mass = chosen.clip, _strides(chosen, source), None
    if strides.is_empty():
        return
    controls = st.container(horizontal=True)
    if clip.plates:
        hint = "From the file" if clip.extra.get("file_mass_kg") else "Estimated from the plates"
        mass = controls.number_input("Body mass (kg)", 1.0, 500.0, None, placeholder=hint, key=f"mass {clip.id}")
    with warned():
        cycles = analysis.gait_cycles(clip, source, mass)
    curves = [name for name in cycles.columns[cycles.columns.index("percent") + 1 :] if cycles[name].count()]
    with controls:
        names = _chosen_angles([name for name in curves if name not in FORCES])
    if names:
        chart(plots.gait_curves(cycles, names, strides), "angles")
    if forces := [name for name in FORCES if name in curves]:
        chart(plots.gait_curves(cycles, forces, strides, "body weights"), "forces")
    elif clip.plates:
        st.info("No stride has its whole stance on one plate, so there are no forces over the cycle.")
    st.caption("Each side's mean and standard deviation, from its own foot strike. Dotted lines mark foot off.")
    download("Curves", cycles, f"{clip.id}-cycles.csv")
    python(
        chosen.code,
        f"cycles = analysis.gait_cycles(clip, {source!r}, {mass})",
        f"figure = plots.gait_curves(cycles, {names}, analysis.strides(clip, {source!r}))" * bool(names),
    )


def _parameters(chosen: Selection, source: str | None) -> None:
    scopes = {"this clip": "id", "each clip": "id", "each subject": "subject", "each class": "label"}
    scope = choices.select("Of", scopes, "of", width=240)
    if scope == "this clip":
        strides, code = _strides(chosen, source), "some = clip"
    else:
        some, code = chosen.some_clips(_MOST_CLIPS)
        with working("Finding strides"), warned():
            strides = analysis.strides(some, source)
        st.caption(f"From {len(some):,} of the {len(chosen.matches):,} clips that pass the sidebar's filters.")
    if strides.is_empty():
        return
    parameters = analysis.gait_parameters(strides, scopes[scope])
    table(parameters, 16)
    heading("Strides")
    table(strides, 8)
    with st.container(horizontal=True):
        download("Parameters", parameters, "gait-parameters.csv")
        download("Strides", strides, "strides.csv")
    python(
        chosen.code,
        code,
        f"strides = analysis.strides(some, {source!r})",
        f"parameters = analysis.gait_parameters(strides, {scopes[scope]!r})",
    )
