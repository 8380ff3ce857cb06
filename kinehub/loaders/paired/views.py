"""Puts videos on the clock of their markers, or of each other."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.core.files import digest_of
from kinehub.core.videos import Video, times_of, videos_of
from kinehub.hub.video_files import file_of
from kinehub.loaders import sync
from kinehub.loaders.tidying.timing import interpolated
from kinehub.loaders.video import probe
from kinehub.transforms.pieces import cut_clip


class View(NamedTuple):
    """A video file, and how its clock relates to that of the markers.

    Attributes
    ----------
    path
        The video.
    offset
        Its frame, from 0, that shows the first frame of the markers. None estimates it from the movement.
    fps
        The frames per second at which it was filmed, where that is not the file's own rate, as in slow motion.
    """

    path: str | Path
    offset: float | None = None
    fps: float | None = None


def pair(clip: Clip, views: Mapping[str, View]) -> Clip:
    """Attach videos to the markers that were recorded with them.

    Parameters
    ----------
    clip
        The markers. Estimating an offset needs their vertical.
    views
        The video of each view, by a name such as `"front"`.

    Returns
    -------
    Clip
        The clip, with the column `videos` in its `extra`.
    """
    videos, steps, start = [], [], clip.start_time or 0.0
    for name, view in views.items():
        video = _video(name, view)
        if view.offset is None:
            offset = _estimate(video, sync.marker_signals(clip, video.fps), f"the markers of {clip.id}")
            video = video._replace(offset=offset)
            steps.append(f"offset of the view {name} estimated from movement")
        videos.append(video._replace(offset=video.offset - start * video.fps)._asdict())
    clip = replace(clip, history=(*clip.history, *steps), extra=clip.extra | {"videos": videos})
    filmed_span(clip)
    return clip


def unmarked(views: Mapping[str, View]) -> Clip:
    """A clip without markers that spans what all the views show. Offsets count from the first view."""
    first, *others = (_video(name, view) for name, view in views.items())
    signals = cache(lambda: sync.video_signals(str(first.path), first.fps))
    for index, video in enumerate(others):
        if views[video.view].offset is None:
            at = np.arange(0, len(signals()) - 1, first.fps / video.fps)
            own = interpolated(at, np.arange(len(signals())), signals())
            offset = _estimate(video, own, str(first.path)) + first.offset * video.fps / first.fps
            others[index] = video._replace(offset=offset)
    name = Path(str(first.path)).stem
    start, end = _overlap([first, *others], name)
    start = float(first.time_of(np.ceil(first.frame_at(np.array(start)) - 1e-6)))
    values = np.full((max(1, int((end - start) * first.fps + 1e-6) + 1), 1, 1, 3), np.nan, np.float32)
    extra = {"videos": [video._asdict() for video in (first, *others)]}
    return Clip(values, ("none",), first.fps, id=name, start_time=start, extra=extra)


def filmed_span(clip: Clip) -> tuple[float, float]:
    """The first and last time in the clip that every view shows."""
    times, (start, end) = times_of(clip), _overlap(list(videos_of(clip).values()), clip.id)
    if start > times[-1] or end < times[0]:
        raise ValueError(
            f"The videos of {clip.id} do not overlap in time with its markers: they show {start:.2f} to {end:.2f} s, "
            f"and the markers {times[0]:.2f} to {times[-1]:.2f} s. Check the offsets, which count video frames."
        )
    return max(start, times[0]), min(end, times[-1])


def piece(clip: Clip, start: int, end: int, name: str) -> Clip:
    """Some frames of a recording, such as one repetition, as a clip."""
    return replace(cut_clip(clip, np.array([[start, end]]), "cut into repetitions")[0], id=name)


def _video(name: str, view: View) -> Video:
    path = Path(view.path).expanduser().absolute()
    fps, offset = probe(path).fps if view.fps is None else view.fps, view.offset or 0.0
    if not (0 < fps < np.inf and np.isfinite(offset)):
        raise ValueError(f"Expected a positive fps and a finite offset for {path}, but got {fps} and {offset}.")
    return Video(name, digest_of(path), float(fps), float(offset), str(path))


def _estimate(video: Video, other: np.ndarray, what: str) -> float:
    match = sync.best_match(sync.video_signals(str(video.path), video.fps), other, video.fps)
    if match.score < sync.LEAST_MATCH:
        raise ValueError(
            f"{video.path} and {what} do not seem to overlap in time: their movements correlate at most "
            f"{match.score:.2f}. Check that they show one trial from a fixed camera, or give the offset."
        )
    warnings.warn(
        f"Estimated an offset of {match.offset:.1f} frames for {video.path} (correlation {match.score:.2f}, "
        f"elsewhere at most {match.rival:.2f})." + " Check it: the match is not clear." * (not match.is_sure),
        stacklevel=3,
    )
    return round(match.offset, 1)


def _overlap(videos: list[Video], name: str) -> tuple[float, float]:
    spans = np.array([video.time_of(np.array([0, len(probe(file_of(video)).times) - 1])) for video in videos])
    start, end = spans[:, 0].max(), spans[:, 1].min()
    if start > end:
        shown = (f"{video.view} shows {a:.2f} to {b:.2f} s" for video, (a, b) in zip(videos, spans, strict=True))
        raise ValueError(f"The views of {name} do not overlap in time: {listed(shown)}. Check their offsets.")
    return float(start), float(end)
