"""Pairs videos with the markers that were recorded with them."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.files import PathLike, digest_of
from kinehub.core.progress import progress
from kinehub.core.videos import Video, share_seen, times_of, videos_of
from kinehub.hub.video_files import file_of
from kinehub.loaders import sync
from kinehub.loaders.formats.text_rows import Row, read_rows
from kinehub.loaders.video import probe
from kinehub.transforms.segment import cut_clip

_OPTIONAL = ("id", "label", "subject", "split", "start|start_s", "end|end_s", "license|licence")


class View(NamedTuple):
    """A video file. `offset` is its frame, from 0, that shows the first frame of the markers; None estimates it.

    `fps` is the rate at which it was filmed, where that is not the file's own, as in slow motion.
    """

    path: str | Path
    offset: float | None = None
    fps: float | None = None


def pair(clip: Clip, views: Mapping[str, View]) -> Clip:
    """The clip with a video for each named view."""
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
            own = np.column_stack([np.interp(at, np.arange(len(signal)), signal) for signal in signals().T])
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


def import_paired(manifest: PathLike, **reading: Any) -> dict[str, Clips]:
    """The splits that a CSV file describes, with a row per recording or repetition.

    Its columns are `markers` and `video`, or `video_<view>` for each view: paths from the manifest's folder. It may
    have `offset` and `fps` (or `offset_<view>`…: see `View`), `start` and `end` in seconds from the first frame of the
    markers, `id`, `label`, `subject`, `split` and `license`. Other columns are kept. `reading` goes to `read`.
    """
    from kinehub.loaders.recordings import read

    manifest = Path(manifest).expanduser()
    rows = read_rows(manifest, ["markers|marker|file|path"], _OPTIONAL)
    suffixes = [name.removeprefix("video") for name in next(iter(rows), {}) if name.partition("_")[0] == "video"]
    if not suffixes:
        raise ValueError(f"Expected rows in {manifest} with a column video, or video_<view> for each view.")
    settings = {f"{kind}{suffix}" for suffix in suffixes for kind in ("video", "offset", "fps")}
    if stray := [name for name in rows[0] if name.partition("_")[0] in ("offset", "fps") and name not in settings]:
        raise ValueError(f"{manifest} has {listed(stray)}, but the views' columns are {listed(sorted(settings), 20)}.")

    def located(text: str) -> Path:
        return manifest.parent / Path(text.replace("\\", "/")).expanduser()

    @cache
    def recording(markers: Path, views: tuple[tuple[str, View], ...]) -> Clip:
        name = markers.relative_to(manifest.parent) if markers.is_relative_to(manifest.parent) else Path(markers.name)
        return pair(replace(read(markers, **reading), id=name.with_suffix("").as_posix()), dict(views))

    splits: dict[str, list[Clip]] = defaultdict(list)
    names: set[str] = set()
    for row in progress(rows, "Pairing"):
        views = [(suffix[1:] or "main", _view(row, suffix, located)) for suffix in suffixes]
        span = row.number("start"), row.number("end")
        try:
            clip = _repetition(recording(located(row["markers"]), tuple(views)), *span)
        except (ValueError, OSError) as error:
            kind = FileNotFoundError if isinstance(error, FileNotFoundError) else ValueError
            raise kind(f"{row.where}: {error}") from error
        facts: dict[str, Any] = {name: row[name] for name in ("id", "label", "subject", "license") if row[name]}
        known = {*settings, "markers", *(name.partition("|")[0] for name in _OPTIONAL)}
        clip = replace(clip, **facts, extra=clip.extra | _further(row, known))
        if clip.id in names:
            raise ValueError(f"{row.where}: {clip.id!r} is listed twice. Remove a row, or give each its start and end.")
        names.add(clip.id)
        splits[row["split"].lower() or "train"].append(clip)
    for split in [split for split in splits if split != "train"]:
        if share := share_seen(splits.get("train", ()), splits[split]):
            warnings.warn(
                f"{share:.1%} of the frames of the split {split} are also in train, which flatters a model. "
                "Check each row's start and end.",
                stacklevel=2,
            )
    return {split: Clips(clips) for split, clips in splits.items()}


def _further(row: Row, known: set[str]) -> dict[str, str]:
    """The user's own columns, renamed where a dataset has a column of that name."""
    taken = {*Clip.__dataclass_fields__, "positions", "videos", "speed", "acceleration", "jerk"}
    return {f"manifest_{name}" if name in taken else name: text for name, text in row.items() if name not in known}


def _view(row: Row, suffix: str, located: Callable[[str], Path]) -> View:
    for column in ("markers", f"video{suffix}"):
        if not row[column]:
            raise ValueError(f"{row.where}: {column} is empty. Every row needs its markers and every view.")
    numbers = [row.number(name) if name in row else np.nan for name in (f"offset{suffix}", f"fps{suffix}")]
    return View(located(row[f"video{suffix}"]), *(None if np.isnan(number) else number for number in numbers))


def _repetition(clip: Clip, start: float, end: float) -> Clip:
    if np.isnan(start) and np.isnan(end):
        return clip
    first = 0 if np.isnan(start) else round(start * clip.fps)
    last = len(clip.values) if np.isnan(end) else round(end * clip.fps)
    if not 0 <= first < last <= len(clip.values):
        raise ValueError(
            f"Expected a start before the end, within the {len(clip.values) / clip.fps:g} s of {clip.id}, "
            f"but got {first / clip.fps:g} and {last / clip.fps:g} s."
        )
    filmed_span(clip := piece(clip, first, last, f"{clip.id}_{first}"))
    return clip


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
