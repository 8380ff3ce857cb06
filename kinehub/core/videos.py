"""The videos that show a clip."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kinehub.core.clip import Clip


class Video(NamedTuple):
    """An entry of the column `videos`. Time `t` of the recording is frame `offset + t * fps` of the video.

    A clip begins at its `start_time` in the recording, so cutting or resampling it leaves the entry true. `path` is
    where the file lies on this machine: it is set when a dataset is opened, and is never stored or hashed.
    """

    view: str
    sha256: str
    fps: float
    offset: float
    path: str | None = None

    def frame_at(self, times: np.ndarray) -> np.ndarray:
        return self.offset + times * self.fps

    def time_of(self, frames: np.ndarray) -> np.ndarray:
        return (frames - self.offset) / self.fps


def videos_of(clip: Clip) -> dict[str, Video]:
    """The clip's videos by view."""
    return {entry["view"]: Video(**entry) for entry in clip.extra.get("videos") or ()}


def times_of(clip: Clip) -> np.ndarray:
    """The time of each frame in its recording, in seconds."""
    return (clip.start_time or 0.0) + np.arange(len(clip.values)) / clip.fps


def share_seen(train: Iterable[Clip], test: Iterable[Clip]) -> float:
    """The share of the test clips' frames that lie in a stretch of a video that a training clip covers too."""
    spans = defaultdict(list)
    for clip in train:
        for video in videos_of(clip).values():
            spans[video.sha256].append(video.frame_at(times_of(clip)[[0, -1]]))
    seen = []
    for clip in test:
        seen.append(np.zeros(len(clip.values), bool))
        for video in videos_of(clip).values():
            frames = video.frame_at(times_of(clip))
            for first, last in spans[video.sha256]:
                seen[-1] |= (frames > first - 1e-3) & (frames < last + 1e-3)
    return float(np.concatenate(seen).mean())
