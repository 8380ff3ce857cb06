"""Finds or estimates the body's points in many clips at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.kinematics import cross, direction, dot, norm
from kinehub.core.body.names import candidates
from kinehub.core.body.vocabulary import DERIVED, FURTHER_DERIVED, SIDES, sided

OUTWARDS = {"left": -1.0, "right": 1.0}  # along the body's axis from left to right
_USUAL_PELVIS_WIDTH = 0.24  # metres, for data in another unit
_PELVIS_MARKERS = ("left_asis", "right_asis", "sacrum")
# Where nothing else gives a hip, as in a picture, it lies this far along the way from the pelvis to the knee.
_ROUGH_HIPS = {
    f"{s}_hip": [{f"{s}_asis": 0.6, "sacrum": 0.22, f"{s}_knee": 0.18}, {f"{s}_trochanter": 1.0}] for s in SIDES
}


def body_points(batch: Batch, points: Sequence[str]) -> np.ndarray:
    """Find or estimate points of the body, whatever the recording calls them.

    A point is the joint that bears one of its names. Where there is none, or a clip never shows it, the point is
    estimated from others: hips from the pelvis markers, a head from the head markers, a wrist from its pair. One choice
    holds for the whole of a clip, so that no point jumps at a gap.

    Parameters
    ----------
    batch
        Skeletons in 2D or 3D.
    points
        Names of the vocabulary, such as `left_hip`.

    Returns
    -------
    ndarray
        Frames × persons × points × coordinates, NaN where a point cannot be had.
    """
    columns, finder = candidates(batch.joints), PointFinder(batch)
    result = batch.positions.take([columns.get(point, (0,))[0] for point in points], axis=2)
    starts_unseen = np.isnan(result[batch.offsets[:-1], :, :, 0]).any(axis=(0, 1))
    for index, point in enumerate(points):
        if point not in columns or starts_unseen[index]:
            result[:, :, index] = finder[point]
    return result


def has_point(batch: Batch, point: str) -> bool:
    """Whether the batch's names allow a point to be found or estimated."""
    if point in candidates(batch.joints) or _is_from_pelvis(batch, point):
        return True
    return any(all(has_point(batch, part) for part in rule) for rule in _rules(point))


def never_shown(batch: Batch, values: np.ndarray) -> np.ndarray:
    """For each clip, where values of frames × … × coordinates are NaN throughout."""
    return batch.sum(np.isfinite(values[..., 0])) == 0


def _rules(point: str) -> list[dict[str, float]]:
    return DERIVED.get(point, []) + FURTHER_DERIVED.get(point, []) + _ROUGH_HIPS.get(point, [])


def _is_from_pelvis(batch: Batch, point: str) -> bool:
    is_hip_in_space = point in sided("hip") and batch.positions.shape[3] == 3
    return is_hip_in_space and all(has_point(batch, marker) for marker in _PELVIS_MARKERS)


class PointFinder:
    """`finder[point]` is frames × persons × coordinates, and `finder.origins[point]` says where it came from."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.origins: dict[str, str] = {}
        self._found: dict[str, np.ndarray] = {}

    def __getitem__(self, point: str) -> np.ndarray:
        if point not in self._found:
            self._found[point] = self._first_shown(point)
        return self._found[point]

    def _first_shown(self, point: str) -> np.ndarray:
        result = np.full_like(self.batch.positions[:, :, 0], np.nan)
        is_lacking = np.ones((len(self.batch), result.shape[1]), bool)
        for origin, values in self._choices(point):
            is_used = is_lacking & np.logical_or.reduceat(np.isfinite(values[..., 0]), self.batch.offsets[:-1])
            if is_used.any():
                self.origins.setdefault(point, origin)
            if is_used.all():
                return values
            np.copyto(result, values, where=self.batch.per_frame(is_used)[..., None])
            is_lacking &= ~is_used
            if not is_lacking.any():
                break
        return result

    def _choices(self, point: str) -> Iterator[tuple[str, np.ndarray]]:
        for index in candidates(self.batch.joints).get(point, ()):
            yield self.batch.joints[index], self.batch.positions[:, :, index]
        if _is_from_pelvis(self.batch, point):
            hip = self._hip(point.removesuffix("_hip"))
            yield f"estimated from {self._listed(_PELVIS_MARKERS)} by Harrington's regression", hip
        for rule in _rules(point):
            if all(has_point(self.batch, part) for part in rule):
                values = np.sum([self[part] * weight for part, weight in rule.items()], axis=0)
                yield f"estimated from {self._listed(tuple(rule))}", values

    def name(self, point: str) -> str:
        """The recording's own name for a point that was found, and else the vocabulary's."""
        origin = self.origins.get(point, "")
        return origin if origin in self.batch.joints else point

    def _listed(self, points: Sequence[str]) -> str:
        return ", ".join(map(self.name, points))

    def _hip(self, side: str) -> np.ndarray:
        """The regression of Harrington et al. (2007) on the pelvis's width and depth."""
        left, right, back = (self[marker] for marker in _PELVIS_MARKERS)
        front, across = (left + right) / 2, direction(right - left)
        up = direction(cross(across, front - back))
        ahead = cross(up, across)
        # Mirrored axes turn the cross product over, so the trunk, or else the legs, say which way is up.
        trunk, legs = (self._mean(dot(up, self[point] - front)) for point in ("neck", f"{side}_ankle"))
        up = np.where(np.where(np.isnan(trunk), -legs, trunk) < 0, -up, up)
        width, depth = self._mean(norm(right - left)), self._mean(norm(front - back))
        metre = 1.0 if self.batch.unit == "m" else width / _USUAL_PELVIS_WIDTH
        middle = front - (0.24 * depth + 0.0099 * metre) * ahead - (0.30 * width + 0.0109 * metre) * up
        return middle + OUTWARDS[side] * (0.33 * width + 0.0073 * metre) * across

    def _mean(self, per_frame: np.ndarray) -> np.ndarray:
        return self.batch.per_frame(self.batch.mean(per_frame))[..., None]
