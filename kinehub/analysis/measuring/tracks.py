"""The path of a named point, on the side that moves more."""

from collections.abc import Sequence

import numpy as np

from kinehub.analysis.measuring.filtering import without_spikes
from kinehub.core.batch import Batch
from kinehub.core.body.joints import combine, possible_recipes, standard_names
from kinehub.core.body.points import PointFinder, has_point
from kinehub.core.body.vocabulary import sided
from kinehub.core.errors import unknown

_USUAL_POINTS = ("wrist", "hand", "pelvis", "ankle")


def one_person(batch: Batch, person: int) -> Batch:
    persons = batch.positions.shape[1]
    if not 0 <= person < persons:
        raise ValueError(f"Expected a person from 0 to {persons - 1}, but got {person}.")
    return batch.replace(values=batch.positions[:, person : person + 1], confidence=None)


def usual_point(batch: Batch) -> str:
    """The point to follow where none is named: a wrist, or else the next of the usual ones, or the most mobile."""
    finder = PointFinder(batch)
    for point in _USUAL_POINTS if len(batch.joints) > 1 else ():
        if any(has_point(batch, name) and np.isfinite(finder[name]).any() for name in (point, *sided(point))):
            return point
        for index, name in enumerate(batch.joints):  # one arm's markers often have no side
            if name.lower() == point and np.isfinite(batch.positions[:, 0, index]).any():
                return name
    return batch.joints[_spreads(batch, batch.positions[:, 0]).sum(axis=0).argmax()]


def track(batch: Batch, point: str, sides: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Frames × coordinates of a point, and its name in each clip.

    A name without a side means the clip's own among `sides`, and else the side that moves more.
    """
    found = {name: path for name in (point, *sided(point)) if (path := _path(batch, name)) is not None}
    if not found:
        raise unknown("point", point, batch.joints)
    names = [point] if point in batch.joints else [name for name in found if name != point] or [point]
    paths = np.stack([found[name] for name in names], axis=1)
    chosen = _spreads(batch, paths).argmax(axis=1)
    for index, name in enumerate(names if sides is not None else ()):
        chosen[sides == name.partition("_")[0]] = index
    return paths[np.arange(len(paths)), batch.per_frame(chosen)], np.array(names)[chosen]


def followed(batch: Batch, point: str, sides: np.ndarray, cutoff: float | None) -> tuple[np.ndarray, np.ndarray]:
    """As `track`, for the point whose speed is measured. Only a filtered path loses its spikes."""
    path, names = track(batch, point, sides)
    if batch.anchor == "body" and standard_names([point]) == ("pelvis",):  # which is pinned in place
        return np.full(path.shape, np.nan), names
    return (without_spikes(batch, path) if cutoff else path).astype(float), names


def between(batch: Batch, pair: Sequence[str], sides: np.ndarray) -> np.ndarray:
    """Frames × coordinates from one point to another, which is on the first one's side unless it names its own."""
    start, names = track(batch, pair[0], sides)
    end, others = track(batch, pair[1], np.char.partition(names, "_")[:, 0])
    if (names == others).any():
        raise ValueError(f"Expected two points for a distance, but got {names[0]} twice. Name the side of each.")
    return (end - start).astype(float)


def _path(batch: Batch, name: str) -> np.ndarray | None:
    if name in batch.joints:
        return batch.positions[:, 0, batch.joints.index(name)]
    (point,) = standard_names([name])
    if has_point(batch, point):
        return PointFinder(batch)[point][:, 0]
    (made,) = possible_recipes(batch.joints, (name,))
    return None if made is None else combine(batch.positions, made)[:, 0]


def _spreads(batch: Batch, paths: np.ndarray) -> np.ndarray:
    """Clips × points: how widely each path spreads, which counts less the more of it is lost, and -1 if all is."""
    spreads = batch.mean((paths - batch.per_frame(batch.mean(paths))) ** 2).sum(axis=2)
    return np.nan_to_num(spreads * batch.mean(np.isfinite(paths[..., 0]) * 1.0) ** 2, nan=-1)
