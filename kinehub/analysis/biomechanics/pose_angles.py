"""All the angles of one body, in space or in a picture's plane, and what keeps any of them from being had."""

from collections.abc import Collection
from itertools import pairwise, product

import numpy as np

from kinehub.analysis.biomechanics.limb_angles import ball_joint, bent_axis, knee_flexion, rise, turn
from kinehub.analysis.biomechanics.skeletons import Skeletons
from kinehub.analysis.within_clips import first_where, is_ever_shown, last_where, quantiles
from kinehub.core.body.centres import UP, Body, swung
from kinehub.core.body.kinematics import cross, degrees_between, direction, dot, norm, square_to
from kinehub.core.body.landmarks import first_shown, is_shown, usual
from kinehub.core.body.points import OUTWARDS
from kinehub.core.body.vocabulary import SIDES, sided

Angles = dict[str, np.ndarray]

_HIPS, _TRUNK = sided("hip"), (*sided("hip"), "neck")
# The points that each angle is made of. Those without a side of their own are on the angle's side.
_SIDED_NEEDS = {
    "hip_flexion": (*_HIPS, "knee"),
    "knee_flexion": ("hip", "knee", "ankle"),
    "ankle_flexion": ("knee", "ankle", "foot"),
    "hip_abduction": (*_HIPS, "knee"),
    "hip_rotation": (*_HIPS, "knee", "ankle"),
    "shoulder_flexion": (*sided("shoulder"), "elbow"),
    "shoulder_abduction": (*sided("shoulder"), "elbow"),
    "elbow_flexion": ("shoulder", "elbow", "wrist"),
    **{f"knee_{plane}": (*_HIPS, "knee", "ankle") for plane in ("sagittal", "frontal", "transverse")},
}
NEEDS = {
    f"{side}_{angle}": tuple(point if point.startswith(SIDES) else f"{side}_{point}" for point in points)
    for side, (angle, points) in product(SIDES, _SIDED_NEEDS.items())
} | {
    "pelvis_tilt": (*sided("asis"), "sacrum"),
    "pelvis_obliquity": _HIPS,
    "pelvis_rotation": _HIPS,
    "trunk_sagittal": _TRUNK,
    "trunk_frontal": _TRUNK,
    "trunk_transverse": (*_HIPS, *sided("shoulder")),
}
# For each side, the angles whose sign is turned over, so that the strides of both sides compare.
MIRRORED = {"left": ("pelvis_rotation", "trunk_frontal", "trunk_transverse"), "right": ("pelvis_obliquity",)}
_LEAST_LEVEL, _LEAST_UPRIGHT = 0.6, 0.5  # of a segment's length, for a knee seen from above and from ahead
# Beyond these degrees, a point is misplaced, a projection has folded over, or the person has turned round.
_MEANINGFUL = {
    "hip_flexion": (-100, 170),
    "knee_flexion": (-45, 180),
    "knee_frontal": (-90, 90),
    "ankle_flexion": (-85, 70),
    "pelvis_rotation": (-90, 90),
}
_USUAL_FOOT_SLOPE = 20.0  # degrees from the ankle down to the toe of a flat foot
_SEEN_FROM_AHEAD = {"hip": 0.3, "shoulder": 0.55}  # a pair's least width, in lengths of the thigh


def angles_in_space(
    body: Body | Skeletons,
    lab_right: np.ndarray | None = None,
    static: Body | None = None,
    names: Collection[str] = NEEDS,
) -> Angles:
    """The angles of a 3D body, with planes that turn with its pelvis unless the laboratory's right is given.

    The knee's projections are given only if they are among `names`.
    """
    across = direction(first_shown(body.pelvis_axes[0], body["right_hip"] - body["left_hip"]))
    up = direction(square_to(first_shown(body.pelvis_axes[1], body.trunk, UP), across))
    level = across * (1 - UP)
    level = np.where(norm(level)[:, None] > 0.35, direction(level), np.nan)  # one who lies on a side has no heading
    right = level if lab_right is None else lab_right
    chest_right, chest_up = body.thorax_axes
    ahead, hips_ahead, chest_ahead = cross(UP, right), cross(up, across), cross(chest_up, chest_right)
    starts, angles, projected = body.batch.offsets[:-1], {}, {}
    for side, out in OUTWARDS.items():
        thigh, shank = _segments(body, side, "hip", "knee", "ankle")
        flexion, abduction = ball_joint(thigh, out * across, hips_ahead, up, starts)
        angles[f"{side}_hip_flexion"], angles[f"{side}_hip_abduction"] = flexion, abduction
        along, axis = direction(thigh), body.axis(f"{side}_knee")
        if is_shown(axis):
            knee = turn(shank, thigh, axis)
        else:
            knee, axis = knee_flexion(thigh, shank, swung(across, up, thigh)), bent_axis(thigh, shank)
        angles[f"{side}_knee_flexion"] = knee if is_shown(knee) else degrees_between(thigh, shank)
        unturned = np.where(np.abs(abduction)[:, None] < 65, square_to(across, along), np.nan)
        angles[f"{side}_hip_rotation"] = out * turn(unturned, axis, -along)
        (foot, offset), axis = _foot(body, side, static), body.axis(f"{side}_ankle")
        ankle = turn(shank, foot, axis) - 90 if is_shown(axis) else rise(foot, -shank)
        angles[f"{side}_ankle_flexion"] = ankle + offset
        arm, forearm = _segments(body, side, "shoulder", "elbow", "wrist")
        shoulder = ball_joint(arm, out * chest_right, chest_ahead, chest_up, starts)
        angles[f"{side}_shoulder_flexion"], angles[f"{side}_shoulder_abduction"] = shoulder
        angles[f"{side}_elbow_flexion"] = degrees_between(arm, forearm)
        if f"{side}_knee_sagittal" in names:
            projected[f"{side}_knee_sagittal"] = turn(thigh, shank, -right)
        if f"{side}_knee_frontal" in names:
            projected[f"{side}_knee_frontal"] = turn(thigh, shank, -out * ahead, _LEAST_UPRIGHT)
        if f"{side}_knee_transverse" in names:  # near 180° when bent
            projected[f"{side}_knee_transverse"] = np.abs(turn(thigh, shank, UP, _LEAST_LEVEL))
    angles["pelvis_tilt"] = turn(UP, body.pelvis_axes[1], -across)
    angles["pelvis_obliquity"] = rise(-across, UP)
    angles["pelvis_rotation"] = turn(_mean_right(body, level) if lab_right is None else lab_right, level, UP)
    projected["trunk_sagittal"] = turn(UP, body.trunk, -right)
    projected["trunk_frontal"] = turn(UP, body.trunk, ahead)
    projected["trunk_transverse"] = turn(across, body.marker("right_shoulder") - body.marker("left_shoulder"), UP)
    if lab_right is None:
        return _meaningful(angles | projected)
    return _meaningful(angles) | {name: np.abs(angle) for name, angle in projected.items()}


def angles_in_picture(body: Body) -> Angles:
    """Flexions while a flat body is seen from the side, and abductions while it is seen from ahead or behind."""
    hips, shoulders = (_middle(body, part) for part in ("hip", "shoulder"))
    trunk = first_shown(body["neck"], shoulders) - hips
    up = direction(first_shown(trunk, UP))
    right, ahead = _views(body, trunk)
    angles = {}
    for side, out in OUTWARDS.items():
        thigh, shank = _segments(body, side, "hip", "knee", "ankle")
        arm, forearm = _segments(body, side, "shoulder", "elbow", "wrist")
        foot, offset = _foot(body, side)
        angles[f"{side}_hip_flexion"] = turn(-up, thigh, right)
        angles[f"{side}_knee_flexion"] = angles[f"{side}_knee_sagittal"] = turn(shank, thigh, right)
        angles[f"{side}_ankle_flexion"] = turn(shank, foot, right) - 90 + offset
        angles[f"{side}_hip_abduction"] = turn(-up, thigh, -out * ahead)
        angles[f"{side}_knee_frontal"] = turn(thigh, shank, -out * ahead)
        angles[f"{side}_shoulder_flexion"] = (turn(-up, arm, right) + 110) % 360 - 110
        angles[f"{side}_shoulder_abduction"] = (turn(-up, arm, -out * ahead) + 110) % 360 - 110
        angles[f"{side}_elbow_flexion"] = degrees_between(arm, forearm)
    angles["pelvis_tilt"] = turn(cross(UP, right), _middle(body, "asis") - body["sacrum"], -right)
    angles["pelvis_obliquity"] = turn(cross(ahead, UP), body["right_hip"] - body["left_hip"], ahead)
    angles["trunk_sagittal"] = turn(UP, trunk, -right)
    angles["trunk_frontal"] = turn(UP, trunk, ahead)
    return {name: angle for name, angle in _meaningful(angles).items() if is_shown(angle)}


def lacking_points(body: Body, angle: str) -> list[str]:
    """The points of an angle that the body never shows."""
    return [point for point in dict.fromkeys(NEEDS[angle]) if not is_shown(body[point])]


def _meaningful(angles: Angles) -> Angles:
    for name, (kind, (least, most)) in product(angles, _MEANINGFUL.items()):
        if name.endswith(kind):
            angles[name] = np.where((least <= angles[name]) & (angles[name] <= most), angles[name], np.nan)
    return angles


def _segments(body: Body | Skeletons, side: str, *joints: str) -> list[np.ndarray]:
    return [body[f"{side}_{end}"] - body[f"{side}_{start}"] for start, end in pairwise(joints)]


def _middle(body: Body, part: str) -> np.ndarray:
    """Between a pair, or the one of it that is shown."""
    left, right = (body[point] for point in sided(part))
    return first_shown((left + right) / 2, left, right)


def _foot(body: Body | Skeletons, side: str, static: Body | None = None) -> tuple[np.ndarray, float | np.ndarray]:
    """The foot's long axis, and the degrees by which it slopes down when the foot is flat."""
    heel, ankle, toe = (body[f"{side}_{part}"] for part in ("heel", "ankle", "foot"))
    batch = body.batch
    has_heel = is_ever_shown(batch, toe - heel)
    foot = toe - np.where(batch.per_frame(has_heel)[:, None], heel, ankle)
    start = "heel" if has_heel.all() else "ankle"
    if static is not None and is_shown(standing := static[f"{side}_foot"] - static[f"{side}_{start}"]):
        return foot, -usual(rise(standing, UP))
    if has_heel.all() or not is_shown(foot):
        return foot, 0.0
    slopes = np.full(len(batch), np.degrees(body.stored(side, "StaticPlantFlex")))
    if np.isnan(slopes).all():  # the foot is taken to be flat where the ankle is lowest
        heights = np.where(np.isfinite(foot[:, 2]), ankle[:, 2], np.nan)
        is_low = heights <= batch.per_frame(quantiles(batch, heights, 0.25))
        slopes = -quantiles(batch, np.where(is_low, rise(foot, UP), np.nan), 0.5)
    slopes = np.where((slopes > -5) & (slopes < 50), slopes, _USUAL_FOOT_SLOPE)
    return foot, batch.per_frame(slopes * ~has_heel)


def _mean_right(body: Body | Skeletons, level: np.ndarray) -> np.ndarray:
    """The right of each clip's direction of travel, or of the mean heading of one who does not travel ahead."""
    batch, left, right = body.batch, body["left_hip"], body["right_hip"]
    mean, hips = direction(batch.mean(level)), (left + right) / 2
    is_seen = np.isfinite(hips[:, 0])
    travelled = cross(hips[last_where(batch, is_seen)] - hips[first_where(batch, is_seen)], UP)
    is_far = norm(travelled) > 4 * quantiles(batch, norm(right - left), 0.5)
    travels = is_far & (degrees_between(travelled, mean) < 30)
    return batch.per_frame(np.where(travels[:, None], direction(travelled), mean))


def _views(body: Body, trunk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line of sight, as the body's right in frames that show it from the side, and as its ahead in the others."""
    limbs = np.array([_segments(body, side, "hip", "knee", "ankle", "foot") for side in SIDES])
    arms = np.array([_segments(body, side, "shoulder", "elbow", "wrist") for side in SIDES])
    depths = np.nansum(np.abs([*limbs[:, 0], *arms[:, 0], trunk]), axis=(0, 1))
    sight = np.eye(3)[depths[:2].argmin()]
    fps = body.points.clip.fps
    thigh = first_shown(norm(limbs[:, 0]), 0.85 * norm(trunk), 1.3 * norm(arms[:, 0]))
    length = np.nanquantile(thigh, 0.75) if is_shown(thigh) else np.nan
    pairs = {part: body[f"right_{part}"] - body[f"left_{part}"] for part in _SEEN_FROM_AHEAD}
    widths = [norm(pairs[part]) / (least * length) for part, least in _SEEN_FROM_AHEAD.items()]
    is_from_ahead = _over_a_second(np.array(widths), fps) > 1
    # Knees bend backwards, elbows forwards, and feet and the nose point ahead.
    turns = [(limbs[:, 1], limbs[:, 0]), (limbs[:, 1], limbs[:, 2]), (arms[:, 0], arms[:, 1])]
    turns.append(((body["nose"] - first_shown(_middle(body, "ear"), body["head"], body["neck"]))[None], trunk[None]))
    votes = np.concatenate([dot(cross(direction(start), direction(end)), sight) for start, end in turns])
    right = np.where(_over_a_second(votes, fps) < 0, -1.0, 1.0)
    ahead = np.sign(dot(cross(first_shown(trunk, UP), first_shown(*pairs.values())), sight))
    right, ahead = np.where(is_from_ahead, np.nan, right), np.where(is_from_ahead, ahead, np.nan)
    return np.outer(right, sight), np.outer(ahead, sight)


def _over_a_second(values: np.ndarray, fps: float) -> np.ndarray:
    """For each frame, the mean of some rows of values over the second about it."""
    from scipy.ndimage import uniform_filter1d

    sums = np.array([np.nansum(values, axis=0), np.isfinite(values).sum(axis=0)])
    total, count = uniform_filter1d(sums, max(1, round(fps)))
    return total / np.where(count > 1e-9, count, np.nan)
