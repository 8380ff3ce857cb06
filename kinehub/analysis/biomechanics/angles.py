"""Hip, knee and trunk angles of any 3D clip."""

import numpy as np
import polars as pl

from kinehub.core.body.kinematics import norm
from kinehub.core.body.landmarks import OUTWARDS, Landmarks, direction, dot, first_shown, is_shown, one_clip
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clips import Data
from kinehub.core.errors import listed, require_known
from kinehub.core.videos import times_of

PLANES = ("sagittal", "frontal", "transverse")
_UP = np.array([0.0, 0.0, 1.0])
_ACROSS = {"x": np.array([0.0, -1.0, 0.0]), "y": np.array([1.0, 0.0, 0.0])}  # the right of one who faces that way
_CLEARLY_BENT, _FAR_OUT = (20, 35), (25, 45)  # degrees over which each becomes true


def joint_angles(clip: Data, planes: str = "body", forward: str = "x", person: int = 0) -> pl.DataFrame:
    """The angles of the hips, knees and trunk in each frame.

    Parameters
    ----------
    clip
        One 3D clip whose vertical is known.
    planes
        With `"body"` the planes turn with the pelvis about the vertical, and angles are signed: flexion, valgus, and
        the trunk leaning ahead, leaning right and turning left are positive. With `"lab"` they are the laboratory's,
        and the projected angles are unsigned, as in Cesar et al. Flexion is the same in both.
    forward
        The axis, `x` or `y`, along which the person faces in the laboratory's planes.
    person
        Which person of the clip, counted from 0.

    Returns
    -------
    DataFrame
        A row per frame: `time` in seconds, and angles in degrees, which are null where a point is missing. For each
        side, `{side}_hip_flexion`, `{side}_knee_flexion` and the thigh–shank angle `{side}_knee_{plane}`; and
        `trunk_{plane}`, for the sagittal, frontal and transverse plane. Angles whose points the clip lacks have no
        column.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> joint_angles(clips[clips.labels == "deep squat"][0])["left_knee_flexion"].max() > 60
    True
    """
    require_known("planes", ("body", "lab"), planes)
    require_known("forward axis", _ACROSS, forward)
    points = Landmarks(one_clip(clip), person)
    hips, (pelvis_right, _, pelvis_up) = points.hips(), points.pelvis_axes()
    across = direction(first_shown(pelvis_right, hips["right"] - hips["left"]))
    trunk = points["neck"] - (hips["left"] + hips["right"]) / 2
    right = direction(across * [1, 1, 0]) if planes == "body" else _ACROSS[forward]
    ahead = np.cross(_UP, right)

    flexions, projected = {}, {}
    for side in SIDES:
        knee = points.centre(side, "knee")
        thigh, shank = knee - hips[side], points.centre(side, "ankle") - knee
        flexions[f"{side}_hip_flexion"] = _turn(-first_shown(pelvis_up, trunk, _UP), thigh, across)
        flexions[f"{side}_knee_flexion"] = _knee_flexion(thigh, shank, across)
        projected[f"{side}_knee_sagittal"] = _turn(thigh, shank, -right)
        projected[f"{side}_knee_frontal"] = _turn(thigh, shank, -OUTWARDS[side] * ahead)
        projected[f"{side}_knee_transverse"] = np.abs(_turn(thigh, shank, _UP))  # near 180° when bent, so unsigned
    projected["trunk_sagittal"] = _turn(_UP, trunk, -right)
    projected["trunk_frontal"] = _turn(_UP, trunk, ahead)
    projected["trunk_transverse"] = _turn(across, points["right_shoulder"] - points["left_shoulder"], _UP)

    angles = flexions | {name: angle if planes == "body" else np.abs(angle) for name, angle in projected.items()}
    shown = {name: angle for name, angle in angles.items() if is_shown(angle)}
    if not shown:
        raise ValueError(
            "Expected both hips (or pelvis markers), with knees and ankles or with shoulders, but clip "
            f"{points.clip.id!r} shows none of these sets among {listed(points.clip.joints, 30)}. "
            "If they are there under other names, rename them."
        )
    return pl.DataFrame({"time": times_of(points.clip)} | shown, nan_to_null=True)


def main_angles(names: list[str]) -> list[str]:
    """The flexions among the names of some angles, or all of them if there is none."""
    return [name for name in names if name.endswith("flexion")] or names


def angle_ranges(angles: pl.DataFrame) -> pl.DataFrame:
    """The `least` and the `most` of each column."""
    by_angle = angles.unpivot(variable_name="angle").group_by("angle", maintain_order=True)
    return by_angle.agg(least=pl.min("value"), most=pl.max("value"))


def _turn(start: np.ndarray, end: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The degrees from one vector to another, anticlockwise in the plane with this unit normal."""
    sine, cosine = dot(np.cross(start, end), normal), dot(start, end) - dot(start, normal) * dot(end, normal)
    return np.degrees(np.arctan2(sine, cosine))


def _knee_flexion(thigh: np.ndarray, shank: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The turn about the pelvis's axis from left to right, which markers on the side of the leg hardly disturb.

    A bent leg that is turned far out, as in a plié, would read too straight, so there the angle in space takes over.
    """
    bend = np.cross(shank, thigh)
    in_space = np.degrees(np.arctan2(norm(bend), dot(thigh, shank)))
    turned_out = np.degrees(np.arctan2(norm(np.cross(bend, across)), np.abs(dot(bend, across))))
    share = np.interp(in_space, _CLEARLY_BENT, (0, 1)) * np.interp(turned_out, _FAR_OUT, (0, 1))
    return (1 - share) * _turn(shank, thigh, across) + share * in_space
