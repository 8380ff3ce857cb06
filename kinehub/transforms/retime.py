"""Gives a movement the timing of a speed profile."""

import reprlib
from typing import Any

import numpy as np
from datasets import Dataset

from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_positive, unknown
from kinehub.core.parallel.runner import map_clips_with
from kinehub.transforms.base import ClipTransform
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile, path_of
from kinehub.transforms.signals import as_batch, signal_of

MOST_FRAMES = 1_000_000  # of one retimed clip
_BODY_WEIGHT = 0.1  # of the other joints' movement in the way covered, so that none jumps while the point rests
_LEAST_EXTENT = 0.1  # of the point's movement, as a share of the widest of any joint
_DURATIONS = ("profile", "clip", "speed")


class Retime(ClipTransform):
    """Keep a movement's path, and run through it with the timing of a speed profile.

    The whole body passes through the same postures in the same order, and one point's speed takes the profile's shape.
    Pauses in the clip vanish, and those of the profile appear. The profile's label goes into the column `manner`.

    Parameters
    ----------
    profile
        Speed profiles, generated or recorded: one for all clips, or one for each. Of skeletons, the same point's speed
        is taken. A plain row of speeds has no rate, and so spans the clip's own duration.
    point
        The joint whose speed follows the profile. Without a side, it means the side that moves more in each clip.
    duration
        `speed` keeps the profile's speeds, and takes as long as the path then needs. With `profile`, `clip` or a number
        of seconds, the length of the path sets how high the speeds are. By default it is `speed` if the profile has the
        clip's unit, and otherwise `profile`.
    fps
        The new rate, in frames per second. By default the higher of the clip's and the profile's.
    person
        Whose point it is, counted from 0. Everyone else keeps in step.

    Examples
    --------
    >>> clip = Clip.from_array([[[0, 0]], [[2, 0]], [[4, 0]]], joints=["wrist"], fps=1)
    >>> Retime([0, 1, 2]).transform(clip)[0].positions[:, 0, 0, 0].round(2).tolist()
    [0.0, 1.0, 4.0]
    """

    def __init__(
        self,
        profile: Any = None,
        point: str = "wrist",
        duration: float | str | None = None,
        fps: float | None = None,
        person: int = 0,
    ) -> None:
        self.profile = profile
        self.point = point
        self.duration = duration
        self.fps = fps
        self.person = person

    def transform(self, data: Data) -> Clips:
        """Retime each clip.

        Parameters
        ----------
        data
            Skeletons, each of one movement: a `Dataset`, `Clips`, a `Clip`, or a list of them.

        Returns
        -------
        Clips
            The new clips, with their labels and columns. Events and channels keep in step.
        """
        clips = Clips(data)
        profiles = self._profiles(len(clips))
        if profiles is None:
            return super().transform(clips)
        retimed = map_clips_with(lambda own, batch: self._retimed(own.batch(), batch), clips, profiles, self.describe())
        return retimed.with_columns(manner=profiles.labels) if any(profiles.labels) else retimed

    def apply(self, batch: Batch) -> Batch:
        profiles = self._profiles(len(batch))
        if profiles is not None:
            return self._retimed(profiles.batch(), batch)
        speeds = np.asarray(self.profile)
        if speeds.ndim != 1 or len(speeds) < 2 or speeds.dtype.kind not in "iuf":
            raise ValueError(
                f"Expected speed profiles, or a row of two or more speeds, but got {reprlib.repr(self.profile)}. A "
                "generator gives profiles, as in zoo.load('flow.laban-effort').sample(1, 'gentle')."
            )
        fps = (len(speeds) - 1) / np.maximum(batch.durations, 1e-9)
        return self._retimed(
            as_batch(np.tile(speeds.astype(float), (len(batch), 1))).replace(fps=fps, ids=batch.ids), batch
        )

    def describe(self) -> str:
        """The call that makes this transform, with the profile in brief."""
        if _holds_clips(self.profile):
            shown = f"<{listed(Clips(self.profile).ids, 3)}>"
        else:
            shown = "None" if self.profile is None else f"<speeds of shape {np.shape(self.profile)}>"
        settings = f"point={self.point!r}, duration={self.duration!r}, fps={self.fps!r}, person={self.person!r}"
        return f"Retime({shown}, {settings})"

    def _profiles(self, count: int) -> Clips | None:
        """A profile for each of so many clips, or None for a plain row of speeds."""
        if not _holds_clips(self.profile):
            return None
        profiles = Clips(self.profile)
        if len(profiles) not in (1, count):
            raise ValueError(
                f"Expected one profile, or one for each of the {count} clips, but got {len(profiles)}. To give a clip "
                "several timings, repeat it in a list."
            )
        if not profiles.is_profile:
            profiles = Profile(self.point).transform(FillGaps().transform(profiles))
        return profiles[np.arange(count) % len(profiles)]

    def _retimed(self, profiles: Batch, batch: Batch) -> Batch:
        batch.refuse(batch.lengths < 2, "A path needs two frames, but these clips have one", "Drop them")
        profiles.refuse(profiles.lengths < 2, "A profile needs two frames, but these have one", "Drop them")
        if self.fps is not None:
            require_positive("fps", self.fps)
        fps = np.maximum(batch.fps, profiles.fps) if self.fps is None else np.full(len(batch), float(self.fps))
        track = self._track(batch)
        steps = np.maximum(np.rint(self._seconds(profiles, track) * fps), 1)
        batch.refuse(steps > MOST_FRAMES, f"These clips would get over {MOST_FRAMES:,} frames", "Lower the rate")
        lengths = steps.astype(int) + 1
        shares = covered_shares(
            profiles, counting(lengths) * np.repeat((profiles.lengths - 1) / steps, lengths), lengths
        )
        return batch.interpolate(_frames_at(track, shares, lengths), lengths, fps)

    def _seconds(self, profiles: Batch, track: Batch) -> np.ndarray:
        duration = self.duration
        if duration is None:
            duration = "speed" if track.unit and profiles.unit == track.unit else "profile"
        if not isinstance(duration, str):
            require_positive("duration", duration)
            return np.full(len(track), float(duration))
        if duration not in _DURATIONS:
            raise unknown("duration", duration, (*_DURATIONS, "a number of seconds"))
        if duration != "speed":
            return (profiles if duration == "profile" else track).durations
        if profiles.unit not in (None, track.unit):
            raise ValueError(f"Speeds in {profiles.unit} do not fit a path in {track.unit}. Choose another duration.")
        speeds = profiles.mean(signal_of(FillGaps().apply(profiles), "speed").values)[:, 0]
        profiles.refuse(speeds == 0, "These clips have no speed", "Drop them")
        return track.sum(_steps(track.values[:, :-1], track.offsets)) / speeds

    def _track(self, batch: Batch) -> Batch:
        """For each frame, the point's coordinates and how far the body's joints have moved so far, weighted."""
        batch = FillGaps().apply(batch.replace(values=batch.positions, confidence=None, source_frames=None))
        point, body = (
            path_of(batch, self.point, self.person),
            np.nan_to_num(batch.values).reshape(len(batch.values), -1),
        )
        is_moving = _extent(point, batch) > _LEAST_EXTENT * _extent(body, batch)
        batch.refuse(
            ~is_moving, f"The {self.point} is missing or hardly moves in these clips", "Name a point that does"
        )
        joints = np.isfinite(batch.values[batch.offsets[:-1], ..., 0]).sum(axis=(1, 2))
        moved = np.cumsum(_steps(body, batch.offsets) / batch.per_frame(np.sqrt(joints)), dtype=float)
        return batch.replace(values=np.column_stack([point, _BODY_WEIGHT * moved]))


def covered_shares(profiles: Batch, at: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The share of its way that each profile has covered at fractional frames `at`, `lengths` of them per profile."""
    speed = FillGaps().apply(profiles).values[:, 0].astype(float)
    still = ~(profiles.sum(speed) > 0) | (profiles.sum(speed < 0) > 0)
    profiles.refuse(still, "These clips have no speed, or a negative one", "Drop them")
    # The exact integral of the speed, taken as linear between samples, so that a change of rate loses no distance.
    covered = np.append(0, np.cumsum(speed[1:] + speed[:-1]) / 2)
    frame = np.minimum(at.astype(int), np.repeat(profiles.lengths - 2, lengths))
    fraction, frame = at - frame, frame + np.repeat(profiles.offsets[:-1], lengths)
    distance = covered[frame] + fraction * speed[frame] + fraction**2 / 2 * (speed[frame + 1] - speed[frame])
    return _as_shares(distance, lengths)


def _frames_at(track: Batch, shares: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The fractional frames between which each track's straight steps are in proportion to the steps of `shares`.

    Steps measured along the track fall short where they cut a corner or a knot of jitter, so they are measured as they
    came out, and corrected. Doing so again would begin to cut off the tips of turns.
    """
    frames, offsets = np.arange(len(track.values), dtype=float), offsets_of(lengths)
    wanted = shares + 2 * np.repeat(np.arange(len(track)), lengths)  # the clips in a row, with room between them
    at = np.interp(wanted, _progress(track.values, track.lengths), frames)
    points = np.column_stack([np.interp(at, frames, column) for column in track.values.T])
    at = np.interp(wanted, _progress(points, lengths), at)
    at[offsets[:-1]], at[offsets[1:] - 1] = track.offsets[:-1], track.offsets[1:] - 1
    return at - np.repeat(track.offsets[:-1], lengths)


def _progress(points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Twice each clip's number, plus the share of its way that it has covered."""
    covered = np.cumsum(_steps(points, offsets_of(lengths)))
    return _as_shares(covered, lengths) + 2 * np.repeat(np.arange(len(lengths)), lengths)


def _steps(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each frame's distance from the one before it in its clip."""
    moves = np.diff(points, axis=0, prepend=points[:1])
    moves[offsets[:-1]] = 0
    return np.sqrt(np.einsum("ij,ij->i", moves, moves))


def _extent(points: np.ndarray, batch: Batch) -> np.ndarray:
    """The widest range of any coordinate in each clip."""
    starts = batch.offsets[:-1]
    return (np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)).max(axis=1)


def _as_shares(distance: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    offsets = offsets_of(lengths)
    first, last = (np.repeat(distance[ends], lengths) for ends in (offsets[:-1], offsets[1:] - 1))
    return (distance - first) / np.maximum(last - first, 1e-300)


def _holds_clips(profile: Any) -> bool:
    first = profile[0] if isinstance(profile, list | tuple) and profile else profile
    return isinstance(first, Clip | Clips | Dataset)
