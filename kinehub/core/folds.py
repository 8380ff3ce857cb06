"""Cross-validation folds in which no person and no identical clip lies on both sides."""

import warnings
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
    by: str  # what they keep apart


def duplicates(clips: Clips) -> np.ndarray:
    """A number per clip, equal for clips with identical values."""
    digests = [
        blake2b(values.tobytes(), digest_size=16).hexdigest()
        for batch in clips.batches()
        for values in np.split(batch.values, batch.offsets[1:-1])
    ]
    return np.unique(digests, return_inverse=True)[1]


def people_in(subject: str | None) -> set[str]:
    """The one person that a subject names, or those of a pair."""
    if not subject:
        return set()
    people = subject.split(PAIR)
    return set(people) if all(people) else {subject}  # "ACL+" is no pair


def people_of(clips: Clips) -> set[str]:
    """Everyone whom the clips name, with pairs taken apart."""
    return {person for subject in set(clips.subjects) for person in people_in(subject)}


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
    """Folds by `subject`, `recording`, or `clip` (random and stratified, as most papers do it).

    There are fewer than `folds` where there are fewer to hold out.
    """
    require_known("kind of split", ("subject", "recording", "clip"), by)
    if folds < 2:
        raise ValueError(f"Expected at least 2 folds, but got {folds}.")
    subjects, copies = clips.subjects, duplicates(clips)
    if by == "subject" and None in subjects:
        raise ValueError(
            f"A split by subject needs the subject of every clip, but these have none: "
            f"{listed(clips.ids[np.equal(subjects, np.array(None))])}. Give subjects, or split by recording."
        )
    is_one_person = len(set(subjects)) == 1 and None not in subjects
    if by == "subject" and not is_one_person:
        held_out, protocol = _by_subject(subjects, folds, random_state)
    else:
        by = "clip" if by == "clip" else "recording"
        groups = copies if by == "clip" else np.array(clips.recordings)
        tests = _stratified(groups, (clips.labels if labels is None else labels).astype(str), by, folds, random_state)
        held_out = [(test, test) for test in tests]
        note = ", within person" if is_one_person else "; the same people are in training and test"
        protocol = f"{len(tests)} folds by {by}{note}"

    splits = [
        (np.flatnonzero(~barred & ~np.isin(copies, copies[test])), np.flatnonzero(test)) for test, barred in held_out
    ]
    if not all(len(train) for train, _ in splits):
        raise ValueError(
            f"A split by {by} leaves nothing to train on: all clips are copies, or share a person. "
            f"{PAIR!r} in a subject joins two people."
        )
    return Folds(splits, protocol, by)


def _by_subject(subjects: np.ndarray, folds: int, random_state: int) -> tuple[list[tuple[np.ndarray, np.ndarray]], str]:
    """For each fold, the clips to test and those that may not be trained on; and the protocol.

    People who appear together stay in one fold. Where pairs link too many for that, each pair is a fold.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    names, codes = np.unique(subjects, return_inverse=True)
    members = [(code, person) for code, name in enumerate(names) for person in people_in(name)]
    rows, people = map(np.array, zip(*members, strict=True))
    shown = csr_array((np.ones(len(rows)), (rows, np.unique(people, return_inverse=True)[1])))
    linked = shown @ shown.T
    circles, circle_of = connected_components(linked)
    are_all_pairs = len(rows) >= 2 * len(names)
    if circles == 1 or (are_all_pairs and circles < min(folds, len(names))):
        held_out = [(codes == code, row[codes] > 0) for code, row in enumerate(linked.toarray())]
        return held_out, f"{len(names)} folds, each holding out one pair and every clip with either of its people"
    fold_of = assign_folds(circle_of[codes], folds, random_state)
    tests = [fold_of == fold for fold in np.unique(fold_of)]
    return [(test, test) for test in tests], f"{len(tests)} folds by subject"


def _stratified(groups: np.ndarray, labels: np.ndarray, by: str, folds: int, random_state: int) -> list[np.ndarray]:
    """For each fold, the clips to test: whole groups, with a like share of each label."""
    from sklearn.model_selection import StratifiedGroupKFold

    count, largest_class = len(set(groups)), np.unique(labels, return_counts=True)[1].max()
    if count < 2:
        remedy = "Record more" if by == "clip" else "Record more, or cut it into clips and split by clip"
        raise ValueError(f"Accuracy cannot be measured on one {by}, since none would be left to train on. {remedy}.")
    if largest_class < 2:
        raise ValueError(
            "Accuracy cannot be measured, since each label has one clip, and holding that out leaves nothing to learn "
            "the label from. Record each label again, or another person."
        )
    splitter = StratifiedGroupKFold(int(min(folds, count, largest_class)), shuffle=True, random_state=random_state)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # a result names those that it cannot measure
        tests = [test for _, test in splitter.split(labels, labels, groups) if len(test)]
    return [np.isin(np.arange(len(groups)), test) for test in tests]
