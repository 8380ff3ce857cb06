"""Puts the rows of a recording on an even clock."""

import math
from dataclasses import replace

import numpy as np

from kinehub.loaders.parsing.recording import MissingRate, Recording, gaps, warn

_RATES = (1e-3, 1e6)
_LONGEST_BRIDGE = 2.5  # in usual steps; nothing is interpolated across a longer pause


def evenly_spaced(recording: Recording, name: str, fps: float | None) -> Recording:
    """The recording with a rate and a row for every frame.

    `fps` replaces the rate of a header. Where rows have times instead, it is the rate to resample them to.
    """
    if fps is not None and not _RATES[0] <= fps <= _RATES[1]:
        raise ValueError(f"Expected fps to be a positive number of frames per second, but got {fps}.")
    if recording.times is not None and len(recording.times) > 1:
        recording = _from_times(recording, recording.times, name, fps)
    rate = fps or recording.fps
    if rate is None or not _RATES[0] <= rate <= _RATES[1]:
        raise MissingRate(
            f"{name} holds no {'' if rate is None else 'usable '}frame rate. "
            "Give the rate at which it was recorded, with fps= in Python or --fps on the command line."
        )
    if recording.fps and not math.isclose(rate, recording.fps, rel_tol=1e-3):
        warn(f"{name} states {recording.fps:g} frames per second. Took the {rate:g} that were given instead.")
    if recording.frames is not None:
        recording = _with_skipped(recording, recording.frames, name)
    return replace(recording, fps=float(rate))


def interpolated(at: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The rows of `values`, which lie at `times`, read linearly at the times `at`."""
    channels = [np.interp(at, times, channel) for channel in values.reshape(len(values), -1).T]
    return np.stack(channels, axis=1).reshape(len(at), *values.shape[1:])


def _with_skipped(recording: Recording, frames: np.ndarray, name: str) -> Recording:
    count = int(frames[-1] - frames[0]) + 1
    if count == len(frames):
        return recording
    widest = np.diff(frames).argmax()
    where = f"{name}, between frames {frames[widest]} and {frames[widest + 1]}"

    def spread(values: np.ndarray) -> np.ndarray:
        filled = gaps((count, *values.shape[1:]), values.size, where)
        filled[frames - frames[0]] = values
        return filled

    confidence = None if recording.confidence is None else spread(recording.confidence)
    notes = [*recording.notes, "skipped frames filled with NaN"]
    return replace(recording, points=spread(recording.points), confidence=confidence, notes=notes)


def _from_times(recording: Recording, times: np.ndarray, name: str, fps: float | None) -> Recording:
    if len(times) > 2 and times[-1] == times[-2]:  # as when a script asks a video for the time after its end
        times = np.append(times[:-1], times[-1] + np.median(np.diff(times[:-1])))
        recording.notes.append("the last row, which repeats a time, taken as the next frame")
    steps = np.diff(times)
    if not (steps > 0).all():
        row = int((steps > 0).argmin())
        raise ValueError(f"{name}: expected rising times, but {times[row]:g} s is followed by {times[row + 1]:g} s.")
    elapsed, usual = times - times[0], float(np.median(steps))
    recording = replace(recording, times=None, start_time=float(times[0]))
    if not _RATES[0] <= 1 / usual <= _RATES[1] or elapsed[-1] / usual > 2**52:
        raise ValueError(f"{name}: expected times in seconds, but they run from {times[0]:g} to {times[-1]:g}.")
    # Times that are even but for rounding are kept as frames, so that no value is touched.
    rounding = next((10.0**-d for d in range(1, 7) if abs(elapsed - elapsed.round(d)).max() < 5e-7), 0)
    tolerance = min(max(rounding, 0.02 * usual), 0.4 * usual)
    for frames in (recording.frames, np.append(0, np.maximum(np.round(steps / usual), 1).cumsum()).astype(np.int64)):
        if frames is not None:
            counted = frames - frames[0]
            rate = counted[-1] / elapsed[-1]
            drift = abs(round(rate) / rate - 1) * elapsed[-1]  # in seconds, had the rate been a whole number
            whole = round(rate) if drift < 1e-6 or drift < rounding < usual / 2 else rate
            for candidate in (fps,) if fps else (whole, rate):
                if abs(counted / candidate - elapsed).max() <= tolerance:
                    return replace(recording, frames=frames, fps=float(candidate))
    rate = fps or float(f"{1 / usual:.4g}")
    count = int(elapsed[-1] * rate + 1e-6) + 1
    points = gaps((count, *recording.points.shape[1:]), recording.points.size, f"{name}, at {times[steps.argmax()]} s")
    at = np.interp(np.arange(count) / rate, elapsed, np.arange(len(times)))
    at = np.where(abs(at - at.round()) < 1e-3, at.round(), at)  # a frame beside a gap must not be lost to rounding
    before, after = np.floor(at).astype(int), np.ceil(at).astype(int)
    share = np.where(elapsed[after] - elapsed[before] > _LONGEST_BRIDGE * usual, np.nan, at - before).astype(np.float32)

    def between(values: np.ndarray) -> np.ndarray:
        return values[before] + (values[after] - values[before]) * share.reshape(-1, *[1] * (values.ndim - 1))

    points[:] = between(recording.points)
    confidence = None if recording.confidence is None else between(recording.confidence)
    notes = [*recording.notes, "resampled to even times"]
    return replace(recording, points=points, confidence=confidence, frames=None, fps=rate, notes=notes)
