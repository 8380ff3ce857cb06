"""New videos that hold only the pictures which clips use: no other frames, no sound and no metadata."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.clips import Clips
from kinehub.core.files import digest_of
from kinehub.core.progress import progress
from kinehub.core.videos import Video
from kinehub.hub.video_files import file_of, unchanged_file_of
from kinehub.loaders.video import frames, probe

Span = tuple[int, int]  # the first and the last frame

_TICK = Fraction(1, 600_000)  # of a second; the usual rates have whole numbers of ticks to a frame
_ENCODING = {"crf": "16", "preset": "veryfast", "threads": "4"}  # the bytes depend on the number of threads
_BT601 = 6  # the matrix by which RGB is converted, which players must be told


def with_excerpts(splits: Mapping[str, Clips], folder: Path) -> tuple[dict[str, Clips], float, float]:
    """The splits with videos cut into `folder`, the seconds that these last, and those of the whole videos."""
    uses = {split: _uses(clips) for split, clips in splits.items() if "videos" in clips.facts().column_names}
    originals: dict[str, Video] = {}
    spans: dict[str, list[Span]] = defaultdict(list)
    for video, span in (use for rows in uses.values() for row in rows for use in row):
        originals[video.sha256] = video
        spans[video.sha256].append(span)

    excerpts: dict[str, dict[Span, tuple[Path, str]]] = defaultdict(dict)
    for digest, video in originals.items():
        source = unchanged_file_of(video)
        for span in _merged(spans[digest]):
            path = _write_excerpt(source, span, folder / f"{digest}-{span[0]}.mp4")
            excerpts[digest][span] = path, digest_of(path)

    cut = dict(splits)
    for split, rows in uses.items():
        entries = [[_entry(video, span, excerpts[video.sha256]) for video, span in row] for row in rows]
        cut[split] = splits[split].with_columns(videos=pa.array(entries, schema.VIDEOS))
    sent = sum(_seconds(path) for made in excerpts.values() for path, _ in made.values())
    return cut, sent, sum(_seconds(file_of(video)) for video in originals.values())


def _uses(clips: Clips) -> list[list[tuple[Video, Span]]]:
    """For each clip, the videos that show any of it, with the frames from just before its start to its end."""
    starts = np.nan_to_num(clips.column("start_time").astype(float))
    rows: list[list[tuple[Video, Span]]] = []
    for entries, start, duration in zip(clips.facts()["videos"].to_pylist(), starts, clips.durations, strict=True):
        rows.append([])
        for video in (Video(**entry) for entry in entries or ()):
            info = probe(file_of(video))
            clock = video.time_of(info.times * info.fps)
            if start <= clock[-1] and start + duration >= clock[0]:
                first = int(np.clip(np.searchsorted(clock, start + 1e-6) - 1, 0, len(clock) - 2))
                last = int(np.clip(np.searchsorted(clock, start + duration - 1e-6), first + 1, len(clock) - 1))
                rows[-1].append((video, (first, last)))
    return rows


def _merged(spans: list[Span]) -> list[Span]:
    """Spans that overlap or touch become one, so that clips which share frames still share a file."""
    merged: list[Span] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged


def _write_excerpt(source: Path, span: Span, target: Path) -> Path:
    """Encode the frames anew, upright: copying packets would keep earlier frames and what cameras hide in them."""
    info, numbers = probe(source), np.arange(span[0], span[1] + 1)
    with av.open(str(target), "w", container_options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libx264", Fraction(info.fps).limit_denominator(1001), _ENCODING)
        codec = stream.codec_context
        codec.width, codec.height = info.width, info.height
        codec.pix_fmt = "yuv444p" if info.width % 2 or info.height % 2 else "yuv420p"
        stream.time_base = codec.time_base = _TICK
        codec.colorspace = _BT601
        for time, picture in progress(frames(source, numbers=numbers), f"Cutting {source.name}", len(numbers)):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round((time - info.times[span[0]]) / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return target


def _entry(video: Video, used: Span, excerpts: dict[Span, tuple[Path, str]]) -> dict[str, object]:
    """The video's entry for the excerpt that holds these frames. Each frame keeps its time in the recording."""
    (first, _), (path, digest) = next(item for item in excerpts.items() if item[0][0] <= used[0] <= item[0][1])
    whole = probe(file_of(video))
    scale = probe(path).fps / whole.fps  # a phone's mean rate differs from one stretch to the next
    offset = (video.offset - whole.times[first] * whole.fps) * scale
    return Video(video.view, digest, round(video.fps * scale, 9), round(float(offset), 9), str(path))._asdict()


def _seconds(path: Path) -> float:
    info = probe(path)
    return len(info.times) / info.fps
