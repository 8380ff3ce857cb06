"""Finds the outward strokes of one point."""

import numpy as np
import scipy

from kinehub.core.body.kinematics import norm
from kinehub.transforms.detectors.track import Track, between, runs, valleys

_SMOOTHING = 0.04  # seconds
_PAUSE = 0.5  # a stroke ends where the speed falls below this share of its peak
_ONSET = 0.05  # of a stroke's peak speed
_SHORTEST = 0.2  # of the farthest distance from home


def reaches(track: Track) -> np.ndarray:
    """A span for each stroke that ends farther from home, the first position, than it began.

    Of several points, the one that gets farthest from its home is followed.
    """
    point = norm(track.steady - track.steady[0]).max(axis=0).argmax()
    path = track.smooth(track.points[:, point], _SMOOTHING)
    speed, distance = track.speeds(path), norm(path - path[0])
    shortest = max(_SHORTEST * distance.max(), track.least_move[point])

    peaks, found = scipy.signal.find_peaks(np.pad(speed, 1), height=0, prominence=0)
    peaks = peaks[found["prominences"] >= _PAUSE * found["peak_heights"]] - 1
    turns, _ = scipy.signal.find_peaks(distance, prominence=shortest)  # a reach may loop back without slowing
    homes, _ = scipy.signal.find_peaks(-distance, prominence=shortest)
    spans = []
    for start, stop in between(np.unique([0, *valleys(speed, peaks), *turns, *homes, len(path) - 1])):
        stroke = speed[start : stop + 1]
        moving = runs(stroke >= _ONSET * stroke.max())
        first, end = start + moving[np.searchsorted(moving[:, 1], stroke.argmax(), side="right")]
        if distance[end - 1] > distance[first] and norm(path[end - 1] - path[first]) >= shortest:
            spans.append((first, end))
    return np.array(spans, np.int64).reshape(-1, 2)
