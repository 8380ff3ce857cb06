"""Estimates the trunk, head, hands and feet from the limbs, for clips that lack joints which a model was trained on."""

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import Joints, combine, identify, recipe, standard_names
from kinehub.core.body.vocabulary import DERIVED, SIDES
from kinehub.transforms.to_skeleton import with_joints

# A point continues the segment from one point to another, by a share of that segment's length.
_BEYOND_TRUNK = {"upper_neck": 0.15, "head": 0.35, "nose": 0.35, "head_top": 0.55}
_BEYOND_LIMB = {
    "hand": ("elbow", "wrist", 0.3),
    "thumb": ("elbow", "wrist", 0.4),
    "hand_tip": ("elbow", "wrist", 0.6),
    "heel": ("knee", "ankle", 0.1),
    "foot": ("knee", "ankle", 0.15),
}


def _rules() -> dict[str, dict[str, float]]:
    """Each point as a weighted sum of the limbs' joints and of earlier points."""
    rules = {point: DERIVED[point][0] for point in ("pelvis", "neck", "spine", "chest", "left_collar", "right_collar")}
    for point, share in _BEYOND_TRUNK.items():
        rules[point] = {"pelvis": -share, "neck": 1 + share}
    for side in SIDES:
        for part, (start, end, share) in _BEYOND_LIMB.items():
            rules[f"{side}_{part}"] = {f"{side}_{start}": -share, f"{side}_{end}": 1 + share}
    return rules


_RULES = _rules()


def with_estimated_joints(batch: Batch, joints: Joints, required: Joints) -> Batch:
    """The batch with these joints. `required` ones that a clip never shows are estimated, if they have a rule."""
    batch = _with_blank_joints(batch, joints)
    if not np.isnan(batch.values).any():
        return batch
    values, found = batch.values.copy(), identify(joints)
    never_shown = batch.sum(np.isfinite(values[:, 0, :, 0])) == 0
    for point, rule in _RULES.items():
        index = found.get(point)
        parts = [(made, weight) for part, weight in rule.items() if (made := recipe(joints, part))]
        if index is not None and joints[index] in required and len(parts) == len(rule):
            frames = batch.per_frame(never_shown[:, index])
            values[frames, :, index] = sum(weight * combine(values[frames], made) for made, weight in parts)
    return batch.replace(values=values)


def _with_blank_joints(batch: Batch, joints: Joints) -> Batch:
    """The batch with these joints, which are NaN where it lacks one that has a rule."""
    if set(joints) <= set(batch.joints):
        return with_joints(batch, joints)
    points = np.array(standard_names(joints))
    lacking = np.array([point in _RULES and not recipe(batch.joints, point) for point in points])
    if lacking.all() or not lacking.any():
        return with_joints(batch, joints)
    at_hand = with_joints(batch, tuple(points[~lacking].tolist()))
    frames, persons, _, dims = at_hand.values.shape
    values = np.full((frames, persons, len(joints), dims), np.nan, np.float32)
    values[:, :, ~lacking] = at_hand.values
    return at_hand.replace(values=values, joints=joints, confidence=None)
