"""Many plain 3D skeletons as one body, so that their angles are found at once.

A skeleton is plain if it has no skin markers, and nothing that the check against anatomy might put right or refuse.
"""

from collections.abc import Sequence

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.kinematics import direction, dot, norm, square_to
from kinehub.core.body.vocabulary import SIDES, sided

_LIMBS = ("hip", "knee", "ankle", "foot", "heel", "shoulder", "elbow", "wrist")
POINTS = (*sided(*_LIMBS), "neck", "nose", *sided("ear"))
_PARENTS = {"ankle": "knee", "heel": "ankle", "foot": "ankle", "elbow": "shoulder", "wrist": "elbow"}
_STEP = 3  # frames between those that are checked, as the faults hold for most of a clip


class Skeletons:
    """Offers what `angles_in_space` takes of a `Body`. `values` is the batch's frames × the named points × 3."""

    def __init__(self, batch: Batch, names: Sequence[str], values: np.ndarray) -> None:
        by_point = np.ascontiguousarray(values.transpose(1, 2, 0)).mT  # whole coordinates in a row are faster
        self.batch, self._points = batch, dict(zip(names, by_point, strict=True))
        self._nothing = np.full_like(by_point[0], np.nan)
        self.trunk = self["neck"] - (self["left_hip"] + self["right_hip"]) / 2
        self.pelvis_axes = self._nothing, self._nothing
        up = direction(self.trunk)
        self.thorax_axes = direction(square_to(self["right_shoulder"] - self["left_shoulder"], up)), up

    def __getitem__(self, point: str) -> np.ndarray:
        return self._points.get(point, self._nothing)

    marker = __getitem__

    def axis(self, point: str) -> np.ndarray:
        return self._nothing

    def stored(self, side: str, name: str) -> float:
        return np.nan


def are_plain(skeletons: Skeletons) -> np.ndarray:
    """Whether each clip has depth and a whole trunk, and is far from any fault that `anatomy.checked` looks for."""
    batch = skeletons.batch.replace(offsets=-(-skeletons.batch.offsets // _STEP))
    at = {point: np.asfortranarray(skeletons[point][::_STEP]) for point in POINTS}

    def pair(part: str) -> np.ndarray:
        return direction(at[f"right_{part}"] - at[f"left_{part}"])

    def middle(part: str) -> np.ndarray:
        return (at[f"left_{part}"] + at[f"right_{part}"]) / 2

    def bent(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        return np.where(dot(direction(upper), direction(lower)) < np.cos(np.radians(40)), 1, np.nan)[:, None]

    hip, knee, ankle, foot, heel = map(middle, _LIMBS[:5])
    across, thigh, shank, trunk = pair("hip"), knee - hip, ankle - knee, at["neck"] - hip
    has_heel = batch.per_frame(batch.sum(np.isfinite(heel[:, 0])) > 0)[:, None]
    foot = foot - np.where(has_heel, heel, ankle)
    is_plain = batch.sum(np.isfinite(dot(trunk, pair("shoulder")))) > 0
    depths = np.abs(np.stack([across, thigh, trunk])[..., :2]).sum(axis=0)
    is_plain &= (batch.sum(depths > 1e-5) > 0).all(axis=1)
    rights = [pair("shoulder"), pair("knee"), np.cross(at["nose"] - middle("ear"), trunk)]
    rights += [bent(thigh, shank) * np.cross(shank, thigh), bent(shank, foot) * np.cross(shank, foot)]
    for cosines in (dot(direction(right), across) for right in rights):
        is_plain &= batch.sum(cosines < -0.5) <= batch.sum(cosines > 0.5) / 2
    for part, parent in _PARENTS.items():
        ends, starts = (np.array([at[point] for point in sided(each)]) for each in (part, parent))
        is_plain &= ~(batch.mean((norm(ends - starts[::-1]) - norm(ends - starts)).sum(axis=0)) < 0)
    for side in SIDES:
        ratios = norm(at[f"{side}_knee"] - at[f"{side}_hip"]) / norm(at[f"{side}_ankle"] - at[f"{side}_knee"])
        is_plain &= batch.sum((ratios < 0.5) | (ratios > 2)) <= batch.sum(np.isfinite(ratios)) / 4
    return is_plain
