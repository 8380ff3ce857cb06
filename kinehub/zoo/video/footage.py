"""Which frame of each video goes with which moment of a clip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from math import ceil
from pathlib import Path

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.progress import progress
from kinehub.core.videos import times_of, videos_of
from kinehub.hub.video_files import file_of
from kinehub.loaders.paired.views import filmed_span
from kinehub.loaders.video import WHOLE, Box, frames, probe
from kinehub.zoo.video.scene import Scene, action_box, background_of, crop_aspect, size_for

_CHUNK = 256
_SURVEY_FRAMES, _SURVEY_SIDE = 150, 128


@dataclass(frozen=True)
class Footage:
    """The frames of the first view within a clip, and the frame nearest in time in each other view."""

    clip: Clip
    span: tuple[float, float]  # of the clip that every view shows
    times: np.ndarray
    files: list[Path]
    numbers: np.ndarray  # views × times

    @classmethod
    def of(cls, clip: Clip, views: Sequence[str], margin: int = 0) -> "Footage":
        """`margin` adds frames before and after the clip, where they were filmed."""
        own = videos_of(clip)
        if not own:
            raise ValueError(f"Clip {clip.id!r} has no video. Pair it with one, as 'kinehub import --paired' does.")
        missing = [view for view in views if view not in own]
        if missing:
            raise ValueError(
                f"Expected the views {listed(views)}, but clip {clip.id!r} lacks {listed(missing)}: it has "
                f"{listed(own)}. Add the missing view, or name the views alike."
            )
        videos = [own[view] for view in views]
        start, end = filmed_span(replace(clip, extra={"videos": [video._asdict() for video in videos]}))
        files = list(map(file_of, videos))
        clocks = [video.time_of(info.times * info.fps) for video, info in zip(videos, map(probe, files), strict=True)]
        first, last = np.searchsorted(clocks[0], [start - 1e-6, end + 1e-6])
        times = clocks[0][max(first - margin, 0) : last + margin]
        numbers = [np.interp(times, clock, np.arange(len(clock))).round().astype(int) for clock in clocks]
        return cls(clip, (start, end), times, files, np.array(numbers))

    def every(self, step: int) -> "Footage":
        return replace(self, times=self.times[::step], numbers=self.numbers[:, ::step])

    def markers(self) -> np.ndarray:
        """The clip's positions at these times: NaN wherever a neighbouring frame has a gap."""
        at = (self.times - times_of(self.clip)[0]) * self.clip.fps
        return Clips(self.clip).batch().interpolate(at, np.array([len(at)]), np.ones(1)).values

    def chunks(self, scenes: Sequence[Scene]) -> Iterator[list[np.ndarray]]:
        """A few hundred small pictures of each view at a time."""
        streams = []
        for scene, file, numbers in zip(scenes, self.files, self.numbers, strict=True):
            _require_shape(scene.view, scene.aspect, file)
            streams.append(frames(file, scene.size, scene.box, numbers))
        for _ in progress(range(0, len(self.times), _CHUNK), f"Watching {self.clip.id}"):
            yield [np.array([picture for _, picture in islice(stream, _CHUNK)]) for stream in streams]


def survey(footage: Sequence[Footage], index: int, view: str, side: int) -> tuple[Scene, np.ndarray]:
    """The scene of one view, and all its pictures, cut to the action and scaled to about `side` squared pixels."""
    info = probe(footage[0].files[index])
    aspect, count = info.width / info.height, sum(len(shot.times) for shot in footage)
    for shot in footage:
        _require_shape(view, aspect, shot.files[index])
    step = ceil(count / _SURVEY_FRAMES)
    box = action_box(_pictures([shot.every(step) for shot in footage], index, size_for(aspect, _SURVEY_SIDE), WHOLE))
    pictures = _pictures(footage, index, size_for(crop_aspect(aspect, box), side), box)
    return Scene(view, aspect, box, background_of(pictures[::step])), pictures


def _pictures(footage: Sequence[Footage], index: int, size: tuple[int, int], box: Box) -> np.ndarray:
    """One view of all the footage. Clips that follow one another in a file share one pass through it."""
    found = []
    for file, shots in groupby(footage, lambda shot: shot.files[index]):
        numbers, order = np.unique(np.concatenate([shot.numbers[index] for shot in shots]), return_inverse=True)
        stream = progress(frames(file, size, box, numbers), "Reading video", len(numbers))
        found.append(np.array([picture for _, picture in stream])[order])
    return np.concatenate(found)


def _require_shape(view: str, aspect: float, file: Path) -> None:
    info = probe(file)
    if abs(info.width / info.height / aspect - 1) > 0.02:
        raise ValueError(
            f"Expected pictures {aspect:.2f} times as wide as high for the view {view!r}, but {file} is "
            f"{info.width} × {info.height}. A view must keep its camera, place and framing."
        )
