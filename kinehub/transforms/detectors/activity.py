"""Finds actions between rests."""

import numpy as np
import scipy

from kinehub.core.body.kinematics import norm
from kinehub.transforms.detectors.track import NO_SPANS, Track, between, runs, valleys


def activity(
    track: Track,
    sideways: float = 0.1,
    smoothing: float = 0.27,
    prominence: float = 0.12,
    edge: float = 0.52,
    shortest_rest: float = 0.15,
    shortest: float = 0.6,
) -> np.ndarray:
    """Spans in which points are both fast and far from their usual place, which fidgeting and jitter are not.

    Horizontal distance counts `sideways` times as much as height, since turning round is seldom the action. A peak of
    effort needs a `prominence`, as a share of the recording's range, and its action ends at the share `edge` of it.
    The others are seconds. The defaults were chosen on the odd-numbered subjects of UTKinect-Action3D.
    """
    posture = track.steady - track.steady.mean(axis=1, keepdims=True)
    if not (norm(np.ptp(posture, axis=0)) > track.least_move).any():  # one point, or a rigid body
        posture = track.steady
    offsets = posture - np.median(posture, axis=0)
    offsets[..., :-1] *= sideways if track.up else 1
    effort = np.sqrt(track.smooth((track.speeds(posture) * norm(offsets)).mean(axis=1), smoothing))

    rest, busy = np.percentile(effort, [10, 95])
    peaks, _ = scipy.signal.find_peaks(np.pad(effort, 1, constant_values=rest), prominence=prominence * (busy - rest))
    if not len(peaks):
        return NO_SPANS
    territories = between([0, *valleys(effort, peaks - 1), len(effort)])
    spans = runs(effort > np.repeat(rest + edge * (effort[peaks - 1] - rest), np.diff(territories)[:, 0]))
    if not len(spans):
        return NO_SPANS
    apart = spans[1:, 0] - spans[:-1, 1] > shortest_rest * track.fps
    spans = np.stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]], axis=1)
    return spans[spans[:, 1] - spans[:, 0] >= shortest * track.fps]
