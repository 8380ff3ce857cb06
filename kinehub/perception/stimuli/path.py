"""A dot that follows a speed profile along a curve."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_clips_with
from kinehub.perception.stimuli.screen import Duration, Screen, seconds_of
from kinehub.transforms.retime import covered_shares

_CHORD = 0.75  # of the screen's shorter side


def bezier_path(
    speed: ArrayLike, start: ArrayLike = (0, 0), end: ArrayLike = (1, 0), curvature: float = 0.5
) -> np.ndarray:
    """A dot's positions on a quadratic Bézier curve.

    Parameters
    ----------
    speed
        In any unit. Each step covers a share of the curve in proportion to its speed.
    start
        The first position, as (x, y).
    end
        The last position.
    curvature
        From -1 to 1. The control point lies this many chords from the chord's middle: to the left of the way, where y
        is up.

    Returns
    -------
    numpy.ndarray
        Positions × 2, with one position more than there are speeds.

    Examples
    --------
    >>> bezier_path([1, 3], end=(4, 0), curvature=0)[:, 0].round(3).tolist()
    [0.0, 1.0, 4.0]
    """
    speeds, ends = np.asarray(speed, float), [np.asarray(point, float) for point in (start, end)]
    if speeds.ndim != 1 or not (np.isfinite(speeds).all() and (speeds >= 0).all() and speeds.any()):
        raise ValueError("Expected a row of speeds that are finite, never negative and not all zero. Fill any gaps.")
    if any(point.shape != (2,) or not np.isfinite(point).all() for point in ends) or (ends[0] == ends[1]).all():
        raise ValueError(f"Expected two different points (x, y) as start and end, but got {start!r} and {end!r}.")
    travelled = np.append(0, np.cumsum(speeds / speeds.max()))
    return _along(travelled / travelled[-1], ends[0], ends[1], curvature)


def moving_dots(
    data: Data, curvature: ArrayLike = 0.5, duration: Duration = "natural", screen: Screen | None = None
) -> Clips:
    """Speed profiles as clips of one dot that crosses the screen from left to right.

    Parameters
    ----------
    data
        Speed profiles.
    curvature
        From -1 to 1, one for all or one per clip. A positive one bends the path upward.
    duration
        `natural` (each clip's own), `equal` (their median) or a number of seconds.
    screen
        The picture's size and rate; by default 480 × 480 pixels at 60 frames a second.

    Returns
    -------
    Clips
        2D points in pixels, for `write_video`.
    """
    clips, screen = Clips(data), screen or Screen()
    if np.ndim(curvature) and np.shape(curvature) != clips.shape:
        raise ValueError(f"Expected one curvature or {len(clips)}, but got {np.size(curvature)}.")
    seconds = seconds_of(duration, clips.durations)
    require_curvature(curvature)
    bends = np.broadcast_to(curvature, len(clips))
    centre, half = np.array(screen.size) / 2, np.array([_CHORD * min(screen.size) / 2, 0])

    def cross(bends: np.ndarray, batch: Batch) -> Batch:
        shown = progress_along(batch, screen, seconds)
        points, bend_of = np.empty((len(shown.values), 2), np.float32), shown.per_frame(bends)
        for bend in np.unique(bends):
            points[bend_of == bend] = _along(shown.values[bend_of == bend], centre - half, centre + half, -bend)
        return shown.replace(values=points[:, None, None], joints=("dot",), unit="px", up="-y", anchor="world")

    return map_clips_with(cross, clips, bends, "moving_dots")


def progress_along(batch: Batch, screen: Screen, seconds: float | None) -> Batch:
    """The share of its way, from 0 to 1, that each profile has covered at each frame of its video."""
    if not batch.is_profile:
        raise ValueError("A moving dot needs speed profiles, but got skeletons. Apply Profile(point) first.")
    at, lengths = screen.frames(batch, seconds)
    shares = covered_shares(batch, at, lengths)
    fps = np.full(len(batch), float(screen.fps))
    return batch.replace(values=shares, offsets=offsets_of(lengths), fps=fps, confidence=None)


def require_curvature(curvature: ArrayLike) -> None:
    if not np.all(np.abs(curvature) <= 1):
        raise ValueError(f"Expected a curvature from -1 to 1, but got {curvature!r}.")


def _along(shares: np.ndarray, start: np.ndarray, end: np.ndarray, curvature: float) -> np.ndarray:
    """The points at the given shares of the curve's length."""
    require_curvature(curvature)
    u = np.interp(shares, *_arc(float(curvature)))[:, None]
    control = (start + end) / 2 + curvature * (end - start)[::-1] * [-1, 1]
    return (1 - u) ** 2 * start + 2 * u * (1 - u) * control + u**2 * end


@lru_cache(64)
def _arc(curvature: float) -> tuple[np.ndarray, np.ndarray]:
    """Shares of the length, and the parameters at which they are reached. They depend on the curvature alone."""
    u = np.linspace(0, 1, 4097)
    length = np.append(0, np.cumsum(np.hypot(np.diff(u), np.diff(2 * curvature * u * (1 - u)))))
    return length / length[-1], u
