"""The speed, acceleration and jerk of one point."""

import numpy as np

from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.clip import SIGNALS
from kinehub.core.errors import unknown
from kinehub.core.joints import locate, recipe
from kinehub.core.vocabulary import sided
from kinehub.transforms.base import ClipTransform, require_whole

AMPLITUDES = ("duration", *(f"{measure}_{signal}" for measure in ("mean", "sd", "peak") for signal in SIGNALS))
_LEAST_FRAMES = 4  # that a third derivative needs


class Profile(ClipTransform):
    """The norms of the first three derivatives of a `point`, per second, after a moving average over `window` frames.

    A name without its side, such as `wrist`, means the side that moves more in each clip. `person` counts from 0.
    With `frames`, the profiles are then resampled by a cubic spline, and their rates change so that durations do not.
    """

    def __init__(self, point: str = "wrist", window: int = 5, frames: int | None = None, person: int = 0) -> None:
        self.point = point
        self.window = window
        self.frames = frames
        self.person = person

    def apply(self, batch: Batch) -> Batch:
        require_whole("window", self.window, 1)
        if self.window % 2 == 0:
            raise ValueError(f"Expected an odd window, which has a middle frame, but got {self.window}.")
        batch.refuse(batch.lengths < _LEAST_FRAMES, "A profile needs four frames, but these have fewer", "Drop them")
        batch = batch.replace(values=self._path(batch), joints=(self.point,), up=None, bones=(), confidence=None)
        if not np.isfinite(batch.values).all():
            faulty = batch.sum(~np.isfinite(batch.values)).any(axis=1)
            problem = f"Profile needs {self.point} in every frame, but these clips lack it in some"
            batch.refuse(faulty, problem, "Apply FillGaps() first, or drop them")
        vectors, norms = batch.values.astype(float), np.empty((len(batch.values), len(SIGNALS)))
        for order in range(len(SIGNALS)):
            vectors = derivative(batch, vectors)
            norms[:, order] = np.sqrt(np.einsum("fd,fd->f", vectors, vectors))
        batch = batch.replace(values=_moving_average(batch, norms, self.window).astype(np.float32))
        if self.frames is None:
            return batch
        require_whole("frames", self.frames, 2)
        return splined(batch, self.frames)

    def _path(self, batch: Batch) -> np.ndarray:
        """Frames × coordinates of the point."""
        require_whole("person", self.person, 0)
        if self.person >= (persons := batch.positions.shape[1]):
            raise ValueError(f"Expected a person below {persons}, counted from 0, but got {self.person}.")
        positions = batch.positions[:, self.person : self.person + 1]
        shown = [name for name in sided(self.point) if recipe(batch.joints, name)]
        if self.point in batch.joints or not shown:
            return locate(positions, batch.joints, self.point)[:, 0]
        paths = np.stack([locate(positions, batch.joints, name)[:, 0] for name in shown], axis=1)
        spread = batch.mean((paths - batch.per_frame(batch.mean(paths))) ** 2).sum(axis=2)
        return paths[np.arange(len(paths)), batch.per_frame(np.nan_to_num(spread, nan=-1).argmax(axis=1))]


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
    if name not in SIGNALS:
        raise unknown("signal", name, SIGNALS)
    if not batch.is_profile:
        raise ValueError("Expected profiles, but got skeletons. Apply Profile(point), or import with --profile POINT.")
    values = batch.values[:, SIGNALS.index(name), None]
    if not (usable := (values >= 0) & (values < np.inf)).all():
        faulty = batch.sum(~usable)[:, 0] > 0
        batch.refuse(faulty, f"Expected a finite {name} of at least 0, but these profiles break that", "Drop them")
    batch.refuse(batch.lengths < 2, "A profile needs two frames, but these have one", "Drop them")
    return batch.replace(values=values)


def from_speed(batch: Batch) -> Batch:
    """Profiles made of the speed alone: their acceleration and jerk are only the parts along the path."""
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


def _moving_average(batch: Batch, values: np.ndarray, window: int) -> np.ndarray:
    """The mean over a centred window, which narrows towards the ends of a clip so that it stays centred."""
    frame, totals = counting(batch.lengths), values.copy()
    reach = np.minimum(np.minimum(frame, batch.per_frame(batch.lengths - 1) - frame), window // 2)[:, None]
    for step in range(1, reach.max() + 1):
        totals[step:-step] += (values[: -2 * step] + values[2 * step :]) * (reach[step:-step] >= step)
    return totals / (2 * reach + 1)
