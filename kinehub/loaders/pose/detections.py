"""Runs a pose engine over a video, and keeps what it found."""

import hashlib
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from kinehub.core.files import digest_of, staged
from kinehub.core.home import cache_folder
from kinehub.core.progress import progress
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.worker import Worker, script_of
from kinehub.loaders.video import frames, probe

_LONGEST_SIDE = 1280  # the engines look at a crop of 256 pixels, and find people in one of 640 or fewer


@dataclass(frozen=True, eq=False)
class Detections:
    """A row for each person in each frame that was looked at."""

    times: np.ndarray  # of those frames, in seconds
    frames: np.ndarray  # the index into `times` of each row
    image: np.ndarray  # rows × joints × (x, y, score), in pixels of the upright video
    lifted: np.ndarray  # rows × joints × 3, in the engine's own axes


def detect(video: Path, engine: str, step: int = 1, weights: Path | None = None) -> Detections:
    """The people in every `step`th frame. The result is cached by the content of the video and the weights."""
    info, worker = probe(video), script_of(engine)
    numbers = np.arange(0, len(info.times), step)
    size = info.size_within(_LONGEST_SIDE)

    key = hashlib.sha256(f"{environment(engine)} {step} {size}".encode())
    for path in (video, worker, *(sorted(weights.glob("*.pth")) if weights else ())):
        key.update(bytes.fromhex(digest_of(path)))
    result = cache_folder("keypoints") / f"{key.hexdigest()[:32]}.npz"
    if not _is_whole(result):
        with staged(result) as partial:
            command = [environment(engine).build(), worker, partial, *([weights] if weights else [])]
            _feed(command, video, size, numbers, engine)
    with np.load(result) as found:
        if not len(found["frames"]):
            raise ValueError(f"{engine} found nobody in {video}. Film the whole body, upright and in good light.")
        image = found["image"] * (info.width / size[0], info.height / size[1], 1)
        return Detections(info.times[numbers], found["frames"], image, found["lifted"])


def _is_whole(result: Path) -> bool:
    with suppress(OSError, BadZipFile), ZipFile(result) as archive:
        return archive.testzip() is None
    return False


def _feed(command: list[Path], video: Path, size: tuple[int, int], numbers: np.ndarray, engine: str) -> None:
    """Decode in this process while the worker estimates in its own."""
    with closing(Worker(command, f"{engine} stopped on {video}")) as worker:
        for _, picture in progress(frames(video, size, numbers=numbers), video.name, len(numbers)):
            worker.send(picture)
        worker.finish()
