"""What the datasets from Kinect sensors share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinehub.core.clip import Clip
from kinehub.loaders.tidying.timing import interpolated

FPS = 30
TILTED = "The origin is the sensor and not the floor, and the sensor's tilt is not removed."
NOMINAL_RATE = "The files hold no times, so 30 frames/s is the sensor's nominal rate."
_ROUNDING = 1e-6
_LONGEST_BRIDGE = 0.25  # seconds
EVEN_RATE = f"Frames are interpolated to 30 a second by their times. Pauses of over {_LONGEST_BRIDGE} s are NaN."


def kinect_clip(points: np.ndarray, joints: Sequence[str], **metadata: Any) -> Clip:
    """A clip from points in the sensor's axes: metres, with y up. `fps` is the nominal rate unless given."""
    metadata.setdefault("fps", FPS)
    return Clip.from_array(points, joints=joints, unit="m", up="y", **metadata)


def at_even_rate(seconds: np.ndarray, points: np.ndarray, fps: float = FPS) -> np.ndarray:
    """The points, which lie at uneven times, at an even rate: by default the sensor's nominal one."""
    elapsed = seconds - seconds[0]
    times = np.arange(int(elapsed[-1] * fps + _ROUNDING) + 1) / fps
    even = interpolated(times, elapsed, points)
    for row in np.flatnonzero(np.diff(elapsed) > _LONGEST_BRIDGE):
        even[(elapsed[row] + _ROUNDING < times) & (times < elapsed[row + 1] - _ROUNDING)] = np.nan
    return even


def cut_action(recording: Clip, number: int, label: str, start: int, end: int) -> Clip:
    """The frames of one action in a continuous recording, as a clip with that label."""
    return replace(
        recording,
        values=recording.values[start:end],
        id=f"{recording.id}_{number:02}",
        label=label,
        events=(),
        start_time=start / recording.fps,
    )
