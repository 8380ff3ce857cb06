"""Decodes video as a stream: upright, at the frames' true times, and one frame in memory at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kinehub.core.files import PathLike

if TYPE_CHECKING:
    import av

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the upright picture
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class VideoInfo:
    width: int  # of the upright picture
    height: int
    times: np.ndarray  # of each frame, in seconds from the first
    fps: float  # the mean rate: phones vary theirs
    turns: int  # quarter turns anticlockwise that make a stored frame upright
    first_stamp: int

    def size_within(self, longest_side: int) -> tuple[int, int]:
        """The width and height of the picture, shrunk if need be."""
        shrink = min(1.0, longest_side / max(self.width, self.height))
        return max(round(self.width * shrink), 1), max(round(self.height * shrink), 1)


def probe(path: PathLike) -> VideoInfo:
    """The size and frame times of a video. Only its first frame is decoded."""
    path = Path(path).expanduser().absolute()
    if not path.is_file():
        raise FileNotFoundError(f"Expected a video at {path}, but there is no such file.")
    return _probe(path, path.stat().st_size, path.stat().st_mtime_ns)


@lru_cache(64)
def _probe(path: Path, size: int, modified: int) -> VideoInfo:
    with _opened(path) as (container, stream):
        stamps, stored, first = [], 0, None
        for packet in container.demux(stream):
            stored += packet.size > 0 and not packet.is_corrupt
            if packet.pts is not None and not packet.is_discard:
                stamps.append(packet.pts)
            first = first or next(iter(packet.decode()), None)
        if stored < stream.frames and "avi" not in container.format.name:  # which counts dropped frames too
            raise _unreadable(path, f"it is cut off after {stored} of {stream.frames} frames")
        if first is None or first.pts is None or len(stamps) < 2 or max(stamps) <= first.pts:
            raise _unreadable(path, "it has no series of timed frames")
        ordered = np.unique([stamp for stamp in stamps if stamp >= first.pts])
        times, turns = (ordered - ordered[0]) * float(stream.time_base), round(first.rotation / 90) % 4
        if container.format.name == "mpeg":  # MPEG program streams stamp only some frames, and keep an even rate
            times = np.arange(stored) * np.median(np.diff(times))
        width, height = (first.height, first.width) if turns % 2 else (first.width, first.height)
        return VideoInfo(width, height, times, float((len(times) - 1) / times[-1]), turns, int(ordered[0]))


def frames(
    path: PathLike, size: tuple[int, int] | None = None, box: Box = WHOLE, numbers: np.ndarray | None = None
) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time in seconds and its upright picture: height × width × RGB, uint8.

    The picture is cut to `box` and scaled to `size` (width, height). `numbers` picks frames, counted from 0: they
    may repeat but not fall, and the video is entered at the key frame before the first.
    """
    info = probe(path)
    numbers = np.arange(len(info.times)) if numbers is None else np.asarray(numbers)
    if not len(numbers):
        return
    if numbers[0] < 0 or numbers[-1] >= len(info.times) or (np.diff(numbers) < 0).any():
        raise ValueError(f"Expected rising frame numbers from 0 to {len(info.times) - 1} for {path}.")
    repeats = np.bincount(numbers)
    with _opened(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        graph = None
        for number, frame in _decoded(container, stream, info, int(numbers[0])):
            if repeats[number]:
                graph = graph or _graph(frame, info, size, box)
                graph.push(frame)
                picture = np.ascontiguousarray(np.rot90(graph.pull().to_ndarray(), info.turns))
                yield from [(float(info.times[number]), picture)] * repeats[number]
            if number == numbers[-1]:
                return
    raise _unreadable(path, f"it ends before frame {numbers[-1]}")


def _decoded(container: Any, stream: Any, info: VideoInfo, start: int) -> Iterator[tuple[int, "av.VideoFrame"]]:
    """Every frame from `start` on, with its number."""
    if start and {"mp4", "matroska"} & set(container.format.name.split(",")):  # others have no exact index
        container.seek(info.first_stamp + round(info.times[start] / stream.time_base), stream=stream)
        decoded = container.decode(stream)
        first = next(decoded)
        number = int(np.abs(info.times - float((first.pts - info.first_stamp) * stream.time_base)).argmin())
        if number <= start:
            yield number, first
            yield from enumerate(decoded, number + 1)
            return
        container.seek(info.first_stamp, stream=stream)
    yield from enumerate(container.decode(stream))


def _graph(frame: "av.VideoFrame", info: VideoInfo, size: tuple[int, int] | None, box: Box) -> Any:
    """Crops and scales the stored frame before it becomes RGB, which is several times as fast as afterwards."""
    left, top, right, bottom = box
    for _ in range(info.turns):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    import av.filter

    graph = av.filter.Graph()
    steps = [graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base)]
    if box != WHOLE:
        steps.append(graph.add("crop", f"iw*{right - left:f}:ih*{bottom - top:f}:iw*{left:f}:ih*{top:f}"))
    if size:
        width, height = size[::-1] if info.turns % 2 else size
        steps.append(graph.add("scale", f"{width:d}:{height:d}:flags=area+full_chroma_int"))
    graph.link_nodes(*steps, graph.add("format", "rgb24"), graph.add("buffersink")).configure()
    return graph


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[Any, Any]]:
    """The container and its first video stream. A playlist posing as a video cannot reach the network."""
    import av

    try:
        address, options = f"file:{Path(path).expanduser()}", {"protocol_whitelist": "file"}
        with av.open(address, container_options=options) as container:
            if not container.streams.video:
                raise _unreadable(path, "it has no pictures")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise _unreadable(path, error.strerror) from error


def _unreadable(path: PathLike, reason: object) -> ValueError:
    return ValueError(f"{path} is not a readable video ({reason}). Copy it again, or export it as H.264 in MP4.")
