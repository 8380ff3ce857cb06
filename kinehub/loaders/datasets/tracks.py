"""What the datasets of one tracked point share."""

from collections.abc import Iterable, Iterator

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.loaders.builtin import by_parity
from kinehub.loaders.tidying.timing import interpolated
from kinehub.transforms.profile import Profile
from kinehub.transforms.smooth import Smooth


def at_rate(seconds: np.ndarray, points: np.ndarray, fps: float) -> np.ndarray:
    """Frames × one point × coordinates at an even rate, from samples × coordinates at uneven times."""
    times = seconds[0] + np.arange(int((seconds[-1] - seconds[0]) * fps + 1e-6) + 1) / fps
    return interpolated(times, seconds, points)[:, None]


def smoothed(tracks: Iterable[Clip]) -> Clips:
    return Smooth(cutoff=10.0, order=2).transform(tracks)


def split_profiles(tracks: Data, point: str) -> Iterator[tuple[str, Clip]]:
    """Each track's profile, with the split of its subject's number."""
    for clip in Profile(point).transform(tracks):
        yield by_parity(int(str(clip.subject)[1:])), clip
