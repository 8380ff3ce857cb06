"""The geometry of each kind of angle. All are in degrees, and NaN where they would mean nothing."""

import numpy as np

from kinehub.core.body.kinematics import cross, degrees_between, direction, dot, norm, square_to

_LEAST_IN_PLANE = 0.35  # of a segment's length: about 20° from the line of sight
_LOCKED = np.sin(np.radians(65))  # a limb this near the axis of the first rotation leaves that one undefined
_RAISED = np.cos(np.radians(30))
_CLEARLY_BENT, _TURNED_OUT = (20, 35), (10, 25)  # degrees over which each becomes true


def turn(start: np.ndarray, end: np.ndarray, normal: np.ndarray, least: float = _LEAST_IN_PLANE) -> np.ndarray:
    """From one vector to another, anticlockwise about a unit normal, while `least` of each lies in the plane."""
    start, end = square_to(direction(start), normal), square_to(direction(end), normal)
    degrees = np.degrees(np.arctan2(dot(cross(start, end), normal), dot(start, end)))
    return np.where(np.minimum(norm(start), norm(end)) >= least, degrees, np.nan)


def rise(vectors: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Above the plane that is square to `up`."""
    return 90 - degrees_between(vectors, up)


def ball_joint(
    limb: np.ndarray, out: np.ndarray, ahead: np.ndarray, up: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The flexion and abduction of a hip or shoulder, as Cardan angles with flexion first.

    That order fails for a limb that points sideways. So from when a limb is raised until it is lowered again, abduction
    comes first if it goes sideways and never straight ahead. If it does both, flexion is NaN while it is sideways.
    `starts` are the first frames of clips, which end any raising before them.
    """
    aside, forward, down = (dot(direction(limb), axis) for axis in (out, ahead, -up))
    is_sideways = (np.abs(aside) > _LOCKED) | ((down < 0) & (aside > np.maximum(0.5, 2 * np.abs(forward))))
    is_lowered = down > _RAISED
    is_new = is_lowered.copy()
    is_new[starts] = True
    raising = np.cumsum(is_new)  # the same number in all frames of one raising
    goes_sideways, goes_ahead = (np.bincount(raising, each) > 0 for each in (is_sideways, np.abs(forward) > _LOCKED))
    abducts_first = (goes_sideways & ~goes_ahead)[raising] & ~is_lowered
    flexion = np.where(is_sideways, np.nan, _from_hanging(forward, down))
    flexion = np.where(abducts_first, _arcsin(forward), flexion)
    return flexion, np.where(abducts_first, _from_hanging(aside, down), _arcsin(aside))


def knee_flexion(thigh: np.ndarray, shank: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The turn about an axis that is only a guess. For a bent leg that is turned out, the angle in space takes over."""
    in_space = degrees_between(thigh, shank)
    turned_out = 90 - np.abs(rise(cross(shank, thigh), right))
    share = np.interp(in_space, _CLEARLY_BENT, (0, 1)) * np.interp(turned_out, _TURNED_OUT, (0, 1))
    return (1 - share) * turn(shank, thigh, right, least=0) + share * in_space


def bent_axis(thigh: np.ndarray, shank: np.ndarray) -> np.ndarray:
    """The axis of a knee, which three joints show only while it is bent."""
    is_bent = degrees_between(thigh, shank) > _CLEARLY_BENT[0]
    return np.where(is_bent[:, None], direction(cross(shank, thigh)), np.nan)


def _from_hanging(sine: np.ndarray, down: np.ndarray) -> np.ndarray:
    """From -110° to 250°, so that a limb can pass overhead."""
    return (np.degrees(np.arctan2(sine, down)) + 110) % 360 - 110


def _arcsin(sine: np.ndarray) -> np.ndarray:
    return np.degrees(np.arcsin(np.clip(sine, -1, 1)))
