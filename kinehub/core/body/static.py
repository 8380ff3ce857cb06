"""Carries markers that were worn only for a static trial into the moving ones."""

from dataclasses import replace

import numpy as np

from kinehub.core.body.kinematics import direction, dot, norm, square_to
from kinehub.core.body.landmarks import Landmarks, is_shown
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip

_PARENTS = {"knee": "hip", "ankle": "knee", "elbow": "shoulder"}


def with_static_markers(clip: Clip, static: Clip, person: int = 0) -> Clip:
    """The clip with the knee, ankle and elbow markers that only the static trial shows, moved with their segments."""
    if (clip.unit, clip.positions.shape[3], static.positions.shape[3]) != (static.unit, 3, 3):
        raise ValueError(f"Expected clip {clip.id!r} and its static trial {static.id!r} in 3D and in one unit.")
    moving, still = Landmarks(clip, person), Landmarks(static)
    shared = {
        name: (_mean(still.column(static.joints.index(name))), moving.column(index))
        for index, name in enumerate(clip.joints)
        if name in static.joints and is_shown(moving.column(index))
    }
    added = {}
    for side in SIDES:
        shared[f"{side}_hip"] = _mean(still[f"{side}_hip"]), moving[f"{side}_hip"]
        for joint, parent in _PARENTS.items():
            start, end = _mean(still[f"{side}_{parent}"]), _mean(still[f"{side}_{joint}"])
            other = _mean(still[f"{SIDES[side == 'left']}_{joint}"])
            cluster = [pair for pair in shared.values() if _is_on_segment(pair[0], start, end, other)]
            for point in (f"{side}_{joint}", f"{side}_medial_{joint}"):
                if len(cluster) >= 3 and is_shown(still[point]) and not is_shown(moving[point]):
                    added[still.finder.name(point)] = _carried(_mean(still[point]), cluster)
    kept = [index for index, name in enumerate(clip.joints) if name not in added]
    values = np.full((*clip.values.shape[:2], len(kept) + len(added), 3), np.nan, np.float32)
    values[:, :, : len(kept)] = clip.values[:, :, kept]
    for index, track in enumerate(added.values(), len(kept)):
        values[:, person, index] = track
    return replace(clip, values=values, joints=(*(clip.joints[index] for index in kept), *added), confidence=None)


def _mean(track: np.ndarray) -> np.ndarray:
    return np.nanmean(track, axis=0) if is_shown(track) else track[0]


def _is_on_segment(marker: np.ndarray, start: np.ndarray, end: np.ndarray, other_end: np.ndarray) -> bool:
    """Whether a marker lies on the segment from start to end, and not on the limb beside it."""
    length, bone = norm(end - start), direction(end - start)
    if norm(marker - start) < 0.01 * length:
        return True
    is_along = 0.15 < dot(marker - start, bone) / length < 1.05
    is_near = norm(square_to(marker - start, bone)) < 0.3 * length
    return bool(is_along and is_near and not dot(marker - (end + other_end) / 2, other_end - end) > 0)


def _carried(point: np.ndarray, cluster: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """A point of the static trial in each frame, by the rigid motion that best fits the cluster's markers there."""
    still, moving = np.array([at for at, _ in cluster]), np.stack([track for _, track in cluster], axis=1)
    seen = np.isfinite(moving[..., :1])
    weights = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    start, end = (weights * still).sum(axis=1), (weights * np.nan_to_num(moving)).sum(axis=1)
    spread = (weights * (still - start[:, None])).transpose(0, 2, 1) @ np.nan_to_num(moving - end[:, None])
    left, _, right = np.linalg.svd(spread)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]  # a rotation, never a reflection
    carried = end + np.einsum("fi,fij->fj", point - start, left @ right)
    return np.where(seen.sum(axis=1) >= 3, carried, np.nan)
