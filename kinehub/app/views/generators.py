"""Synthetic clips beside real ones."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import polars as pl
import streamlit as st

from kinehub import analysis, plots, zoo
from kinehub.analysis.library.inventory import dataset_names, datasets_with, model_table, pinned
from kinehub.analysis.profiles.neighbours import neighbour_summary
from kinehub.app import choices
from kinehub.app.address import choose
from kinehub.app.choices import nth, views
from kinehub.app.fetching import offer_fetch
from kinehub.app.messages import plain, working
from kinehub.app.picking import loading, open_splits
from kinehub.app.widgets import arguments, caption_of, card, chart, download, heading, introduce, play, python, table
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.files import file_bytes
from kinehub.core.folds import some_rows
from kinehub.loaders.load import dataset_manifest, is_fetched
from kinehub.loaders.recordings import write
from kinehub.zoo.base.generator import Generator, require_generator
from kinehub.zoo.storage.folders import pinned_name

_COUNT, _MOST_SEARCHED = 24, 3000
_GENERAL, _NOTHING = "flow.everyday", "nothing"
_TERMS = {
    "Generator": "A model that has learned from recorded clips to make new ones of a given label.",
    "Beside": "Other generators of the same label, whose samples are shown next to this one's.",
    "Blend": "A movement between two labels. At weight 0 it is the first, and at 1 the second.",
    "Seed": "The same seed gives the same samples.",
    "Held against": "The dataset whose clips are shown and searched for comparison. It is best the one that the "
    "generator learned from.",
    "Nearest neighbour": "The clip of that dataset that is most like a sample. A distance near 0 would mean that the "
    "generator copies.",
}


@dataclass(frozen=True)
class _Wish:
    label: str
    seed: int
    towards: str = _NOTHING
    weight: float = 0
    seconds: float | None = None

    @property
    def settings(self) -> dict[str, Any]:
        blend = {self.label: round(1 - self.weight, 2), self.towards: self.weight}
        settings = {"label": blend if self.weight else self.label, "random_state": self.seed}
        return settings | ({"seconds": self.seconds} if self.seconds else {})


@dataclass(frozen=True)
class _Drawn:
    samples: dict[str, Clips]
    index: int
    label: str
    source: str  # the dataset that the first generator learned from, if it is one with a name
    data: Clips | None  # what the samples are held against
    is_real: bool
    code: str


@lru_cache(8)
def _load(name: str, _version: str) -> Generator:
    return require_generator(zoo.load(name))


@lru_cache(16)
def _sample(name: str, version: str, wish: _Wish) -> Clips:
    return Clips(_load(name, version).sample(_COUNT, **wish.settings))


def _wish(name: str, label: str, labels: list[str]) -> _Wish:
    """Only some generators blend labels and take a duration."""
    seed = choices.number("Seed", 0, 2**31, 0, "seed")
    if not _load(name, pinned_name(name)).blends:
        return _Wish(label, seed)
    towards = choices.select("Blend towards", [_NOTHING, *(other for other in labels if other != label)], "towards")
    weight = 0.0 if towards == _NOTHING else choices.slider("Its weight", 0.0, 1.0, 0.5, "weight", step=0.05)
    seconds = choices.number("Duration (s)", 0.5, 30.0, None, "seconds", placeholder="As in the recordings", step=0.5)
    return _Wish(label, seed, towards, weight, seconds)


def show() -> None:
    introduce("Draw new, synthetic movements from a generator, and see how they compare with recorded ones.", _TERMS)
    known = model_table().filter(pl.col("task") == "generator").sort("data", maintain_order=True)
    with st.sidebar:
        name = choices.select("Generator", known["model"].to_list(), "generator", _GENERAL)
        entry = known.row(by_predicate=pl.col("model") == name, named=True)
        label = choices.select("Label", entry["labels"], "label")
        alike = known.filter(pl.col("data") == entry["data"], pl.col("labels").list.contains(label))
        with working("Loading the generator"):
            wish = _wish(name, label, entry["labels"])
        others = [other for other in alike["model"] if other != name and not (wish.weight or wish.seconds)]
        names = [name, *choices.several("Beside", others, "beside", others[:1], max_selections=4)]
        index = nth("Sample", _COUNT, "sample")
        source = "" if ", " in entry["trained_on"] else entry["trained_on"].partition("@")[0]
        fitting = sorted(datasets_with(label, entry["data"]), key=source.__ne__)
        against = choices.select("Held against", fitting, "against", placeholder="No dataset fits")
    with working("Sampling"):
        samples = {each: _sample(each, pinned_name(each), wish) for each in names}
    code = f"samples = {{name: Clips(zoo.load(name).sample({_COUNT}{arguments(wish.settings)})) for name in {names}}}"
    data, is_real = None, False
    if against:
        dataset = pinned(against)
        splits, is_real = open_splits(dataset), not dataset_manifest(against).contents.synthetic
        split = next(split for split in sorted(splits, key="train".__ne__) if label in splits[split].labels)
        data, code = splits[split], f"{code}\n{loading(dataset, split, 'data')}"
    drawn = _Drawn(samples, index, label, source, data, is_real, code)
    views({"Samples": _samples, "Nearest neighbours": _neighbours, "Card": _card}, drawn)


def _offer_real(drawn: _Drawn) -> None:
    if not drawn.is_real and drawn.source in dataset_names() and not is_fetched(drawn.source):
        heading("Real clips to compare with")
        offer_fetch(drawn.source, when_asked=partial(choose, "against", drawn.source))


def _samples(drawn: _Drawn) -> None:
    shown = {f"synthetic: {name}": clips[drawn.index] for name, clips in drawn.samples.items()}
    own, code = None, f"shown = [clips[{drawn.index}] for clips in samples.values()]"
    if drawn.data is not None:
        own = drawn.data[drawn.data.labels == drawn.label]
        row = drawn.index % len(own)
        clip = own[row]
        shown = {f"real: {clip.id}" if drawn.is_real else f"synthetic, from the dataset: {clip.id}": clip} | shown
        code += f"\nown = data[data.labels == {drawn.label!r}]\nshown.insert(0, own[{row}])"
    play(list(shown.values()), list(shown))
    first = next(iter(drawn.samples.values()))
    if not first.is_profile:
        code += "\nanimation = plots.skeleton(shown)"
        with st.container(horizontal=True):
            for suffix in _formats(first):
                file = f"synthetic {drawn.label} {drawn.index + 1}.{suffix}"
                download(f"This sample as {suffix.upper()}", partial(_written, first[drawn.index], suffix), file)
    elif own is not None and drawn.is_real:
        chart(plots.envelopes(own, drawn.samples, "Mean speed ± one standard deviation; real is dotted"), "envelopes")
        code += "\nfigure = plots.envelopes(own, samples)"
    else:
        for column, (name, clips) in zip(st.columns(len(drawn.samples)), drawn.samples.items(), strict=True):
            with column:
                chart(plots.profiles(clips, title=f"Synthetic: {name}"), f"profiles {name}")
        code += "\nfigures = [plots.profiles(clips) for clips in samples.values()]"
    _offer_real(drawn)
    python(drawn.code, code)


def _formats(clips: Clips) -> tuple[str, ...]:
    return ("bvh", "c3d", "csv") if clips.unit == "m" and clips.frame_shape[::2] == (1, 3) else ("csv",)


def _written(clip: Clip, suffix: str) -> bytes:
    return file_bytes(partial(write, clip), f"sample.{suffix}")


def _neighbours(drawn: _Drawn) -> None:
    if drawn.data is None:
        st.info("No dataset on this machine holds clips of this kind and label to search.")
        return _offer_real(drawn)
    among = drawn.data[some_rows(len(drawn.data), _MOST_SEARCHED)]
    with working("Searching"):
        found = {name: analysis.nearest_clips(clips, among) for name, clips in drawn.samples.items()}
    name = next(iter(found))
    nearest = found[name].row(drawn.index, named=True)
    pair = [drawn.samples[name][drawn.index], among[nearest["row"]]]
    kind = "real" if drawn.is_real else "synthetic"
    play(pair, [f"synthetic: {name}", f"nearest {kind} clip: {caption_of(pair[1])}"], 400)
    if among.is_profile:
        named = [replace(pair[0], label="sample"), replace(pair[1], label="nearest", extra={})]
        chart(plots.profiles(named), "profiles", timed=True)
    table(neighbour_summary(found, drawn.label))
    measure = f"speeds, in {among.unit}/s" if among.is_profile else "coordinates, in body heights"
    st.caption(plain(f"Root mean square of {measure}, to the nearest of {len(among):,} clips. A copy would give 0."))
    _offer_real(drawn)
    return python(
        drawn.code,
        f"among = data[analysis.some_rows(len(data), {_MOST_SEARCHED})]",
        "nearest = {name: analysis.nearest_clips(clips, among) for name, clips in samples.items()}",
    )


def _card(drawn: _Drawn) -> None:
    name = next(iter(drawn.samples))
    card(_load(name, pinned_name(name)).card(name))
    python(f"card = zoo.load({name!r}).card({name!r})")
