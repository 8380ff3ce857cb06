"""Draws a study's clips from a generator or a dataset."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from kinehub import zoo
from kinehub.cards.contents import Contents
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_known, unknown
from kinehub.hub.remote import NotOnHub, is_repo_id
from kinehub.hub.revision import revision_of
from kinehub.hub.store import name_and_revision
from kinehub.loaders.catalogue import is_reserved
from kinehub.loaders.load import list_datasets, load_dataset
from kinehub.loaders.recordings import read
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.generator import require_generator
from kinehub.zoo.base.model import Model
from kinehub.zoo.storage.files import CONFIG, model_files, revision_of_model


@dataclass(frozen=True)
class Origin:
    """Where a study's clips came from. `name` is None for an object that was passed in."""

    name: str | None
    revision: str
    description: str
    synthetic: bool
    licenses: list[str | None]


def open_source(source: Any) -> Model | Clips:
    """A generator or clips, from either of them, their name, their folder or one recording's file."""
    if isinstance(source, str | os.PathLike):
        source = _named(os.fspath(source))
    return require_generator(source) if isinstance(source, Model) else Clips(list(splits_of(source).values()))


def _named(name: str) -> Any:
    base, models = name_and_revision(name)[0], zoo.list_models()
    if base in models or Path(base, CONFIG).expanduser().is_file():
        return zoo.load(name)
    if Path(name).expanduser().is_file():
        return read(name)
    if is_repo_id(base):
        with suppress(NotOnHub):  # no such model, so it names a dataset
            return zoo.load(name)
    elif not (base in list_datasets() or is_reserved(base) or Path(base).expanduser().is_dir()):
        raise unknown("generator or dataset", name, [*models, *list_datasets()])
    return load_dataset(name)


def origin_of(source: Model | Clips, name: str | None) -> Origin:
    if isinstance(source, Model):
        contents = source.training_
        revision = revision_of_model(model_files(source)[CONFIG])
        what = f"synthetic clips from a {source.architecture} generator trained on"
    else:
        contents, revision = Contents.of({"": source}), revision_of({"": source})
        what = "synthetic clips, drawn from" if contents.synthetic else "clips drawn from"
    people = sum(counts["people"] for counts in contents.splits.values())
    counted = f"{contents.clips} {contents.kind}" + (f", from {people} people" if people > 1 else "")
    description = f"{what} {counted}" + (f" ({listed(contents.sources)})" if contents.sources else "")
    return Origin(name, revision, description, isinstance(source, Model) or contents.synthetic, contents.licenses)


def chosen_labels(source: Model | Clips, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """The wanted labels, or else all that the source has."""
    labels = source.classes_ if isinstance(source, Model) else source.labels
    known = sorted({str(label) for label in labels if label is not None})
    require_known("label", known, *wanted)
    return wanted or tuple(known)


def makes_whole_bodies(source: Model | Clips) -> bool:
    """Whether it is a generator whose people stand on a level floor, and move for as long as they are asked to."""
    return getattr(source, "blends", False)


def draw(source: Model | Clips, labels: tuple[str, ...], pairs: int, pool: int, seed: int, **sampling: Any) -> Clips:
    """Up to `pool` clips of each label. The first `2 * pairs` are the pairs: a target, its partner, and so on."""
    pool = max(pool, pairs)
    if isinstance(source, Model):
        return Clips(require_generator(source).sample(2 * pool, list(labels) * pool, seed, **sampling))
    order = np.random.default_rng(seed).permutation(len(source))
    rows = [order[source.labels[order] == label] for label in labels]
    for label, found in zip(labels, rows, strict=True):
        if len(found) < pairs:
            raise ValueError(
                f"{pairs - 1} pairs and one for practice need {pairs} clips of each label, but {label!r} has "
                f"{len(found)}. Use fewer pairs."
            )
    return source[list(chain.from_iterable(_matched(rows, source.subjects)[:pool]))]


def draw_singly(source: Model | Clips, labels: tuple[str, ...], pairs: int, pool: int, seed: int) -> Clips:
    """Up to `pool` clips, of any of the labels if there are some, and at least one for each pair."""
    pool = max(pool, pairs)
    if isinstance(source, Model):
        return Clips(require_generator(source).sample(pool, list(np.resize(labels, pool)) if labels else None, seed))
    order = np.random.default_rng(seed).permutation(len(source))
    rows = order[np.isin(source.labels[order].astype(str), labels)] if labels else order
    if len(rows) < pairs:
        raise ValueError(f"{pairs - 1} pairs and one for practice need {pairs} clips, but got {len(rows)}. Use fewer.")
    return source[rows[:pool]]


def draw_bodies(source: Model | Clips, label: str | None, count: int, seed: int) -> Clips:
    """So many clips of one movement. Few clips are repeated."""
    labels = chosen_labels(source, (label,) if label else ())
    if len(labels) > 1:
        raise ValueError(f"The body has the movements {listed(labels, 40)}. Name one with --body-label.")
    if isinstance(source, Model):
        return draw_singly(source, labels, count, count, seed)
    found = draw_singly(source, labels, 1, count, seed)
    return found[np.arange(count) % len(found)]


def example_rows(clips: Clips, labels: tuple[str, ...], count: int, first: int) -> list[int]:
    """`count` rows of each label, from its `first` clip on and with the labels taking turns. Few clips are repeated."""
    require_known("label in this split", sorted(set(map(str, clips.labels))), *labels)
    found = [np.flatnonzero(clips.labels == label) for label in labels]
    return [int(own[(first + step) % len(own)]) for step in range(count) for own in found]


def _matched(rows: list[np.ndarray], subjects: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of one person come first, with the people taking turns, so that only the label differs within a pair."""
    own: dict[str | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, found in enumerate(rows):
        for row in found:
            own[subjects[row]][side].append(row)
    turns = zip_longest(*(zip(*both, strict=False) for both in own.values()))
    pairs = [pair for turn in turns for pair in turn if pair]
    used = set(chain.from_iterable(pairs))
    return pairs + list(zip(*([row for row in found if row not in used] for found in rows), strict=False))
