"""Finds actions between rests."""

import numpy as np
from scipy.signal import find_peaks

from kinehub.transforms.detectors.track import NO_SPANS, Track, between, norm, runs, valleys

# Chosen on the odd-numbered subjects of UTKinect-Action3D.
_SMOOTHING = 0.1  # seconds
_PROMINENCE = 0.3  # of the recording's range of effort
_EDGE = 0.4  # of an action's own peak
_SHORTEST_REST = 0.3  # seconds
_SHORTEST_ACTION = 0.6


def activity(track: Track) -> np.ndarray:
    """Spans in which the body is both fast and far from its usual posture, which fidgeting and jitter are not."""
    posture = track.steady - track.steady.mean(axis=1, keepdims=True)
    if not (norm(np.ptp(posture, axis=0)) > track.least_move).any():  # one point, or a rigid body
        posture = track.steady
    speed = track.speeds(posture).mean(axis=1)
    departure = norm(posture - np.median(posture, axis=0)).mean(axis=1)
    effort = np.sqrt(track.smooth(speed * departure, _SMOOTHING))

    rest, busy = np.percentile(effort, [10, 95])
    peaks, _ = find_peaks(np.pad(effort, 1, constant_values=rest), prominence=_PROMINENCE * (busy - rest))
    if not len(peaks):
        return NO_SPANS
    territories = between([0, *valleys(effort, peaks - 1), len(effort)])
    spans = runs(effort > np.repeat(rest + _EDGE * (effort[peaks - 1] - rest), np.diff(territories)[:, 0]))
    if not len(spans):
        return NO_SPANS
    apart = spans[1:, 0] - spans[:-1, 1] > _SHORTEST_REST * track.fps
    spans = np.stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]], axis=1)
    return spans[spans[:, 1] - spans[:, 0] >= _SHORTEST_ACTION * track.fps]
