"""A video with the skeleton that was found in it drawn on its picture."""

import hashlib
from fractions import Fraction
from math import ceil
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from kinehub.core.clip import Clip
from kinehub.core.files import cached
from kinehub.core.home import cache_folder
from kinehub.core.progress import progress
from kinehub.loaders.video import frames, probe
from kinehub.plots.animation import sided_bones
from kinehub.plots.style import SIDE_COLOURS

_LONGEST_SIDE = 640
_MOST_FPS = 30


def overlaid(video: Path, keypoints: Clip) -> Path:
    """An MP4 file in the cache, which plays at the rate of the `keypoints`. They are in pixels of the upright video."""
    key = hashlib.sha256(f"{video} {keypoints.fps}".encode() + keypoints.values.tobytes()).hexdigest()[:32]
    return cached(cache_folder("overlays") / f"{key}.mp4", lambda path: _write(path, video, keypoints))


def _write(path: Path, video: Path, keypoints: Clip) -> None:
    info, step = probe(video), ceil(keypoints.fps / _MOST_FPS - 0.01)
    shrink = min(1.0, _LONGEST_SIDE / max(info.width, info.height))
    width, height = (max(2 * round(side * shrink / 2), 2) for side in (info.width, info.height))
    poses = keypoints.positions[::step] * (width / info.width, height / info.height)
    times = np.linspace(0, info.times[-1], len(keypoints.values))[::step]  # keypoints are even, and frames may not be
    numbers = np.rint(np.interp(times, info.times, np.arange(len(info.times)))).astype(int)
    bones = sided_bones(keypoints)
    with av.open(str(path), "w", "mp4", options={"movflags": "+faststart"}) as container:
        rate = Fraction(keypoints.fps / step).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "25"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        pictures = progress(frames(video, (width, height), numbers=numbers), "Drawing", len(numbers))
        for (_, picture), people in zip(pictures, poses, strict=True):
            container.mux(stream.encode(av.VideoFrame.from_image(_drawn(picture, people, bones))))
        container.mux(stream.encode())


def _drawn(picture: np.ndarray, people: np.ndarray, bones: list[tuple[int, int, str]]) -> Image.Image:
    """A white edge shows each bone against any background."""
    image = Image.fromarray(picture)
    pen = ImageDraw.Draw(image)
    lines = [(pose[[a, b]].ravel(), side) for pose in people for a, b, side in bones]
    seen = [(ends.tolist(), side) for ends, side in lines if np.isfinite(ends).all()]
    for ends, _ in seen:
        pen.line(ends, "white", 5)
    for ends, side in seen:
        pen.line(ends, SIDE_COLOURS[side], 3)
    return image
