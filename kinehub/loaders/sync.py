"""Finds when a video was taken relative to markers or to another video, without a calibration.

Any upright, fixed camera sees how much moves and whether it rises or sinks. The same two signals follow from the
markers, and the offset is where both correlate best.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy
from scipy.ndimage import gaussian_filter1d, median_filter

from kinehub.core.clip import Clip
from kinehub.core.files import PathLike
from kinehub.core.progress import progress
from kinehub.loaders.tidying.timing import interpolated
from kinehub.loaders.video import frames, probe

LEAST_MATCH = 0.45  # unrelated real recordings reached 0.37, and true pairs 0.54 to 0.98
_SURE_MATCH, _SURE_LEAD = 0.7, 0.03
_LONG_SIDE = 160  # pixels
_NOISE = 2  # grey levels
_FASTEST = 4.0  # m/s; more is a tracking fault
_DETAIL, _TREND = 0.025, 0.5  # seconds: the band that is compared
_CHUNK = 128


class Match(NamedTuple):
    offset: float  # the frame of the first signals at which the second begin
    score: float  # their correlation there
    rival: float  # the best correlation at another peak, as repeated movements have

    @property
    def is_sure(self) -> bool:
        return self.score >= _SURE_MATCH and self.score - self.rival >= _SURE_LEAD


def video_signals(path: PathLike, fps: float) -> np.ndarray:
    """Amount of movement and its rise, for frames evenly spaced at the video's mean rate. `fps` is the true rate."""
    info = probe(path)
    scale = _LONG_SIDE / max(info.width, info.height)
    size = max(2, round(info.width * scale)), max(2, round(info.height * scale))
    pictures = (picture[..., 1] for _, picture in progress(frames(path, size), "Finding the offset", len(info.times)))
    held: list[np.ndarray] = []
    chunks = [np.empty((0, 2))]
    while len(held := held[-2:] + list(islice(pictures, _CHUNK))) > 2:
        grey = np.array(held, np.float32)
        change, slope = (grey[2:] - grey[:-2]) / 2, np.gradient(grey[1:-1], axis=1)
        amount = np.maximum(np.abs(change) - _NOISE, 0).mean(axis=(1, 2))
        chunks.append(np.column_stack([amount, (change * slope).mean(axis=(1, 2))]))
    signals = np.concatenate(chunks) / (info.times[2:] - info.times[:-2])[:, None]
    return _prepared(signals, info.times[1:-1] * info.fps, len(info.times), fps)


def marker_signals(clip: Clip, fps: float) -> np.ndarray:
    """The same signals from a clip's points, at the rate `fps`."""
    if clip.up is None:
        raise ValueError(f"Estimating an offset needs the vertical of {clip.id}. Give up= (--up), or the offset.")
    points = clip.positions.reshape(len(clip.positions), -1, clip.positions.shape[-1])
    velocity = (points[2:] - points[:-2]) * clip.fps / 2
    speed = np.linalg.norm(velocity, axis=2)
    fastest = _FASTEST if clip.unit == "m" else np.inf
    rise = np.clip(velocity[..., -1], -fastest, fastest) * (1 if clip.up == "z" else -1)
    seen = np.isfinite(speed).sum(axis=1)
    signals = np.column_stack([np.nansum(np.minimum(speed, fastest), axis=1), np.nansum(rise, axis=1)])
    at = (np.flatnonzero(seen) + 1) * fps / clip.fps
    return _prepared(signals[seen > 0] / seen[seen > 0, None], at, int(clip.duration * fps) + 1, fps)


def best_match(first: np.ndarray, second: np.ndarray, fps: float) -> Match:
    """The best of the offsets at which at least half of the shorter signals overlap with the others."""

    def summed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return scipy.signal.correlate(a, b, method="fft")

    ones = np.ones(len(first)), np.ones(len(second))
    count = summed(*ones).round()
    scores = np.zeros(len(count))
    for a, b in zip(first.T, second.T, strict=True):
        sum_a, sum_b = summed(a, ones[1]), summed(ones[0], b)
        spreads = (summed(a * a, ones[1]) - sum_a**2 / count) * (summed(ones[0], b * b) - sum_b**2 / count)
        least = 1e-6 * (a @ a) * (b @ b) + 1e-30  # so that a stretch of stillness matches nothing
        scores += (summed(a, b) - sum_a * sum_b / count) / np.sqrt(np.maximum(spreads, least)) / first.shape[1]
    scores = np.pad(np.where(2 * count >= min(len(first), len(second)), scores, 0), 1)
    best = 1 + int(scores[1:-1].argmax())
    before, peak, after = scores[best - 1 : best + 2]
    between = (before - after) / (2 * (before - 2 * peak + after)) if peak > max(before, after) else 0.0
    rival = scores[np.abs(np.arange(len(scores)) - best) > _TREND * fps / 2].max(initial=0)
    return Match(float(best - len(second) + between), float(peak), float(rival))


def _prepared(signals: np.ndarray, at: np.ndarray, count: int, fps: float) -> np.ndarray:
    """Signals known at the fractional frames `at`, on whole frames, without spikes, jitter or slow trends."""
    if not len(signals):
        return np.zeros((count, 2))
    even = interpolated(np.arange(count), at, signals)
    even[:, 0] = np.sqrt(even[:, 0])
    even = gaussian_filter1d(median_filter(even, (3, 1)), _DETAIL * fps, axis=0)
    return even - gaussian_filter1d(even, _TREND * fps, axis=0)
