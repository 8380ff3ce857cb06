"""When one point moves in each clip of a batch, and how far, fast and smoothly."""

import numpy as np

from kinehub.analysis.measuring.filtering import bridged, filtered
from kinehub.analysis.measuring.smoothness import sparc, submovements
from kinehub.analysis.within_clips import first_where, last_where
from kinehub.core.batch import Batch
from kinehub.core.body.kinematics import norm

Columns = dict[str, np.ndarray]

THRESHOLD = 0.05  # of the peak speed
_CLEAR = 0.15  # of the peak speed; anything slower before or after the movement is jitter
_LONGEST_TAIL = 0.1  # of the movement's time
_EDGE = 0.1  # seconds at each end of a clip, in which the filter lets twice the jitter through
_FEWEST_FRAMES = 5


def movement_of_path(batch: Batch, path: np.ndarray, cutoff: float | None, threshold: float | None) -> Columns:
    """The measures of frames × coordinates. A clip has NaN if the point is still, or lost while it moves."""
    whole, is_lost = bridged(batch, path)
    positions, velocity, jerk = filtered(batch, whole, cutoff, (0, 1, 3))
    jitter = _jitter(batch, whole - positions, cutoff)
    return _movement(batch, norm(velocity), norm(jerk), positions, is_lost.sum(axis=1) > 0, jitter, threshold)


def movement_of_profile(batch: Batch, threshold: float | None) -> Columns:
    """The same of profiles, which are not filtered again and have no straightness."""
    is_lost = np.isnan(batch.values).any(axis=1)
    speed, _, jerk = np.nan_to_num(batch.values.astype(float)).T
    return _movement(batch, speed, jerk, np.full((len(speed), 1), np.nan), is_lost, np.zeros(len(batch)), threshold)


def _jitter(batch: Batch, removed: np.ndarray, cutoff: float | None) -> np.ndarray:
    """The speed that white noise keeps below the cutoff, as a root mean square, judged by what was removed above."""
    if cutoff is None:
        return np.zeros(len(batch))
    variance = np.add.reduceat(norm(removed) ** 2, batch.offsets[:-1]) / batch.lengths
    per_hertz = variance / np.maximum(batch.fps / 2 - cutoff, cutoff)
    return 2 * np.pi * np.sqrt(per_hertz * cutoff**3 / 3)


@np.errstate(divide="ignore", invalid="ignore")
def _movement(
    batch: Batch,
    speed: np.ndarray,
    jerk: np.ndarray,
    path: np.ndarray,
    is_lost: np.ndarray,
    jitter: np.ndarray,
    threshold: float | None,
) -> Columns:
    first, frame = batch.offsets[:-1], np.arange(len(speed))
    peak = np.maximum.reduceat(speed, first)
    shares = np.nan_to_num(speed / batch.per_frame(peak))
    onset, end = _bounds(batch, shares, np.nan_to_num(jitter / peak), threshold)
    start, stop = np.floor(onset).astype(int), np.ceil(end).astype(int) + 1
    is_inside = (frame >= batch.per_frame(start)) & (frame < batch.per_frame(stop))

    def integral(values: np.ndarray) -> np.ndarray:
        """From onset to end, along straight lines between the frames."""
        before, after = batch.per_frame(onset) - frame, batch.per_frame(end) - frame
        return np.add.reduceat(values * (_share_before(after) - _share_before(before)), first) / batch.fps

    peak_frame, peak_share = _summit(batch, shares)
    seconds, peak, length = (end - onset) / batch.fps, peak * peak_share, integral(speed)
    travel = np.column_stack([np.interp(end, frame, axis) - np.interp(onset, frame, axis) for axis in path.T])
    columns = {
        "onset": (onset - first) / batch.fps,
        "end": (end - first) / batch.fps,
        "movement_time": seconds,
        "path_length": length,
        "straightness": np.minimum(norm(travel) / length, 1),
        "peak_speed": peak,
        "mean_speed": length / seconds,
        "time_to_peak": (peak_frame - onset) / batch.fps,
        "submovements": submovements(shares, start, stop - start),
        "sparc": sparc(shares, start, stop - start, batch.fps),
        "ldlj": -np.log(seconds**3 / peak**2 * integral(jerk**2)),
    }
    is_sound = (peak > 1e-9) & (batch.lengths >= _FEWEST_FRAMES) & ~np.logical_or.reduceat(is_lost & is_inside, first)
    return {name: np.where(is_sound & np.isfinite(values), values, np.nan) for name, values in columns.items()}


def _share_before(frames: np.ndarray) -> np.ndarray:
    """How much of a frame's weight lies before a moment that is so many frames later."""
    frames = np.clip(frames, -1, 1)
    return 0.5 + frames - frames * np.abs(frames) / 2


def _bounds(
    batch: Batch, shares: np.ndarray, jitter: np.ndarray, threshold: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The fractional frames at which the speed crosses the threshold. By default they are followed out to rest."""
    level = np.clip(2 * jitter, THRESHOLD, 2 * _CLEAR) if threshold is None else np.full(len(batch), threshold)
    first, last, frame = batch.offsets[:-1], batch.offsets[1:] - 1, np.arange(len(shares))
    inside = np.minimum(frame - batch.per_frame(first), batch.per_frame(last) - frame) / batch.per_frame(batch.fps)
    clear = np.clip(batch.per_frame(jitter) * np.where(inside < _EDGE, 6, 3), _CLEAR, 0.5)
    is_slow = shares < batch.per_frame(level)
    is_clear = (shares >= clear) & ~is_slow
    before = last_where(batch, is_slow & (frame < batch.per_frame(first_where(batch, is_clear))))
    after = first_where(batch, is_slow & (frame > batch.per_frame(last_where(batch, is_clear))))
    crossings, tails = [], []
    for outer, inward in ((before, 1), (after, -1)):
        # Speed leaves rest with the square of time, so its root is nearly a straight line.
        low, high = np.sqrt(shares[outer]), np.sqrt(shares.take(outer + inward, mode="clip"))
        frames_per_root = np.where(is_slow[outer] & (high > low), 1 / (high - low), 0)
        crossings.append(outer + inward * np.minimum((np.sqrt(level) - low) * frames_per_root, 1))
        tails.append(np.sqrt(level) * frames_per_root)
    longest = _LONGEST_TAIL * (crossings[1] - crossings[0]) if threshold is None else 0
    onset = np.clip(crossings[0] - np.minimum(tails[0], longest), first, last)
    return onset, np.clip(crossings[1] + np.minimum(tails[1], longest), onset, last)


def _summit(batch: Batch, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fractional frame and the height of each clip's peak, on a parabola through three frames."""
    top = first_where(batch, shares == 1)
    before, after = shares.take(top - 1, mode="clip"), shares.take(top + 1, mode="clip")
    is_inner = (top > batch.offsets[:-1]) & (top < batch.offsets[1:] - 1) & (before + after < 2)
    shift = np.where(is_inner, (before - after) / (2 * (before + after - 2)), 0)
    return top + shift, 1 - (before - after) * shift / 4
