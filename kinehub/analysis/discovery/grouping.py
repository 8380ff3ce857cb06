"""Cuts sequences of unit vectors where they change, and groups the pieces."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from kinehub.zoo.encoders.trained import unit_length

# Costs are in steps of a wholly different movement. All were chosen on recordings joined from short labelled clips.
_CUT_COST, _SWITCH_COST = 2.5, 3.5
_LEAST_EXPLAINED = 0.012  # of the variance of all steps, for one more group
_SHORTEST, _LONGEST, _STRIDE = 4, 96, 2  # steps, for the first cuts
_MOST_SAMPLES = 3000  # of steps, from which the groups are formed
_REFINEMENTS = 2


def group_steps(sequences: list[np.ndarray], groups: int | None) -> tuple[list[np.ndarray], np.ndarray]:
    """A group for each step of each sequence, and the groups' centres. Groups are numbered from the largest."""
    cuts = list(map(_change_points, sequences))
    pieces = unit_length(np.vstack([np.add.reduceat(own, at[:-1]) for own, at in zip(sequences, cuts, strict=True)]))
    lengths = np.concatenate([np.diff(at) for at in cuts])
    if groups and groups > len(pieces):
        raise ValueError(
            f"Expected at least {groups} pieces for {groups} groups, but found {len(pieces)}. "
            "Ask for fewer groups, or for shorter actions."
        )
    centres = _first_centres(sequences, pieces, lengths, groups)
    of_steps = np.repeat((pieces @ centres.T).argmax(axis=1), lengths)
    paths = np.split(of_steps, np.cumsum([len(own) for own in sequences])[:-1])
    for _ in range(_REFINEMENTS):
        centres = _centres(sequences, paths)
        refined = [_best_path(own @ centres.T) for own in sequences]
        if groups and len(np.unique(np.concatenate(refined))) < len(centres):
            break
        paths = refined
    names, sizes = np.unique(np.concatenate(paths), return_counts=True)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    paths = [ranks[np.searchsorted(names, path)] for path in paths]
    return paths, _centres(sequences, paths)


def _change_points(steps: np.ndarray) -> np.ndarray:
    """The cuts, with both ends, that leave the least variance within pieces for their cost."""
    places = np.append(np.arange(0, max(len(steps) - 1, 1), _STRIDE), len(steps))
    totals = np.insert(np.add.reduceat(steps, places[:-1]).cumsum(axis=0, dtype=float), 0, 0, axis=0)
    squares = (totals**2).sum(axis=1)
    best, before = np.zeros(len(places)), np.zeros(len(places), int)
    for end in range(1, len(places)):
        starts = slice(max(0, end - _LONGEST // _STRIDE), max(1, end - _SHORTEST // _STRIDE + 1))
        explained = (squares[end] + squares[starts] - 2 * totals[starts] @ totals[end]) / (places[end] - places[starts])
        gains = best[starts] + explained - _CUT_COST
        before[end], best[end] = starts.start + gains.argmax(), gains.max()
    cuts = [len(places) - 1]
    while cuts[-1]:
        cuts.append(before[cuts[-1]])
    return places[cuts[::-1]]


def _first_centres(
    sequences: list[np.ndarray], pieces: np.ndarray, lengths: np.ndarray, groups: int | None
) -> np.ndarray:
    """By Ward's method on the pieces, each counted by its length."""
    count = lengths.sum()
    at = np.linspace(0, count - 1, min(_MOST_SAMPLES, count // _SHORTEST + 2))
    samples = pieces[np.searchsorted(lengths.cumsum(), at, side="right")]
    tree = linkage(samples, "ward")
    mean = sum(own.sum(axis=0, dtype=float) for own in sequences) / count
    scatter = len(samples) * max(1 - np.vdot(mean, mean), 1e-6)
    found = fcluster(tree, groups or 1 + (tree[:, 2] ** 2 / 2 > _LEAST_EXPLAINED * scatter).sum(), "maxclust")
    return _centres([samples], [found])


def _centres(sequences: list[np.ndarray], paths: list[np.ndarray]) -> np.ndarray:
    """The mean direction of each group that occurs."""
    names = np.unique(np.concatenate(paths))[:, None]
    sums = [(path == names).astype(np.float32) @ own for own, path in zip(sequences, paths, strict=True)]
    return unit_length(np.sum(sums, axis=0))


def _best_path(likeness: np.ndarray) -> np.ndarray:
    """The group of each step that gives the most likeness, less a cost for each switch (Viterbi's algorithm)."""
    totals = likeness.astype(float)
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1], totals[step - 1].max() - _SWITCH_COST)
    path, leaders = np.empty(len(totals), int), totals.argmax(axis=1)
    is_behind = totals < totals.max(axis=1, keepdims=True) - _SWITCH_COST
    group = leaders[-1]
    for step in reversed(range(len(totals))):
        group = path[step] = leaders[step] if is_behind[step, group] else group
    return path
