"""White dots and sticks on black, as H.264 video."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from kinehub.core.batch import counting
from kinehub.core.clip import Clip
from kinehub.core.files import PathLike, staged
from kinehub.perception.stimuli.screen import MASK, Screen

_BLACK, _WHITE, _NO_COLOUR = 16, 235, 128  # video's usual range, which every player shows alike
# A fixed quantiser without B-frames gives every frame the same quality. One thread makes the bytes repeatable.
_ENCODER = {"preset": "ultrafast", "qp": "16", "g": "600", "threads": "1"}


def write_video(display: Clip, path: PathLike, screen: Screen | None = None) -> Path:
    """Write a display as an MP4 file in which frame `i` is at exactly `i / fps`.

    Parameters
    ----------
    display
        A clip from `moving_dots` or `point_lights`. Any bones that it has are drawn as sticks.
    path
        The file to write or replace.
    screen
        The one that the display was made for.

    Returns
    -------
    Path
        The file.
    """
    path = Path(path).expanduser().resolve()
    with staged(path) as partial:
        encode(display, partial, screen or Screen())
    return path


def video_bytes(display: Clip, screen: Screen | None = None) -> bytes:
    """What `write_video` would write.

    Parameters
    ----------
    display
        A clip from `moving_dots` or `point_lights`.
    screen
        The one that the display was made for.

    Returns
    -------
    bytes
        An MP4 file.
    """
    with TemporaryDirectory() as folder:
        return write_video(display, Path(folder, "video.mp4"), screen).read_bytes()


def encode(display: Clip, path: Path, screen: Screen) -> None:
    if display.is_profile or display.unit != "px" or display.values.shape[-1] != 2:
        raise ValueError(f"Expected 2D points in pixels, but got {display}. Use moving_dots or point_lights first.")
    figure = display.values[:, :, [not name.startswith(MASK) for name in display.joints]]
    if ((figure < 0) | (figure > screen.size)).any():
        raise ValueError(
            f"The dots leave a screen of {screen.width} × {screen.height}. Give the one they were made for."
        )
    rate = Fraction(display.fps).limit_denominator(1001)
    with av.open(str(path), "w", "mp4", options={"movflags": "+faststart", "fflags": "+bitexact"}) as container:
        stream = container.add_stream(
            "libx264", rate, _ENCODER, width=screen.width, height=screen.height, pix_fmt="yuv420p"
        )
        for index, picture in enumerate(_pictures(display, screen)):
            frame = av.VideoFrame.from_numpy_buffer(picture, "yuv420p")
            frame.pts, frame.time_base = index, 1 / rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def pad_alike(paths: Sequence[Path]) -> None:
    """Give MP4 files one size, each by a last box of the kind that players skip."""
    size = max(path.stat().st_size for path in paths) + 8
    for path in paths:
        with path.open("ab") as file:
            spare = size - file.tell()
            file.write(spare.to_bytes(4) + b"free" + bytes(spare - 8))


def _pictures(display: Clip, screen: Screen) -> Iterator[np.ndarray]:
    """Each frame in one reused buffer, of which only the pixels under the dots are touched."""
    picture = np.full((screen.height * 3 // 2, screen.width), _NO_COLOUR, np.uint8)
    luma = picture[: screen.height].reshape(-1)
    luma[:] = _BLACK
    radius = screen.dot_radius(display.values[0].size // 2)
    sticks = np.array([[display.joints.index(joint) for joint in bone] for bone in display.bones], int)
    for frame in display.values:
        drawn = [_draw(luma, frame.reshape(-1, 2), radius, screen)]
        if len(sticks):
            thickness = max(radius / 2, 1)
            drawn.append(_draw(luma, _along(frame[:, sticks].reshape(-1, 2, 2), thickness), thickness, screen))
        yield picture
        for pixels in drawn:
            luma[pixels] = _BLACK


def _draw(luma: np.ndarray, dots: np.ndarray, radius: float, screen: Screen) -> np.ndarray:
    """Draws discs with soft edges, and returns the pixels that it lit."""
    around = np.arange(-np.ceil(radius), np.ceil(radius) + 1, dtype=np.float32)
    dots = dots[np.isfinite(dots).all(axis=1)]
    x, y = dots[:, 0, None, None], dots[:, 1, None, None]
    columns, rows = np.floor(x) + around, np.floor(y) + around[:, None]
    cover = np.minimum(radius + 0.5 - np.hypot(columns + 0.5 - x, rows + 0.5 - y), 1)
    lit = (cover > 0) & (columns >= 0) & (columns < screen.width) & (rows >= 0) & (rows < screen.height)
    pixels = (rows * screen.width + columns)[lit].astype(np.intp)
    np.maximum.at(luma, pixels, np.rint(_BLACK + (_WHITE - _BLACK) * cover[lit]).astype(np.uint8))
    return pixels


def _along(sticks: np.ndarray, radius: float) -> np.ndarray:
    """Points on sticks × ends × (x, y), so close that discs about them have an edge true to an eighth of a pixel."""
    starts, spans = sticks[:, 0], sticks[:, 1] - sticks[:, 0]
    counts = np.ceil(np.nan_to_num(np.hypot(*spans.T)) / np.sqrt(radius)).astype(int)
    shares = (counting(counts) / np.repeat(counts, counts)).astype(np.float32)
    return np.repeat(starts, counts, axis=0) + shares[:, None] * np.repeat(spans, counts, axis=0)
