"""Choosing a dataset and a clip in the sidebar."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl
import streamlit as st

from kinehub.analysis.library.inventory import clip_table, dataset_names, matching, pinned
from kinehub.app import choices
from kinehub.app.choices import nth
from kinehub.app.correcting import offer_restating
from kinehub.app.fetching import offer_fetch
from kinehub.app.messages import working
from kinehub.core.body.joints import standard_names
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.folds import some_rows
from kinehub.hub.store import DATASETS, name_and_revision
from kinehub.loaders.load import dataset_manifest, is_fetched, load_dataset
from kinehub.loaders.splits import splits_of

ALL = "all splits"
BODY_POINTS = ("pelvis", "wrist", "ankle", "knee", "head")
_MOST_CHOICES = 2000


@dataclass(frozen=True)
class Selection:
    dataset: str  # name@revision
    split: str
    clips: Clips  # the whole split
    matches: pl.DataFrame  # the rows of `clip_table` that pass the filters
    row: int

    @property
    def clip(self) -> Clip:
        return self.clips[self.row]

    @property
    def code(self) -> str:
        return f"{loading(self.dataset, self.split)}\nclip = clips[{self.row}]"

    def some(self, most: int) -> tuple[tuple[int, ...], str]:
        """The rows that pass the filters, or a random `most` of them, and code that names those clips `some`."""
        rows = tuple(self.matches["row"].gather(some_rows(len(self.matches), most)))
        if rows[-1] - rows[0] + 1 == len(rows):
            return rows, f"some = clips[{rows[0]}:{rows[-1] + 1}]"
        return rows, f"some = clips[{list(rows)}]"

    def some_clips(self, most: int) -> tuple[Clips, str]:
        rows, code = self.some(most)
        return self.clips[list(rows)], code


@dataclass(frozen=True)
class Filtered:
    """All the clips of a split that pass the filters."""

    dataset: str
    split: str
    labels: tuple[str, ...]
    subjects: tuple[str, ...]
    part_of_id: str

    @property
    def name(self) -> str:
        return name_and_revision(self.dataset)[0]

    @cached_property
    def matches(self) -> pl.DataFrame:
        return matching(_index(self.dataset, self.split)[0], list(self.labels), list(self.subjects), self.part_of_id)

    @property
    def clips(self) -> Clips:
        return clips_of(self.dataset, self.split)[self.matches["row"].to_numpy()]

    @property
    def code(self) -> str:
        tests = [f"label in {self.labels}"] * bool(self.labels) + [f"who in {self.subjects}"] * bool(self.subjects)
        tests += [f"{self.part_of_id!r} in name"] * bool(self.part_of_id)
        rows = "for name, label, who in zip(clips.ids, clips.labels, clips.subjects)"
        return loading(self.dataset, self.split) + f"\nclips = clips[[{' and '.join(tests)} {rows}]]" * bool(tests)


def points_of(joints: Sequence[str]) -> list[str]:
    """The points, after `wrist` if there is one."""
    has_wrist = any(name.endswith("wrist") for name in standard_names(tuple(joints)))
    return list(dict.fromkeys([*["wrist"] * has_wrist, *joints]))


def loading(dataset: str, split: str, name: str = "clips") -> str:
    if split == ALL:
        return f"{name} = Clips(list(load_dataset({dataset!r}).values()))"
    return f"{name} = Clips(load_dataset({dataset!r}, split={split!r}))"


@lru_cache(8)
def clips_of(dataset: str, split: str) -> Clips:
    splits = open_splits(dataset)
    return Clips(list(splits.values())) if split == ALL else splits[split]


@lru_cache(8)
def open_splits(dataset: str) -> dict[str, Clips]:
    """Of `name@revision`, which never changes."""
    return splits_of(load_dataset(dataset))


@lru_cache(8)
def _index(dataset: str, split: str) -> tuple[pl.DataFrame, list[str], list[str]]:
    table = clip_table(clips_of(dataset, split))
    labels, subjects = (table[name].drop_nulls().unique().sort().to_list() for name in ("label", "subject"))
    return table, labels, subjects


def pick_dataset() -> tuple[str, str | None]:
    """A name, and `name@revision` if the dataset has been fetched."""
    with st.sidebar:
        name = choices.select("Dataset", dataset_names(), "dataset")
        if not is_fetched(name):
            return name, None
        revisions = [version["revision"] for version in reversed(DATASETS.versions(name))]
        if len(revisions) < 2:
            return name, pinned(name)
        return name, f"{name}@{choices.select('Version, latest first', revisions, 'version')}"


def _filter(dataset: str, key: str, first: Sequence[str] = ()) -> Filtered:
    with working("Opening the dataset"):
        splits = open_splits(dataset)
    with st.sidebar:
        split = choices.select("Split", [*first, *splits], key)
        _, labels, subjects = _index(dataset, split)
        labels = choices.several("Class", labels[:_MOST_CHOICES], "class", placeholder="All")
        subjects = choices.several("Subject", subjects[:_MOST_CHOICES], "subject", placeholder="All")
        filtered = Filtered(dataset, split, tuple(labels), tuple(subjects), choices.text("Id contains", "id"))
    if filtered.matches.is_empty():
        raise ValueError("No clip passes all the filters. Clear one of them.")
    return filtered


def _end_sidebar(dataset: str) -> None:
    if dataset_manifest(dataset).contents.synthetic:
        st.sidebar.caption("These clips are **synthetic**: a model made them.")
    offer_restating(dataset)


def pick_many(dataset: str) -> Filtered:
    """For a page that takes all splits unless one is chosen."""
    filtered = _filter(dataset, "splits", [ALL])
    _end_sidebar(dataset)
    return filtered


def pick_clip(dataset: str) -> Selection:
    filtered = _filter(dataset, "split")
    with st.sidebar:
        row = filtered.matches["row"][nth("Clip", len(filtered.matches), "clip")]
    _end_sidebar(dataset)
    return Selection(dataset, filtered.split, clips_of(dataset, filtered.split), filtered.matches, row)


def pick() -> Selection | None:
    """The chosen clip, or else an offer to fetch the chosen dataset."""
    name, dataset = pick_dataset()
    if dataset is None:
        offer_fetch(name, with_card=True)
    return pick_clip(dataset) if dataset else None


def has_bodies(dataset: str) -> bool:
    """If it has none, the page says so."""
    kind = dataset_manifest(dataset).contents.kind
    if "skeleton" not in kind:
        st.info(f"This page needs skeletons or markers, and this dataset holds {kind}. Choose another in the sidebar.")
    return "skeleton" in kind


def pick_skeleton() -> Selection | None:
    """As `pick`, for a page that needs bodies."""
    chosen = pick()
    return chosen if chosen and has_bodies(chosen.dataset) else None
