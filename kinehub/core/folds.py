"""Cross-validation folds in which no person and no identical clip lies on both sides."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_known

PAIR = "+"  # joins the people of a clip that shows several: "s01+s02"


@dataclass(frozen=True)
class Folds:
    splits: list[tuple[np.ndarray, np.ndarray]]  # training rows and test rows
    protocol: str


def twins(clips: Clips) -> np.ndarray:
    """A number per clip, equal for clips with identical values."""
    digests = [
        blake2b(values.tobytes(), digest_size=16).hexdigest()
        for batch in clips.batches()
        for values in np.split(batch.values, batch.offsets[1:-1])
    ]
    return np.unique(digests, return_inverse=True)[1]


def people_of(clips: Clips) -> set[str]:
    """Everyone whom the clips name, with pairs taken apart."""
    return {person for subject in set(clips.subjects) if subject for person in subject.split(PAIR)}


def some_rows(count: int, most: int, random_state: int | np.random.Generator = 0) -> np.ndarray:
    """All of `count` rows, or a random `most` of them, in order."""
    return np.sort(np.random.default_rng(random_state).permutation(count)[:most])


def groups_of(clips: Clips) -> tuple[np.ndarray, str]:
    """A number per clip for the largest unit that can be held out, and its name: subject, recording or clip."""
    for name in ("subject", "recording"):
        column = clips.column(name)
        if None not in column and len(set(column)) > 1:
            return np.unique(column, return_inverse=True)[1], name
    return np.arange(len(clips)), "clip"


def assign_folds(groups: np.ndarray, folds: int, random_state: int = 0) -> np.ndarray:
    """A fold number per clip that keeps each group whole. Fewer groups than folds give a fold each."""
    names, codes = np.unique(groups, return_inverse=True)
    return np.random.default_rng(random_state).permutation(len(names))[codes] % folds


def make_folds(
    clips: Clips, by: str = "subject", folds: int = 5, random_state: int = 0, labels: np.ndarray | None = None
) -> Folds:
    """Folds by `subject`, `recording`, or `clip` (random and stratified, as most papers do it)."""
    from sklearn.model_selection import StratifiedGroupKFold

    require_known("kind of split", ("subject", "recording", "clip"), by)
    if folds < 2:
        raise ValueError(f"Expected at least 2 folds, but got {folds}.")
    subjects, copies = clips.subjects, twins(clips)
    note = "; the same people are in training and test"
    if by == "subject" and None in subjects:
        raise ValueError(
            f"A split by subject needs the subject of every clip, but these have none: "
            f"{listed(clips.ids[np.equal(subjects, np.array(None))])}. Give subjects, or split by recording."
        )
    if len(set(subjects)) == 1 and None not in subjects:
        by, note = "recording" if by == "subject" else by, ", within person"
    groups = {"subject": subjects, "recording": np.array(clips.recordings), "clip": copies}[by]
    paired = by == "subject" and any(PAIR in subject for subject in set(subjects))
    count = len(set(groups))
    if count < folds and not paired:
        remedy = "Use fewer folds" if count > 1 else "Cut it into clips, and split by clip"
        raise ValueError(f"{folds} folds by {by} need {folds} {by}s, but the data has {count}. {remedy}.")

    if by == "subject":
        fold_of = assign_folds(groups, count if paired else folds, random_state)
        tests = [np.flatnonzero(fold_of == fold) for fold in range(fold_of.max() + 1)]
    else:
        strata = (clips.labels if labels is None else labels).astype(str)
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=random_state)
        tests = [test for _, test in splitter.split(strata, strata, groups) if len(test)]

    splits = []
    for test in tests:
        barred = np.isin(copies, copies[test])
        if paired:
            people = set(subjects[test[0]].split(PAIR))
            barred |= [not people.isdisjoint(subject.split(PAIR)) for subject in subjects]
        if barred.all():
            raise ValueError(f"A split by {by} leaves nothing to train on: all clips share a person or are copies.")
        splits.append((np.flatnonzero(~barred), test))
    if paired:
        return Folds(splits, f"{count} folds, each holding out one pair and every clip with either of its people")
    return Folds(splits, f"{folds} folds by {by}" + ("" if by == "subject" else note))
