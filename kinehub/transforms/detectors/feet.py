"""A person's feet as the ground sees them, be it a floor, a treadmill's belt or the picture of a moving camera."""

import math
import warnings
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d, median_filter, minimum_filter1d

from kinehub.core.body.anatomy import checked
from kinehub.core.body.kinematics import norm
from kinehub.core.body.landmarks import Landmarks, first_shown, is_shown
from kinehub.core.body.names import candidates
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.transforms.detectors.track import runs

OTHER = {"left": "right", "right": "left"}
_POINTS = ("ankle", "heel", "foot")  # the vocabulary's foot is the toe
_USUAL_LEG = 0.85  # metres, where there is no pelvis to measure from
_LONGEST_GAP = 0.1  # seconds that are bridged
_SMOOTHING = (0.012, 0.07)  # seconds: for clean markers, and for the noisiest points
_VELOCITY_NOISE = 0.05  # the share of a point's top speed that smoothing may leave as noise
_STEADY, _STRIDE, _BELT_WINDOW = 0.02, 1.5, 4.0  # seconds
_LOW, _FLAT = 0.4, 0.12  # shares of the frames: those in which a foot is lowest, and among them steadiest
_SLOWEST_BELT = 0.15  # leg lengths per second


class Feet:
    """The ankles, heels and toes, each frames × 3 with z up, and NaN where hidden. Pictures have no depth (y = 0)."""

    def __init__(self, clip: Clip, person: int = 0, handedness: float = 1.0) -> None:
        self.landmarks = Landmarks(clip, person)
        self.clip, self.fps, self.person = clip, clip.fps, person
        self.handedness = handedness  # -1 in mirrored axes
        self.pelvis = _first(map(self._point, ("pelvis", "sacrum", "left_hip", "right_hip")))
        found = {side: {name: self._point(f"{side}_{name}") for name in _POINTS} for side in SIDES}
        self.points = {side: {name: path for name, path in found[side].items() if is_shown(path)} for side in SIDES}
        if not any(self.points.values()):
            raise ValueError(
                f"Expected ankles, heels or toes, but clip {clip.id!r} shows none among {listed(clip.joints, 30)}. "
                "If they are there under other names, rename them."
            )
        self.sides = [side for side in SIDES if self.points[side]]

    def path(self, side: str, *names: str) -> np.ndarray:
        """Over the ground, the path of the first of these points that the clip shows."""
        hidden = np.full_like(self.pelvis, np.nan)
        return first_shown(*(self.points[side].get(name, hidden) for name in names)) - self._ground_travel

    def position(self, side: str, name: str, frame: float) -> np.ndarray:
        """Where a point is over the ground at a fractional frame; NaN if the frame is, or the point is hidden."""
        if name not in self.points[side] or np.isnan(frame):
            return np.full(3, np.nan)
        near = [math.floor(frame), math.ceil(frame)]
        before, after = self.points[side][name][near] - self._ground_travel[near]
        return before + frame % 1 * (after - before)

    def share_seen(self, side: str, frames: slice) -> float:
        """The share of these frames that show any point of a foot."""
        seen = [np.isfinite(path[frames, 0]) for path in self.points[side].values()]
        return float(np.any(seen, axis=0).mean())

    def velocities(self, side: str) -> dict[str, np.ndarray]:
        """The velocity of each of a foot's points over the ground."""
        return {name: velocity - self.ground_velocity for name, velocity in self._velocities[side].items()}

    @cached_property
    def across(self) -> np.ndarray:
        """Frames × 3: the pelvis from left to right."""
        return _first(self._point(f"right_{name}") - self._point(f"left_{name}") for name in ("asis", "hip"))

    @cached_property
    def leg(self) -> float:
        """The length of a leg in the clip's unit."""
        lengths = np.concatenate([norm(self.pelvis - next(iter(self.points[side].values()))) for side in self.sides])
        if is_shown(lengths):
            return float(np.median(lengths[np.isfinite(lengths)]))
        if self.clip.unit == "m":
            return _USUAL_LEG
        raise ValueError(f"Clip {self.clip.id!r} needs a hip, or a unit of length. Give unit= (--unit) when reading.")

    @cached_property
    def ground_velocity(self) -> np.ndarray:
        """Frames × 3: that of the feet while they are flat, or zero unless that is far faster than the body travels."""
        count, frames, velocities = len(self.pelvis), [], []
        for side in self.sides:
            height = np.nan_to_num(sum(self.points[side].values())[:, 2], nan=np.inf)  # type: ignore[index]
            velocity = list(self._velocities[side].values())[-1]  # the toe rests longest
            change = np.append(norm(np.diff(velocity, axis=0)), np.nan)
            change = gaussian_filter1d(change, _STEADY * self.fps)
            seen = np.flatnonzero(np.isfinite(height + change))
            raised = height[seen] - minimum_filter1d(height, round(_STRIDE * self.fps) | 1)[seen]
            low = seen[np.argsort(raised, kind="stable")[: int(_LOW * len(seen))]]
            frames.append(low[np.argsort(change[low], kind="stable")[: int(_FLAT * len(seen))]])
            velocities.append(velocity[frames[-1], :2])
        flat, samples = np.concatenate(frames), np.concatenate(velocities)
        ground = np.zeros((count, 3))
        if not len(flat):
            return ground
        order, window = np.argsort(flat), min(len(flat), round(2 * _FLAT * _BELT_WINDOW * self.fps)) | 1
        for axis in (0, 1):
            ground[:, axis] = np.interp(np.arange(count), flat[order], median_filter(samples[order, axis], window))
        return ground * (np.median(norm(ground)) > max(_SLOWEST_BELT * self.leg, 2 * self._drift()))

    def _drift(self) -> float:
        """The usual speed of the body through the room, over about a stride."""
        body = first_shown(self.pelvis, *self.points[self.sides[0]].values())[:, :2]
        body = body[np.isfinite(body[:, 0])]
        lag = min(round(_STRIDE * self.fps), len(body) - 1)
        return float(np.median(norm(body[lag:] - body[:-lag]))) * self.fps / lag if lag else 0.0

    @cached_property
    def _ground_travel(self) -> np.ndarray:
        return np.cumsum(self.ground_velocity, axis=0) / self.fps

    @cached_property
    def _velocities(self) -> dict[str, dict[str, np.ndarray]]:
        return {side: {name: self._velocity(path) for name, path in self.points[side].items()} for side in SIDES}

    def _velocity(self, path: np.ndarray) -> np.ndarray:
        """Smoothed as much as the point's own jitter demands, and never across a gap."""
        velocity = np.full_like(path, np.nan)
        wobble = norm(np.diff(path, 3, axis=0))
        if not is_shown(wobble):
            return velocity
        jitter = np.median(wobble[np.isfinite(wobble)]) / np.sqrt(20)
        steps = norm(np.diff(path, axis=0))
        allowed = _VELOCITY_NOISE * np.percentile(steps[np.isfinite(steps)], 95) * self.fps or np.inf
        # White noise of this size leaves jitter / sqrt(4 sqrt(pi) fps seconds³) in a Gaussian's derivative.
        seconds = np.cbrt((jitter / allowed) ** 2 / (4 * np.sqrt(np.pi) * self.fps))
        sigma = np.clip(seconds, *_SMOOTHING) * self.fps
        for start, end in runs(np.isfinite(path[:, 0])):
            if end - start > 2:
                raw = np.gradient(path[start:end], axis=0) * self.fps
                velocity[start:end] = gaussian_filter1d(raw, sigma, axis=0)
        return velocity

    def _point(self, name: str) -> np.ndarray:
        path = self.landmarks[name]
        if np.isnan(path).any():  # a computed joint centre often ends before the marker beside it
            others = candidates(self.landmarks.finder.batch.joints).get(name, ())
            path = min([path, *map(self.landmarks.column, others)], key=lambda each: np.isnan(each).sum())
        return _bridged(path, _LONGEST_GAP * self.fps)


def checked_feet(clip: Clip, person: int = 0) -> Feet:
    """The feet with swapped sides put right, as they are for the angles. A warning names each repair."""
    points = Landmarks(clip, person)
    try:
        points, handedness, repairs = checked(points)
    except ValueError:  # a body that gives no angles still takes steps
        return Feet(clip, person)
    for repair in repairs:
        warnings.warn(f"{clip.id or 'clip 0'}: {repair}", stacklevel=3)
    return Feet(points.clip, person, handedness)


def _first(paths: Iterable[np.ndarray]) -> np.ndarray:
    """`first_shown`, without making the later ones."""
    for path in paths:
        if is_shown(path):
            break
    return path


def _bridged(path: np.ndarray, longest: float) -> np.ndarray:
    """With a curve through each short gap, since a straight line would blur the moment that the foot stops."""
    seen = np.isfinite(path).all(axis=1)
    if seen.all():
        return path
    path = np.where(seen[:, None], path, np.nan)
    gaps = [np.arange(start, end) for start, end in runs(~seen) if 0 < start < end < len(path)]
    if short := [gap for gap in gaps if len(gap) <= longest]:
        frames = np.concatenate(short)
        path[frames] = PchipInterpolator(np.flatnonzero(seen), path[seen])(frames)
    return path
