"""Finds the cycles of a repeated movement."""

import numpy as np
import scipy

from kinehub.core.body.kinematics import norm
from kinehub.transforms.detectors.track import NO_SPANS, Track, between

_PROMINENCE = 0.15  # of the range of the movement: low, since a tired or injured person repeats it unevenly
_SPACING = 0.55  # of the period: nearer peaks belong to one repetition
_AT_REST = 0.15  # of the way from a valley to the lower peak beside it


def repetitions(track: Track, is_part: bool = False) -> np.ndarray:
    """A span for each excursion from the resting posture and back, cut in the middle of the rests.

    `is_part` says that the track begins at rest but may break off anywhere.
    """
    swing = _swing(track)
    period = _period(swing) or len(swing) / 2
    swing = track.smooth(swing, period / track.fps / 20)
    low, high = np.percentile(swing, [3, 97])
    ends = max(1, int(period / 20))
    resting = swing[:ends] if is_part else np.append(swing[:ends], swing[-ends:])
    if resting.mean() > (low + high) / 2:  # recordings begin and end nearer to rest
        swing = -swing
    peaks, _ = scipy.signal.find_peaks(swing, prominence=_PROMINENCE * (high - low))
    if not len(peaks):
        return NO_SPANS
    tall = np.full(len(swing), swing.min())
    tall[peaks] = swing[peaks]
    peaks, _ = scipy.signal.find_peaks(tall, distance=max(1, _SPACING * period))

    rests = [_rest(swing, a, b, min(swing[a], swing[b])) for a, b in between(peaks)]
    first, last = _rest(swing, 0, peaks[0], swing[peaks[0]]), _rest(swing, peaks[-1], len(swing), swing[peaks[-1]])
    # A long wait, before, after or between sets, belongs to no repetition.
    margin = int(max(np.median([b - a for a, b in rests]) if rests else 0, period / 4))
    starts = [max(0, first[1] - margin), *(max((a + b) // 2, b - margin) for a, b in rests)]
    stops = [*(min((a + b) // 2, a + margin) for a, b in rests), min(len(swing), last[0] + margin)]
    return np.stack([starts, stops], axis=1)


def _swing(track: Track) -> np.ndarray:
    """The posture along the direction in which it varies most."""
    points = track.points.astype(float)
    centre = points.mean(axis=1, keepdims=True)
    if track.size and norm(np.ptp(centre[:, 0], axis=0)) > track.size:  # the body travels, as in walking
        points -= centre
    flat = points.reshape(len(points), -1)
    flat -= flat.mean(axis=0)
    return flat @ np.linalg.eigh(flat.T @ flat)[1][:, -1]


def _period(swing: np.ndarray) -> int | None:
    """The first lag at which the signal resembles itself nearly as well as at any."""
    likeness = scipy.signal.correlate(swing, swing, method="fft")[len(swing) - 1 :]
    lags, found = scipy.signal.find_peaks(likeness, height=0.1 * likeness[0], prominence=0.2 * likeness[0])
    return int(lags[found["peak_heights"] >= 0.6 * found["peak_heights"].max()][0]) if len(lags) else None


def _rest(swing: np.ndarray, start: int, end: int, peak: float) -> tuple[int, int]:
    """The first and last frame of the rest between two frames."""
    stretch = swing[start:end]
    resting = start + np.flatnonzero(stretch <= stretch.min() + _AT_REST * (peak - stretch.min()))
    return resting[0], resting[-1]
