"""Draws a study's clips from a generator or a dataset."""

import os
from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from kinehub import zoo
from kinehub.cards.contents import Contents
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, unknown
from kinehub.hub.revision import DIGITS, revision_of
from kinehub.loaders.catalogue import BUILTINS
from kinehub.loaders.load import list_datasets, load_dataset, splits_of
from kinehub.zoo.files import CONFIG, WEIGHTS, model_files
from kinehub.zoo.generator import require_generator
from kinehub.zoo.model import Model


@dataclass(frozen=True)
class Origin:
    """Where a study's clips came from. `name` is None for an object that was passed in."""

    name: str | None
    revision: str
    description: str
    synthetic: bool
    licenses: list[str | None]


def open_source(source: Any) -> Model | Clips:
    """A generator or clips, from either of them, their name or their folder."""
    if isinstance(source, str | os.PathLike):
        name, folder = os.fspath(source), Path(source).expanduser()
        if name in zoo.list_models() or (folder / CONFIG).is_file():
            source = zoo.load(name)
        else:
            base, _, revision = (name, "", "") if folder.is_dir() else name.partition("@")
            if not (base in list_datasets() or base.partition(".")[0] in BUILTINS or folder.is_dir() or "/" in base):
                raise unknown("generator or dataset", name, [*zoo.list_models(), *list_datasets()])
            source = load_dataset(base, revision=revision or None)
    return require_generator(source) if isinstance(source, Model) else Clips(list(splits_of(source).values()))


def origin_of(source: Model | Clips, name: str | None) -> Origin:
    if isinstance(source, Model):
        contents = source.training_
        revision = sha256(model_files(source, "")[WEIGHTS]).hexdigest()[:DIGITS]
        what = f"synthetic clips from a {source.architecture} generator trained on"
    else:
        contents, revision = Contents.of({"": source}), revision_of({"": source})
        what = "synthetic clips, drawn from" if contents.synthetic else "clips drawn from"
    people = sum(counts["people"] for counts in contents.splits.values())
    counted = f"{contents.clips} {contents.kind}" + (f" of {people} people" if people > 1 else "")
    description = f"{what} {counted}" + (f" ({listed(contents.sources)})" if contents.sources else "")
    return Origin(name, revision, description, isinstance(source, Model) or contents.synthetic, contents.licenses)


def two_labels(source: Model | Clips, wanted: tuple[str, ...]) -> tuple[str, ...]:
    labels = source.classes_ if isinstance(source, Model) else source.labels
    known = sorted({str(label) for label in labels if label is not None})
    if not wanted and len(known) != 2:
        raise ValueError(f"A study compares two labels, but the source has {listed(known, 40) or 'none'}. Name two.")
    if strangers := [label for label in wanted if label not in known]:
        raise unknown("label", strangers[0], known)
    return wanted or tuple(known)


def draw(source: Model | Clips, labels: tuple[str, ...], pairs: int, pool: int, seed: int) -> Clips:
    """Up to `pool` clips of each label. The first `2 * pairs` are the pairs: a target, its partner, and so on."""
    pool = max(pool, pairs)
    if isinstance(source, Model):
        return Clips(require_generator(source).sample(2 * pool, list(labels) * pool, seed))
    order = np.random.default_rng(seed).permutation(len(source))
    rows = [order[source.labels[order] == label] for label in labels]
    for label, found in zip(labels, rows, strict=True):
        if len(found) < pairs:
            raise ValueError(
                f"{pairs - 1} pairs and one for practice need {pairs} clips of each label, but {label!r} has "
                f"{len(found)}. Use fewer pairs."
            )
    return source[list(chain.from_iterable(_matched(rows, source.subjects)[:pool]))]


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
