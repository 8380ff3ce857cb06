"""The angles of many plain 3D skeletons at once, where `joint_angles` takes one clip at a time.

A skeleton is plain if it has no skin markers, and nothing that the check against anatomy might put right or refuse.
A test holds these angles equal to those of `pose_angles.angles_in_space`.
"""

import numpy as np

from kinehub.analysis.biomechanics.limb_angles import ball_joint, bent_axis, knee_flexion, rise, turn
from kinehub.analysis.biomechanics.pose_angles import _LEAST_UPRIGHT, _USUAL_FOOT_SLOPE, _meaningful
from kinehub.analysis.measuring.movement import Columns, first_where, last_where
from kinehub.core.batch import Batch, counting
from kinehub.core.body.centres import swung
from kinehub.core.body.kinematics import degrees_between, direction, dot, norm, square_to
from kinehub.core.body.points import OUTWARDS
from kinehub.core.body.vocabulary import SIDES, sided

_LIMBS = ("hip", "knee", "ankle", "foot", "heel", "shoulder", "elbow", "wrist")
POINTS = (*sided(*_LIMBS), "neck", "nose", *sided("ear"))
_PARENTS = {"ankle": "knee", "heel": "ankle", "foot": "ankle", "elbow": "shoulder", "wrist": "elbow"}
_STEP = 3  # frames between those that are checked, as the faults hold for most of a clip
_UP = np.array([0, 0, 1], np.float32)


def are_plain(batch: Batch, at: Columns) -> np.ndarray:
    """Whether each clip has depth and a whole trunk, and is far from any fault that `anatomy.checked` looks for."""
    batch = batch.replace(offsets=-(-batch.offsets // _STEP))
    at = {point: np.asfortranarray(values[::_STEP]) for point, values in at.items()}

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


def plain_angles(batch: Batch, at: Columns) -> Columns:
    """The usual angles from the `POINTS`. Each clip begins with an extra frame of NaN, which parts it from others."""
    starts, hips = batch.offsets[:-1], (at["left_hip"] + at["right_hip"]) / 2
    trunk, width = at["neck"] - hips, at["right_hip"] - at["left_hip"]
    across, shoulders, chest_up = direction(width), at["right_shoulder"] - at["left_shoulder"], direction(trunk)
    up, chest_right = direction(square_to(trunk, across)), direction(square_to(shoulders, chest_up))
    level = across * (1 - _UP)
    right = np.where(norm(level)[:, None] > 0.35, direction(level), np.nan)
    ahead, hips_ahead, chest_ahead = np.cross(_UP, right), np.cross(up, across), np.cross(chest_up, chest_right)
    up[starts] = chest_up[starts] = _UP
    angles: Columns = {}
    for side, out in OUTWARDS.items():
        hip, knee, ankle, toe, heel, shoulder, elbow, wrist = (at[f"{side}_{part}"] for part in _LIMBS)
        thigh, shank, arm = knee - hip, ankle - knee, elbow - shoulder
        thigh[starts] = arm[starts] = -_UP  # a hanging limb ends any raising of the clip before
        flexion, abduction = ball_joint(thigh, out * across, hips_ahead, up)
        along = direction(thigh)
        unturned = np.where(np.abs(abduction)[:, None] < 65, square_to(across, along), np.nan)
        raised = ball_joint(arm, out * chest_right, chest_ahead, chest_up)
        own = {
            "hip_flexion": flexion,
            "hip_abduction": abduction,
            "hip_rotation": out * turn(unturned, bent_axis(thigh, shank), -along),
            "knee_flexion": knee_flexion(thigh, shank, swung(across, up, thigh)),
            "knee_frontal": turn(thigh, shank, -out * ahead, _LEAST_UPRIGHT),
            "ankle_flexion": _ankle_flexion(batch, shank, ankle, toe, heel),
            "shoulder_flexion": raised[0],
            "shoulder_abduction": raised[1],
            "elbow_flexion": degrees_between(arm, wrist - elbow),
        }
        angles |= {f"{side}_{name}": values for name, values in own.items()}
    angles["pelvis_obliquity"] = rise(-across, _UP)
    angles["pelvis_rotation"] = turn(_mean_right(batch, right, hips, norm(width)), right, _UP)
    angles["trunk_sagittal"], angles["trunk_frontal"] = turn(_UP, trunk, -right), turn(_UP, trunk, ahead)
    angles["trunk_transverse"] = turn(across, shoulders, _UP)
    return _meaningful(angles)


def _ankle_flexion(batch: Batch, shank: np.ndarray, ankle: np.ndarray, toe: np.ndarray, heel: np.ndarray) -> np.ndarray:
    """Without a heel, the foot is taken to be flat where the ankle is lowest."""
    foot, heights = toe - ankle, np.where(np.isfinite(toe[:, 2]), ankle[:, 2], np.nan)
    is_low = heights <= batch.per_frame(_quantiles(batch, heights, 0.25))
    slopes = -_quantiles(batch, np.where(is_low, rise(foot, _UP), np.nan), 0.5)
    slopes = np.where((slopes > -5) & (slopes < 50), slopes, _USUAL_FOOT_SLOPE)
    has_heel = batch.per_frame(batch.sum(np.isfinite((toe - heel)[:, 0])) > 0)
    return rise(np.where(has_heel[:, None], toe - heel, foot), -shank) + batch.per_frame(slopes) * ~has_heel


def _mean_right(batch: Batch, right: np.ndarray, hips: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The right of each clip's direction of travel, or of its mean heading."""
    mean, is_seen = direction(batch.mean(right)), np.isfinite(hips[:, 0])
    travelled = np.cross(hips[last_where(batch, is_seen)] - hips[first_where(batch, is_seen)], _UP)
    travels = (norm(travelled) > 4 * _quantiles(batch, widths, 0.5)) & (degrees_between(travelled, mean) < 30)
    return batch.per_frame(np.where(travels[:, None], direction(travelled), mean))


def _quantiles(batch: Batch, values: np.ndarray, share: float) -> np.ndarray:
    """Each clip's quantile, without NaN."""
    rows, padded = np.arange(len(batch)), np.full((len(batch), batch.lengths.max()), np.nan, values.dtype)
    padded[batch.per_frame(rows), counting(batch.lengths)] = values
    padded.sort(axis=1)
    at = share * np.maximum(np.isfinite(padded).sum(axis=1) - 1, 0)
    low, high = padded[rows, np.floor(at).astype(int)], padded[rows, np.ceil(at).astype(int)]
    return low + (high - low) * (at % 1)
