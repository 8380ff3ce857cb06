"""The automatic rule of the authors of the posture study: cut wherever the limbs are slowest."""

import numpy as np
import scipy

from kinehub.core.body.kinematics import norm
from kinehub.transforms.detectors.track import Track, between

LIMB_ENDS = ("left_wrist", "right_wrist", "left_ankle", "right_ankle")
_FEWEST_FRAMES = 10


def speed_minima(track: Track, spacing: float = 1.0) -> np.ndarray:
    """Spans between the minima of the summed speed that are `spacing` seconds apart; the deeper minimum wins."""
    speed = norm(np.diff(track.points, axis=0)).sum(axis=1)
    minima, _ = scipy.signal.find_peaks(-speed, distance=max(1, int(spacing * track.fps)))
    spans = between([0, *minima, len(track)])
    return spans[spans[:, 1] - spans[:, 0] >= _FEWEST_FRAMES]
