"""Derivatives, resampling and measures of the signals in a batch of profiles."""

import numpy as np

from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.clip import SIGNALS
from kinehub.core.errors import require_known

AMPLITUDES = ("duration", *(f"{measure}_{signal}" for measure in ("mean", "sd", "peak") for signal in SIGNALS))


def derivative(batch: Batch, values: np.ndarray) -> np.ndarray:
    """The change per second of frames × channels: central differences, one-sided at the ends of each clip."""
    slopes, first, last = np.empty_like(values), batch.offsets[:-1], batch.offsets[1:] - 1
    slopes[1:-1] = (values[2:] - values[:-2]) / 2
    for end, inward in ((first, 1), (last, -1)):
        here, near, far = (values[np.clip(end + inward * step, first, last)] for step in range(3))
        slopes[end] = inward * np.where(batch.lengths[:, None] > 2, 2 * near - 1.5 * here - far / 2, near - here)
    slopes *= batch.per_frame(batch.fps)[:, None]
    return slopes


def signal_of(batch: Batch, name: str) -> Batch:
    """One signal of a batch of profiles, as frames × 1."""
    require_known("signal", SIGNALS, name)
    if not batch.is_profile:
        raise ValueError("Expected profiles, but got skeletons. Apply Profile(point), or import with --profile POINT.")
    values = batch.values[:, SIGNALS.index(name), None]
    usable = (values >= 0) & (values < np.inf)
    if not usable.all():
        faulty = batch.sum(~usable)[:, 0] > 0
        batch.refuse(faulty, f"Expected a finite {name} of at least 0, but these profiles break that", "Drop them")
    batch.refuse(batch.lengths < 2, "A profile needs two frames, but these have one", "Drop them")
    return batch.replace(values=values)


def from_speed(batch: Batch) -> Batch:
    """Profiles made of the speed alone: their acceleration and jerk are only the components along the path."""
    speed = signal_of(batch, "speed").values
    slope = derivative(batch, speed)
    return batch.replace(values=np.abs(np.hstack([speed, slope, derivative(batch, slope)])))


def splined(batch: Batch, frames: int | np.ndarray) -> Batch:
    """Profiles resampled to a number of frames, or to one each. Their rates change so that durations do not."""
    lengths = np.broadcast_to(frames, len(batch))
    stride = (batch.lengths - 1) / (lengths - 1)
    values = spline_at(batch, counting(lengths) * np.repeat(stride, lengths), lengths)
    return batch.replace(values=values, offsets=offsets_of(lengths), fps=batch.fps / stride)


def spline_at(batch: Batch, at: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Profiles read at fractional frames, `lengths` of them per clip, off a not-a-knot cubic spline cut off at 0."""
    knot = np.minimum(at.astype(int), np.repeat(batch.lengths - 2, lengths))
    after = (at - knot).astype(np.float32)[:, None]
    knot, before, bends = knot + np.repeat(batch.offsets[:-1], lengths), 1 - after, _bends(batch)
    curve = before * batch.values[knot] + after * batch.values[knot + 1]
    curve -= before * after * ((1 + before) * bends[knot] + (1 + after) * bends[knot + 1]) / 6
    return np.maximum(curve, 0)


def curves(batch: Batch, signal: str, frames: int) -> np.ndarray:
    """Clips × frames: one signal of each profile, stretched to the same length."""
    return splined(signal_of(batch, signal), frames).values.reshape(len(batch), frames)


def as_batch(series: np.ndarray) -> Batch:
    """A nameless batch of one signal, from clips × frames."""
    (count, frames), values = series.shape, series.astype(np.float32).reshape(-1, 1)
    return Batch(values, offsets_of(np.full(count, frames)), np.ones(count), np.arange(count), (), None, None)


def shapes(batch: Batch, frames: int) -> np.ndarray:
    """Clips × frames: each speed over its mean, which leaves neither duration nor amplitude."""
    speeds = curves(batch, "speed", frames)
    return speeds / np.maximum(speeds.mean(axis=1, keepdims=True), 1e-30)


def amplitudes(batch: Batch) -> np.ndarray:
    """Clips × AMPLITUDES, all from the speed, so that real and generated profiles are described alike."""
    values = from_speed(batch).values
    means = batch.mean(values)
    spreads = np.sqrt(batch.mean((values - batch.per_frame(means)) ** 2))
    return np.column_stack([batch.durations, means, spreads, np.maximum.reduceat(values, batch.offsets[:-1])])


def _bends(batch: Batch) -> np.ndarray:
    """The spline's second derivative at every frame, from one tridiagonal system for all clips."""
    from scipy.linalg import solve_banded

    first, last = batch.offsets[:-1], batch.offsets[1:] - 1
    differences = np.zeros_like(batch.values)
    differences[1:-1] = np.diff(batch.values, 2, axis=0)
    differences[first] = differences[last] = 0
    # With even steps and no knot there, the second and the last but one are their own second differences.
    neighbours = np.full(len(differences), 1 / 6, np.float32)
    neighbours[np.concatenate([first, first + 1, last - 1, last])] = 0
    bands = np.stack([np.roll(neighbours, 1), 1 - 2 * neighbours, np.roll(neighbours, -1)])
    bends = solve_banded((1, 1), bands, differences, overwrite_ab=True, overwrite_b=True, check_finite=False)
    for end, inward in ((first, 1), (last, -1)):
        bends[end] = 2 * bends[end + inward] - bends[end + inward * (1 + (batch.lengths > 3))]
    return bends
