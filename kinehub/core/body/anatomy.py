"""Checks the points that were found by name against anatomy."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinehub.core.body.kinematics import cross, degrees_between, direction, dot, norm
from kinehub.core.body.landmarks import Landmarks, first_shown, is_shown, usual
from kinehub.core.body.leg_swaps import LOWER_LEG, swapped_frames
from kinehub.core.body.names import candidates
from kinehub.core.body.vocabulary import SIDES, sided

_UNCROSSABLE = ("asis", "psis", "hip", "shoulder", "knee")  # pairs that keep to their sides for most of any clip
_BONES = {  # a point, and the one that it keeps its distance from
    "ankle": "knee",
    "heel": "ankle",
    "foot": "ankle",
    "elbow": "shoulder",
    "wrist": "elbow",
}
_LEG = ("hip", "knee", "ankle")
_MOST_RATIO = 2.5  # between the lengths of thigh and shank
_CLEARLY_BENT = 40  # degrees; no knee bends this far backwards
_STEADY = 0.04  # the most wobble of a bone that is well tracked
_FEW_FRAMES = 15  # may be a tracker's slip
_CLEAR_SHARE = 0.9  # of the frames that tell


class Checked(NamedTuple):
    points: Landmarks
    handedness: float  # -1 in mirrored axes
    repairs: list[str]


def checked(points: Landmarks) -> Checked:
    """The points with swapped sides put right. An impossible body, such as one with knees backwards, is refused."""
    if points.is_flat:
        return _checked_picture(points)
    swapped = _opposed_pairs(points)
    for part in swapped:
        points = _with_sides_swapped(points, part)
    for part in _BONES:
        if _is_tied_across(points, part):
            points = _with_sides_swapped(points, part)
            swapped.append(part)
    repairs = [f"Left and right were swapped for: {', '.join(swapped)}. That was put right."] * bool(swapped)
    _check_lengths(points)
    cues = _facing(points, _across(points, _UNCROSSABLE))
    if cues.get("knees", 0) * cues.get("pelvis markers", 0) < 0:
        raise ValueError(
            f"In clip {points.clip.id!r} the knees bend towards the back of the pelvis. Check whether its front and "
            "back markers (ASIS and PSIS) are swapped, and rename them."
        )
    if cues.get("knees", 0) < 0 < cues.get("feet", 0) and _verdict(cues, besides="knees") > 0:
        raise ValueError(
            f"In clip {points.clip.id!r} the knees bend backwards, against the way that the feet point. Check whether "
            "the legs are tracked and rightly named."
        )
    if cues.get("feet", 0) * _verdict(cues) < 0:
        del cues["feet"]
        points = _without(points, sided("heel", "foot"))
        repairs.append("The feet point backwards, and were left out. Check whether heels and toes are swapped.")
    if _verdict(cues) >= 0:
        return Checked(points, 1.0, repairs)
    mirrored = (
        f"The body looks mirrored, going by its {' and '.join(cues)}. The axes were taken as left-handed and the "
        "names as right. If instead all names have left and right swapped, so have the angles."
    )
    return Checked(points, -1.0, [*repairs, mirrored])


def _checked_picture(points: Landmarks) -> Checked:
    is_swapped = swapped_frames(points)
    if not is_swapped.any():
        return Checked(points, 1.0, [])
    for part in LOWER_LEG:
        points = _with_sides_swapped(points, part, is_swapped)
    repair = f"The left and right legs changed places in {is_swapped.sum()} of {len(is_swapped)} frames."
    return Checked(points, 1.0, [f"{repair} That was put right."])


def _pair(points: Landmarks, part: str) -> np.ndarray:
    return direction(points[f"right_{part}"] - points[f"left_{part}"])


def _middle(points: Landmarks, part: str) -> np.ndarray:
    return (points[f"left_{part}"] + points[f"right_{part}"]) / 2


def _across(points: Landmarks, parts: tuple[str, ...]) -> np.ndarray:
    return first_shown(*(_pair(points, part) for part in parts))


def _clear_sign(cosines: np.ndarray, least: float = 0.5) -> int:
    """1 or -1 if nearly all the frames that tell agree and they are not few, and else 0."""
    ahead, back = np.sum(cosines > least), np.sum(cosines < -least)
    if max(ahead, back) <= max(_CLEAR_SHARE * (ahead + back), min(0.2 * len(cosines), _FEW_FRAMES)):
        return 0
    return 1 if ahead > back else -1


def _facing(points: Landmarks, across: np.ndarray) -> dict[str, int]:
    """For each part that tells, 1 if it faces as it should with `across` to the right, and -1 if backwards."""
    hip, knee, ankle = (_middle(points, part) for part in _LEG)
    thigh, shank = knee - hip, ankle - knee
    foot = _middle(points, "foot") - first_shown(_middle(points, "heel"), ankle)
    trunk = first_shown(points["neck"] - hip, hip - ankle)
    least_bend = _CLEARLY_BENT * (1 if _has_steady_shanks(points) else 2)
    bend = np.where(degrees_between(thigh, shank)[:, None] > least_bend, cross(shank, thigh), np.nan)
    rights = {
        "knees": bend,
        "pelvis markers": cross(_middle(points, "asis") - points["sacrum"], trunk),
        "feet": np.where(degrees_between(shank, foot)[:, None] > _CLEARLY_BENT, cross(shank, foot), np.nan),
        "face": cross(points["nose"] - _middle(points, "ear"), trunk),
    }
    signs = {part: _clear_sign(dot(direction(right), across)) for part, right in rights.items()}
    return {part: sign for part, sign in signs.items() if sign}


def _verdict(cues: dict[str, int], besides: str = "") -> int:
    """The sign of the surest cue."""
    return next((sign for part, sign in cues.items() if part != besides), 0)


def _opposed_pairs(points: Landmarks) -> list[str]:
    """The pairs whose left and right are the other way round from the rest of the body's."""
    tells = {"hip": "left_hip" in candidates(points.finder.batch.joints), "knee": _has_steady_shanks(points)}
    parts = [part for part in _UNCROSSABLE if tells.get(part, True)]
    across = _across(points, _UNCROSSABLE)
    agreement = {part: usual(dot(_pair(points, part), across)) for part in parts}
    opposed = [part for part in parts if agreement[part] < -0.7]
    if not opposed:
        return []
    agreeing = [part for part in parts if agreement[part] > 0]
    verdict = _verdict(_facing(points, across)) or len(agreeing) - len(opposed)
    if not verdict:
        raise ValueError(
            f"In clip {points.clip.id!r} left and right are one way round for {', '.join(agreeing)} and the other for "
            f"{', '.join(opposed)}, and nothing shows which is right. Rename the swapped points."
        )
    return opposed if verdict > 0 else agreeing


def _bone_lengths(points: Landmarks, part: str) -> tuple[np.ndarray, np.ndarray]:
    """Sides × frames of the distance from a point to its parent, and to the parent on the other side."""
    ends, starts = (np.array([points[point] for point in sided(each)]) for each in (part, _BONES[part]))
    own, other = norm(ends - starts), norm(ends - starts[::-1])
    is_seen = np.isfinite(own + other).all(axis=0)
    return own[:, is_seen], other[:, is_seen]


def _wobble(lengths: np.ndarray) -> float:
    """How much some bones change, as a share of their length."""
    return lengths.std(axis=1).mean() / lengths.mean() if lengths.any() else np.nan


def _has_steady_shanks(points: Landmarks) -> bool:
    """False for the legs of a depth camera that has lost them, which cross and bend in any way."""
    return any(_wobble(lengths) < _STEADY for lengths in _bone_lengths(points, "ankle"))


def _is_tied_across(points: Landmarks, part: str) -> bool:
    """Whether a pair of points belongs to the other side's limbs, which gives far steadier bones, or shorter ones."""
    own, other = _bone_lengths(points, part)
    if not (_wobble(other) < _STEADY and other.mean() < own.mean()):
        return False
    if _wobble(own) > max(_STEADY, 3 * _wobble(other)):
        return True
    if part in ("elbow", "wrist") or not (other < own).all():  # arms may stay crossed
        return False
    least = 0.7 if part == "ankle" else 0.0  # in sitting cross-legged, an ankle is close to the other knee
    return least < other.mean() / own.mean() < 0.955


def _with_sides_swapped(points: Landmarks, part: str, frames: np.ndarray | slice = slice(None)) -> Landmarks:
    columns, order = candidates(points.clip.joints), np.arange(len(points.clip.joints))
    for each in (part, f"medial_{part}", f"radial_{part}", f"ulnar_{part}"):
        for left, right in zip(*(columns.get(point, ()) for point in sided(each)), strict=False):
            order[[left, right]] = right, left
    values = points.clip.values.copy()
    values[frames] = values[frames][:, :, order]
    return Landmarks(replace(points.clip, values=values), points.person)


def _without(points: Landmarks, names: tuple[str, ...]) -> Landmarks:
    values = points.clip.values.copy()
    values[:, :, [index for name in names for index in candidates(points.clip.joints).get(name, ())]] = np.nan
    return Landmarks(replace(points.clip, values=values), points.person)


def _check_lengths(points: Landmarks) -> None:
    for side in SIDES:
        hip, knee, ankle = (points[f"{side}_{part}"] for part in _LEG)
        thigh, shank = usual(norm(knee - hip)), usual(norm(ankle - knee))
        if is_shown(hip + knee + ankle) and max(thigh, shank) > _MOST_RATIO * min(thigh, shank):
            names = ", ".join(points.finder.name(f"{side}_{part}") for part in _LEG)
            raise ValueError(
                f"Expected thigh and shank of about one length, but in clip {points.clip.id!r} the {side} thigh "
                f"measures {thigh:.3g} and the shank {shank:.3g}. Check that {names} are the hip, knee and ankle, and "
                "rename them if not."
            )
