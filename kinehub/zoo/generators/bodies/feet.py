"""Stands a body on the floor, and holds each foot still for as long as it bears on it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_opening

from kinehub.core.body.hierarchy import descent
from kinehub.core.body.joints import Joints, named
from kinehub.core.body.kinematics import direction, norm, square_to
from kinehub.core.body.vocabulary import SIDES

# Lengths are in leg lengths, and times in seconds.
_ANKLE_OVER_TOE, _ANKLE_OVER_FLOOR = 0.05, 0.09
_LONGEST_FLIGHT, _LEAST_FLIGHT = 0.8, 0.05  # a time and a height
_WEAKEST_GRAVITY = 2.5  # about a fifth of the real one: what falls more slowly is drift, not flight
_STILL, _SHARE_OF_TRAVEL = 0.35, 0.2  # a foot bears below this speed, plus this share of the body's
_SLOWEST_TRAVEL = 0.5
_LOW, _TOUCHING = 0.25, 0.12  # heights below which a foot may bear, and below which it is put down
_SHORTEST_STEP, _LEAST_LIFT = 0.12, 0.06  # a foot that moves less than both has only slipped
_GIVE = 0.01  # of an ankle's height, which spares a straight knee the large bend that so little would take


@dataclass(frozen=True)
class Leg:
    hip: int
    knee: int
    ankle: int
    shank: list[int]  # the knee and what hangs from it, but for the foot
    foot: list[int]  # the ankle and what hangs from it
    toes: list[int]

    @property
    def tip(self) -> int:
        return self.toes[0] if self.toes else self.ankle


def legs_of(joints: Joints, parents: np.ndarray) -> list[Leg]:
    """Both legs, or none unless each is a chain of hip, knee and ankle."""
    points, legs = named(joints), []
    for side in SIDES:
        hip, knee, ankle, toe = (points.get(f"{side}_{part}") for part in ("hip", "knee", "ankle", "foot"))
        if hip is None or knee is None or ankle is None or (parents[knee], parents[ankle]) != (hip, knee):
            return []
        foot = [ankle, *descent(parents, ankle)]
        shank = [joint for joint in (knee, *descent(parents, knee)) if joint not in foot]
        toes = [toe, *descent(parents, toe)] if toe is not None and parents[toe] == ankle else []
        legs.append(Leg(hip, knee, ankle, shank, foot, toes))
    return legs


def leg_length(points: np.ndarray, legs: list[Leg]) -> float:
    bones = [bone for leg in legs for bone in ((leg.hip, leg.knee), (leg.knee, leg.ankle))]
    return float(sum(norm(points[:, a] - points[:, b]).mean() for a, b in bones) / len(legs))


def smoothed(values: np.ndarray, frames: float) -> np.ndarray:
    """A Gaussian filter over the first axis, with that standard deviation."""
    return gaussian_filter1d(values, max(frames, 0.01), axis=0, mode="nearest")


def floor_under(points: np.ndarray, legs: list[Leg], fps: float) -> np.ndarray:
    """The floor's height in each frame: that of the body's lowest point, except in a flight."""
    size = leg_length(points, legs)
    lowest = np.min([points[:, :, 2].min(axis=1), *(_sole(points, leg, size) for leg in legs)], axis=0)
    rise = lowest - grey_opening(lowest, int(min(_LONGEST_FLIGHT * fps, len(points))) | 1)
    flight = rise * np.clip(2 * rise / (_LEAST_FLIGHT * size) - 0.5, 0, 1)
    for frames in _runs(flight > 0):
        seconds = (len(frames) + len(frames) * (frames[0] == 0 or frames[-1] == len(points) - 1)) / fps
        flight[frames] *= rise[frames].max() > _WEAKEST_GRAVITY * size * seconds**2 / 8
    return np.minimum(smoothed(lowest - flight, 0.04 * fps), lowest)


def bearing(points: np.ndarray, joint: int, legs: list[Leg], fps: float) -> np.ndarray:
    """The frames in which a point of a foot is low and about still, in a body whose floor is at 0."""
    size = leg_length(points, legs)
    hips = points[:, [leg.hip for leg in legs], :2].mean(axis=1)
    travel = smoothed(norm(np.diff(hips, axis=0)), 0.3 * fps)
    steps = norm(np.diff(smoothed(points[:, joint], 0.02 * fps), axis=0))
    still = steps < _STILL * size / fps + _SHARE_OF_TRAVEL * travel
    bears = (np.append(still, False) | np.append(False, still)) & (points[:, joint, 2] < _LOW * size)
    for frames in _runs(~bears):
        around = points[max(frames[0] - 1, 0) : frames[-1] + 2, joint]
        is_slip = norm(np.ptp(around[:, :2], axis=0)) < _SHORTEST_STEP * size
        bears[frames] = is_slip and np.ptp(around[:, 2]) < _LEAST_LIFT * size and around[:, 2].max() < _LOW * size
    return bears


def planted(points: np.ndarray, legs: list[Leg], fps: float) -> np.ndarray:
    """Frames × joints × 3 on the floor z = 0, without sliding feet. Bones keep their lengths."""
    if not legs or not leg_length(points, legs) > 0:
        return points
    points, size = points.copy(), leg_length(points, legs)
    points[:, :, 2] -= floor_under(points, legs, fps)[:, None]
    bears = {joint: bearing(points, joint, legs, fps) for leg in legs for joint in (leg.ankle, leg.tip)}
    points[:, :, :2] -= _drift(points, bears, legs, fps)[:, None]
    across = points[:, legs[1].hip] - points[:, legs[0].hip]
    for leg in legs:
        shift = _to_hold(points[:, leg.tip], bears[leg.tip], _sole(points, leg, size), _TOUCHING * size)
        ankle, tip = points[:, leg.ankle] + shift, points[:, leg.tip] + shift
        if leg.toes:
            ankle += _to_hold(ankle, bears[leg.ankle], np.zeros(len(ankle)), 0)
        bend_knee(points, leg, ankle, across)
        if leg.toes:
            foot = norm(points[:, leg.tip] - points[:, leg.ankle])[:, None]
            toe = points[:, leg.ankle] + foot * np.nan_to_num(direction(tip - points[:, leg.ankle]))
            points[:, leg.toes] += (toe - points[:, leg.tip])[:, None]
    return points


def _runs(marked: np.ndarray) -> list[np.ndarray]:
    frames = np.flatnonzero(marked)
    return np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1) if len(frames) else []


def _sole(points: np.ndarray, leg: Leg, size: float) -> np.ndarray:
    under_ankle = _ANKLE_OVER_TOE if leg.toes else _ANKLE_OVER_FLOOR
    return np.minimum(points[:, leg.ankle, 2] - under_ankle * size, points[:, leg.tip, 2])


def _drift(points: np.ndarray, bears: dict[int, np.ndarray], legs: list[Leg], fps: float) -> np.ndarray:
    """Frames × 2: how far the points that bear have slid together. A body that travels keeps its mean speed."""
    steps = np.diff(points[:, list(bears), :2], axis=0)
    bearers = np.stack([bear[1:] & bear[:-1] for bear in bears.values()], axis=1)
    weights = (bearers / (norm(steps) ** 2 + 1e-12))[:, :, None]  # a foot that rolls pivots on its slowest point
    slides = (steps * weights).sum(axis=1) / (weights.sum(axis=1) + 1e-30)
    travel = smoothed(np.diff(points[:, legs[0].hip, :2], axis=0), 0.3 * fps)
    if norm(travel).mean() * fps > _SLOWEST_TRAVEL * leg_length(points, legs):
        slides -= travel * (slides * travel).sum() / (travel**2).sum()
    return np.vstack([[0, 0], np.cumsum(smoothed(slides, 0.04 * fps), axis=0)])


def _to_hold(track: np.ndarray, bears: np.ndarray, heights: np.ndarray, touching: float) -> np.ndarray:
    """The shift that keeps a point in one place in each stance, and passes evenly from one stance to the next."""
    frames = np.flatnonzero(bears)
    if not len(frames):
        return np.zeros_like(track)
    shifts = np.zeros_like(track)
    for stance in _runs(bears):
        shifts[stance, :2] = track[stance, :2].mean(axis=0) - track[stance, :2]
        height = np.median(heights[stance])
        shifts[stance, 2] = -np.minimum(heights[stance], height) * (height < touching)
    shifts = np.column_stack([np.interp(np.arange(len(track)), frames, axis[frames]) for axis in shifts.T])
    shifts[:, 2] = np.maximum(shifts[:, 2], -heights)
    return shifts


def bend_knee(points: np.ndarray, leg: Leg, target: np.ndarray, across: np.ndarray) -> None:
    """Bend the knee so that the ankle lies at the target, or as little above it as the leg's length allows."""
    hip, knee, ankle = (points[:, joint].copy() for joint in (leg.hip, leg.knee, leg.ankle))
    thigh, shank, wanted = norm(knee - hip), norm(ankle - knee), target - hip
    unbent, deepest = np.sqrt(np.maximum(np.square([norm(ankle - hip), thigh + shank]) - norm(wanted[:, :2]) ** 2, 0))
    give = _GIVE * (thigh + shank)
    wanted[:, 2] += np.clip(np.copysign(unbent, wanted[:, 2]) - wanted[:, 2], -give, give)
    wanted[:, 2] = np.maximum(wanted[:, 2], -deepest)
    span, axis = np.clip(norm(wanted), abs(thigh - shank) + 1e-9, thigh + shank), direction(wanted)
    bend = square_to(knee - hip, direction(ankle - hip))
    along = (span**2 + thigh**2 - shank**2) / (2 * span)
    out = np.sqrt(np.maximum(thigh**2 - along**2, 0))
    forwards = direction(np.cross(across, axis)) * np.maximum(out - norm(bend), 1e-9)[:, None]  # any added bend
    bent = hip + along[:, None] * axis + out[:, None] * direction(square_to(bend + forwards, axis))
    solved = np.isfinite(bent).all(axis=1, keepdims=True)
    points[:, leg.shank] += np.where(solved, bent - knee, 0)[:, None]
    points[:, leg.foot] += np.where(solved, hip + span[:, None] * axis - ankle, 0)[:, None]
