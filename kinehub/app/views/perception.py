"""Stimuli to preview, a study to download, and its results."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import streamlit as st

from kinehub import perception, zoo
from kinehub.analysis.library.inventory import dataset_table, model_table, pinned
from kinehub.app import choices
from kinehub.app.choices import views
from kinehub.app.messages import plain, plainly, working
from kinehub.app.picking import loading, open_splits
from kinehub.app.views.study_answers import show_answers
from kinehub.app.widgets import heading, introduce, python
from kinehub.core.clips import Clips
from kinehub.loaders.load import dataset_manifest
from kinehub.perception import CONTROLS, Design, Lights
from kinehub.perception.design import DEFAULT_SOURCE, MOST_PAIRS
from kinehub.perception.stimuli.sources import example_rows
from kinehub.zoo.storage.folders import pinned_name

_SHOWN = 4  # clips of each label that a preview draws, for primitives to be learned from
_TERMS = {
    "Target": "The label that the question asks for. Choosing its video is the correct answer.",
    "Duration": "With *equal*, all videos last as long, so that only the shape of the movement can tell them apart.",
    "Point lights": "A body as a dot at each joint, seen from an azimuth (around it) and an elevation (above it).",
    "Controls": "Changes that keep each dot's motion but hide the body, such as turning it upside down.",
    "Primitives": "Rebuilds each clip from so many learned curves (temporal movement primitives), which simplifies it.",
    "Power": "The chance that a study of that many people finds an accuracy above 50 %, if there is one.",
}


@dataclass(frozen=True)
class _Source:
    name: str  # with its revision
    is_generator: bool
    is_synthetic: bool
    design: Design


def show() -> None:
    introduce("Test whether people can see the difference between two kinds of movement.", _TERMS)
    generators = model_table().filter(pl.col("task") == "generator")
    datasets = dataset_table().filter(pl.col("classes") > 1)["dataset"].to_list()
    names = sorted([*generators["model"], *datasets], key=DEFAULT_SOURCE.__ne__)
    with st.sidebar:
        name = choices.select("Generator or dataset", names, "source")
        is_generator = name in generators["model"]
        if is_generator:
            kind, labels = generators.filter(model=name)["data", "labels"].row(0)
            is_synthetic = True
        else:
            contents = dataset_manifest(name).contents
            kind, labels, is_synthetic = contents.kind, list(contents.labels), contents.synthetic
        target = choices.select("Target", labels, "target")
        other = choices.select("Other", [label for label in labels if label != target], "other")
        duration = choices.select("Duration", ["equal", "natural"], "duration")
        design = Design((target, other), duration=duration, seed=choices.number("Seed", 0, 2**31, 0, "seed"))
        if kind == "speed profiles":
            design = replace(design, curvature=choices.slider("Curvature", -1.0, 1.0, 0.5, "curvature", step=0.1))
        else:
            design = replace(design, lights=_lights())
    source = _Source(pinned_name(name) if is_generator else pinned(name), is_generator, is_synthetic, design)
    views({"Preview": _preview, "Make a study": _study, "Results": show_answers}, source)


def _lights() -> Lights:
    return Lights(
        choices.slider("Azimuth (degrees)", -180, 180, 30, "azimuth", step=15),
        choices.slider("Elevation (degrees)", -45, 90, 0, "elevation", step=15),
        tuple(choices.several("Controls", CONTROLS, "controls", placeholder="None")),
        choices.slider("Noise dots", 0, 200, 0, "mask", step=10),
        choices.slider("Primitives (0 is the clip itself)", 0, 10, 0, "rebuilt") or None,
    )


@lru_cache(16)
def _videos(source: _Source) -> tuple[list[bytes], str]:
    """A video of each label, and the code that makes them."""
    design = source.design
    if source.is_generator:
        labels = list(design.labels) * _SHOWN
        clips = Clips(zoo.load(source.name).sample(len(labels), labels, design.seed))
        code = (
            f"clips = zoo.load({source.name!r}).sample({len(labels)}, {list(design.labels)} * {_SHOWN}, {design.seed})"
        )
    else:
        split, whole = next(iter(open_splits(source.name).items()))
        rows = example_rows(whole, design.labels, _SHOWN, design.seed)
        clips, code = whole[rows], f"{loading(source.name, split)}[{rows}]"
    if design.lights is None:
        displays = perception.moving_dots(clips, design.curvature or 0, design.duration)
        code += f"\ndisplays = perception.moving_dots(clips, {design.curvature}, {design.duration!r})"
    else:
        displays = perception.point_lights(clips, design.lights, design.duration, random_state=design.seed)
        code += f"\nlights = perception.{design.lights!r}"
        code += f"\ndisplays = perception.point_lights(clips, lights, {design.duration!r}, random_state={design.seed})"
    code += "\nvideos = [perception.video_bytes(display) for display in displays[:2]]"
    return [perception.video_bytes(display) for display in displays[:2]], code


def _preview(source: _Source) -> None:
    with working("Drawing the stimuli"):
        videos, code = _videos(source)
    for column, label, video in zip(st.columns(2), source.design.labels, videos, strict=True):
        column.markdown(f"**{plain(label)}**" + " (synthetic)" * source.is_synthetic)
        column.video(video, loop=True, autoplay=True, muted=True, width=420)
    python(code)


def _study(source: _Source) -> None:
    st.markdown("Each pair shows one clip of each label, and the participant picks the target.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pairs = choices.number("Pairs", 1, MOST_PAIRS, 15, "pairs", width=160)
        question = choices.text("Question", "question", placeholder="By default it asks for the target")
        is_asked = st.button("Make the study", type="primary")
    design = replace(source.design, pairs=pairs, question=question)
    if is_asked:
        name = f"study-{datetime.now():%Y-%m-%d-%H%M%S}"  # so that it never unpacks over an earlier one
        with plainly(), working("Making the study"), TemporaryDirectory() as folder:
            study = perception.make_study(Path(folder, name), source.name, design)
            st.session_state["study"] = (source.name, design), name, study.describe(), study.archive()
    made_for, name, lines, archive = st.session_state.get("study", (None, "", [], b""))
    if made_for == (source.name, design):
        st.success(plain("\n".join(lines)))
        st.download_button("Download the study", archive, f"{name}.zip", on_click="ignore", icon=":material/download:")
        st.caption("Unpack it, edit `consent.txt`, and run `kinehub study run` on the folder.")
    heading("How many participants?")
    with st.container(horizontal=True, gap="large"):
        accuracy = choices.slider("Expected accuracy", 0.52, 0.95, 0.65, "accuracy")
        spread = choices.slider("Its standard deviation between people", 0.05, 0.4, 0.2, "spread")
        st.metric("For 80 % power", perception.sample_size(perception.effect_size(accuracy, spread)))
    settings = f"curvature={design.curvature}" if design.lights is None else f"lights=perception.{design.lights!r}"
    python(
        f"design = perception.Design({design.labels}, {pairs}, {question!r}, {design.duration!r}, {settings}, "
        f"seed={design.seed})",
        f'study = perception.make_study("study", {source.name!r}, design)',
        f"people = perception.sample_size(perception.effect_size({accuracy}, {spread}))",
    )
