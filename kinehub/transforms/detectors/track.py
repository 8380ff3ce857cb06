"""One recording as the detectors see it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy
from scipy.ndimage import gaussian_filter1d

from kinehub.core.body.kinematics import norm
from kinehub.transforms.body_frame import HEIGHT_PER_RADIUS

NO_SPANS = np.empty((0, 2), np.int64)

_SWAY = 0.03  # of body size: how far a point of a still body may wander
_TREMOR = 0.005  # metres: the same where there is no body to measure
_NOISE_MARGIN = 6  # standard deviations of what is left of the jitter after smoothing
_WIDE = 50  # frames: the cost of a wider window would grow with its width
_STEADY = 0.1  # seconds of smoothing before stillness is judged


@dataclass(frozen=True, eq=False)
class Track:
    """Frames × points × coordinates, without gaps. `size` is about the body's height, or 0 for a single point."""

    points: np.ndarray
    fps: float
    unit: str | None
    up: str | None
    size: float

    def __len__(self) -> int:
        return len(self.points)

    def smooth(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """Gaussian smoothing along time, which does not ring and so adds no peaks."""
        sigma = seconds * self.fps
        if sigma < _WIDE:
            return gaussian_filter1d(values, sigma, axis=0, mode="nearest", truncate=3)
        radius, others = round(3 * sigma), values.ndim - 1
        window = scipy.signal.windows.gaussian(2 * radius + 1, sigma).reshape(-1, *[1] * others)
        padded = np.pad(values, [(radius, radius)] + [(0, 0)] * others, "edge")
        return scipy.signal.fftconvolve(padded, window / window.sum(), "valid", axes=0)

    def speeds(self, points: np.ndarray) -> np.ndarray:
        """Frames × points, by central differences."""
        return norm(np.gradient(points, axis=0)) * self.fps

    @cached_property
    def steady(self) -> np.ndarray:
        return self.smooth(self.points, _STEADY)

    @cached_property
    def least_move(self) -> np.ndarray:
        """For each point, the distance that neither sway nor its own jitter explains."""
        jitter = np.median(norm(np.diff(self.points, 2, axis=0)), axis=0) / np.sqrt(6)
        left = jitter / np.sqrt(max(1, 2 * np.sqrt(np.pi) * _STEADY * self.fps))
        return np.maximum(_NOISE_MARGIN * left, _SWAY * self.size or _TREMOR * (self.unit == "m"))

    def moves(self, start: int, end: int) -> bool:
        """Whether any point really moves between two frames."""
        points = self.steady[start:end]
        return bool((norm(points - points.mean(axis=0)).max(axis=0) > self.least_move).any())


def body_size(points: np.ndarray) -> float:
    """About the standing height of one person, from the spread of their points."""
    if points.shape[1] < 2:
        return 0.0
    sample = points[:: len(points) // 200 + 1]
    radii = np.sqrt(np.ascontiguousarray(sample.transpose(0, 2, 1)).var(axis=2).sum(axis=1))
    return HEIGHT_PER_RADIUS * float(np.median(radii))


def runs(flags: np.ndarray) -> np.ndarray:
    """The spans in which the flags are true."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def between(cuts: np.ndarray | list[int]) -> np.ndarray:
    """The spans from each cut to the next."""
    return np.stack([cuts[:-1], cuts[1:]], axis=1).astype(np.int64)


def valleys(signal: np.ndarray, peaks: np.ndarray) -> list[int]:
    """The lowest frame between each peak and the next."""
    return [int(a + signal[a:b].argmin()) for a, b in pairwise(peaks)]
