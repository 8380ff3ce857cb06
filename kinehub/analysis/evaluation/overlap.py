"""Which of some clips, and of their people, a trained model has learned from.

A model knows its training clips by their values alone. Finding them again, among the given clips or in the stored
datasets that they came from, tells whose they are and which stretches of which recordings they cover.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinehub.cards.contents import SYNTHETIC, Contents
from kinehub.core.clips import Clips
from kinehub.core.folds import people_in
from kinehub.hub.store import DATASETS, origins
from kinehub.loaders.catalogue import EMBEDDED, embedded_names
from kinehub.loaders.load import load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.memory import NO_DIGESTS, Lesson, digests_of, roster_of
from kinehub.zoo.base.model import Model

Row: TypeAlias = dict[str, Any]  # of a roster
UNKNOWN_CLIPS = "not known whether the clips and people are new"
_UNKNOWN_PEOPLE = "not known whether the people are new"
_FRAME_WEIGHTS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(8, dtype=np.uint64)  # fewer frames can agree by chance


@dataclass(frozen=True)
class Overlap:
    """How clips relate to a model's training."""

    seen: np.ndarray  # for each clip, whether the model learned from it
    people: str  # whether the people of the others are new, in words
    shares_people: bool = False


@dataclass(frozen=True)
class _Recalled:
    """What could be found of one training."""

    lesson: Lesson
    digests: np.ndarray
    found: list[Clips]
    rows: list[Row]


def overlap(model: Model, clips: Clips, splits: Sequence[Clips] = (), keep_seen: bool = False) -> Overlap:
    """Compare clips with a model's training. `splits` are those of the dataset that the clips were taken from.

    The people are those of the clips that it did not learn from or, with `keep_seen`, of all.
    """
    contents, rows = Contents.of({"": clips}), roster_of(clips).to_pylist()
    search = _Search(list(splits) or [clips], contents.sources)
    own, *inherited = model._lessons()
    is_at_hand = model._roster is not None and set(contents.sources) <= set(own.datasets)
    recalled = [_Recalled(own, own.digests, [], []) if is_at_hand else search.recall(own)]
    recalled += map(search.recall, inherited)
    if model._roster is not None:
        recalled[0].rows.extend(model._roster.to_pylist())

    seen = np.isin(search.digests(clips), np.concatenate([each.digests for each in recalled]))
    seen |= _cut_from_the_same(rows, [row for each in recalled for row in each.rows])
    seen |= _made_of_the_same_frames(clips, [part for each in recalled for part in each.found])
    scored = [row for row, is_seen in zip(rows, seen, strict=True) if keep_seen or not is_seen]
    return Overlap(seen, *_describe_people(scored, contents.synthetic, recalled))


class _Search:
    """Looks for training clips among the given splits and then in the store, and reads each split once."""

    def __init__(self, given: list[Clips], sources: list[str]) -> None:
        self.given, self.sources = given, sources
        self.digests, self.stored = cache(digests_of), cache(_stored_splits)

    def recall(self, lesson: Lesson) -> _Recalled:
        digests, found = lesson.digests, self._find(lesson.digests, lesson)
        if not found:
            digests = np.concatenate([digests, self._by_counts(lesson)])
            found = self._find(digests, lesson)
        return _Recalled(lesson, digests, found, [row for part in found for row in roster_of(part).to_pylist()])

    def _find(self, digests: np.ndarray, lesson: Lesson) -> list[Clips]:
        found = []
        missing = digests
        for splits in self._places(lesson):
            if not len(missing):
                break
            for split in splits:
                found.append(split[np.isin(self.digests(split), digests)])
                missing = np.setdiff1d(missing, self.digests(split))
        return [part for part in found if len(part)]

    def _places(self, lesson: Lesson) -> Iterator[list[Clips]]:
        yield self.given
        yield from map(self.stored, dict.fromkeys([*self.sources, *lesson.datasets]))

    def _by_counts(self, lesson: Lesson) -> np.ndarray:
        """The digests of the one split, or of all splits, with as many clips and frames as were trained on.

        This finds the clips of a model without digests, and the originals of clips that were changed and never saved.
        """
        candidates = list(map(self.stored, lesson.datasets))
        if not len(lesson.digests) and self.sources and set(self.sources) <= set(lesson.datasets):
            candidates.append(self.given)
        for splits in candidates:
            choices = [[split] for split in splits] + [splits] * (len(splits) > 1)
            fitting = [choice for choice in choices if _counts(choice) == (lesson.clips, lesson.frames)]
            if fitting:
                return np.concatenate(list(map(self.digests, fitting[0]))) if len(fitting) == 1 else NO_DIGESTS
        return NO_DIGESTS


def _counts(splits: list[Clips]) -> tuple[int, int]:
    return sum(map(len, splits)), sum(int(split.lengths.sum()) for split in splits)


def _stored_splits(dataset: str) -> list[Clips]:
    """The splits of `name@revision` if that version is on this machine. Nothing is fetched or built."""
    name, _, revision = dataset.rpartition("@")
    try:
        folder = EMBEDDED / name if name in embedded_names() else DATASETS.folder(name, revision)
        return list(splits_of(load_dataset(folder, revision=revision)).values())
    except (ValueError, OSError):
        return []


def _cut_from_the_same(rows: list[Row], trained: list[Row]) -> np.ndarray:
    """Whether each clip is a smoothed, resampled or otherwise cut form of a training clip.

    It is if both come from one recording of one stored dataset, and they share over half of the shorter one.
    """
    by_recording = defaultdict(list)
    for row in trained:
        by_recording[_recording(row)].append(row)

    def is_same(row: Row, other: Row) -> bool:
        starts = [each.get("start_time") or 0.0 for each in (row, other)]
        if row["history"] == other["history"] and not any(starts) and row["id"] == other["id"]:
            return False  # the same clip would have the same values, so two clips share an id
        shared = min(starts[0] + row["duration"], starts[1] + other["duration"]) - max(starts)
        return shared > min(row["duration"], other["duration"]) / 2

    return np.array(
        [bool(row["sources"]) and any(is_same(row, other) for other in by_recording[_recording(row)]) for row in rows]
    )


def _made_of_the_same_frames(clips: Clips, trained: list[Clips]) -> np.ndarray:
    """Whether most of each clip was trained on, as when its file was imported again with other cuts or axes."""
    if not trained:
        return np.zeros(len(clips), bool)
    own = list(_stretches(clips))
    known = np.concatenate([digests for part in trained for digests in _stretches(part)])
    by_clip = np.split(np.isin(np.concatenate(own), known), np.cumsum([len(digests) for digests in own])[:-1])
    return np.array([2 * is_known.sum() > len(is_known) for is_known in by_clip])


def _stretches(clips: Clips) -> Iterator[np.ndarray]:
    """For each clip, a digest of every short stretch in which it moves, whichever way the axes point."""
    for batch in clips.batches():
        sizes = np.abs(batch.values, dtype=np.float32).reshape(len(batch.values), -1)
        marks = sizes.view(np.uint32).sum(axis=1, dtype=np.uint64, where=~np.isnan(sizes))
        for frames in np.split(marks, batch.offsets[1:-1]):
            if len(frames) < len(_FRAME_WEIGHTS):
                yield NO_DIGESTS
                continue
            windows = sliding_window_view(frames, len(_FRAME_WEIGHTS))
            moves = (np.diff(windows) != 0).mean(axis=1) > 0.5
            yield windows[moves] @ _FRAME_WEIGHTS


def _recording(row: Row) -> tuple[Any, ...]:
    is_placed = row.get("recording") and row.get("start_time") is not None
    generator = [step for step in row["history"] if step.startswith(SYNTHETIC)]  # each numbers its samples alike
    return *row["sources"], *generator, row["subject"], row["recording"] if is_placed else row["id"]


def _people(rows: list[Row]) -> set[tuple[str, str]]:
    """Each person's origin, which is empty for clips that were never stored, and name."""
    distinct = {(tuple(row["sources"]), row["subject"]) for row in rows}
    return {
        (origin, name)
        for sources, subject in distinct
        for origin in origins(sources) or {""}
        for name in people_in(subject)
    }


def _describe_people(rows: list[Row], synthetic: bool, recalled: list[_Recalled]) -> tuple[str, bool]:
    """Whether the clips' people are new, in words; and whether some are surely not."""
    tested, trained = _people(rows), _people([row for each in recalled for row in each.rows])
    names = {name for _, name in tested}
    known = {name for _, name in tested & trained}
    has_digests = all(len(each.digests) for each in recalled)
    if known:
        words = "same people" if known == names else f"{len(known)} of {len(names)} people also in training"
        return words + ("" if has_digests else ", not known whether the clips are new"), True
    if not has_digests:
        return UNKNOWN_CLIPS, False
    if not all(row["subject"] for row in rows):
        return "people not stated", False

    here = {origin for origin, _ in tested}
    related = [each for each in recalled if _may_share_people(each, here)]
    for each in related:
        if each.lesson.synthetic != synthetic:  # synthetic people imitate real ones
            return _UNKNOWN_PEOPLE, False
        if not each.rows:
            return UNKNOWN_CLIPS, False
        found = {name for _, name in _people(each.rows)}
        if len(found) < each.lesson.people or not all(row["subject"] for row in each.rows):
            return _UNKNOWN_PEOPLE, False
    namesakes = names & {name for _, name in trained}
    if namesakes:
        return f"people of another dataset, {len(namesakes)} named like someone in training", False
    return "held-out people" if related else "people of another dataset", False


def _may_share_people(recalled: _Recalled, here: set[str]) -> bool:
    there = origins(recalled.lesson.datasets) or {""}
    there |= {origin for origin, _ in _people(recalled.rows)}
    return bool(here & there) or "" in here | there
