"""What can be watched. Each look at a source gives the frames since the last look, at an even rate."""

import io
import math
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from kinehub.analysis.biomechanics.angles import angles_of
from kinehub.core.body.centres import Body
from kinehub.core.clip import Clip
from kinehub.core.errors import require_positive
from kinehub.live.poses import LONGEST_BRIDGE, LONGEST_SIDE, Poses
from kinehub.loaders.video import frames, probe
from kinehub.plots.animation import usual_turn

_MOST_FPS = 30  # looks a second
_LONGEST_ABSENCE = 5.0  # seconds: a laptop that slept for an hour does not add an hour of nobody
_STAGE = (640, 480)  # pixels, on which a recording's skeleton is drawn


@dataclass(frozen=True)
class Seen:
    frames: np.ndarray  # frames × persons × joints × 2 or 3, in the source's `layout`
    outline: np.ndarray  # joints × 2 of the latest pose, in pixels of the picture
    size: tuple[int, int]  # of the picture
    angles: dict[str, float]  # of the latest pose, in degrees
    picture: np.ndarray | None = None  # where the page does not have it
    is_last: bool = False


class Source:
    name: str
    layout: Clip  # with the joints, rate and axes of the frames

    def start(self) -> None:
        """Begin, or begin again."""
        raise NotImplementedError

    def look(self, jpeg: bytes, seconds: float) -> Seen:
        """Only a camera takes the arguments: a picture, and when it was taken."""
        raise NotImplementedError

    def close(self) -> None:
        """Free what it holds."""


class Playhead:
    """Goes through some times by the clock. It skips those that are past, but would rather fall behind than leap."""

    def __init__(self, times: np.ndarray) -> None:
        self._times, self._index, self._position, self._read_at = times, -1, 0.0, math.inf

    def advance(self) -> int:
        """The index that is due. It waits if the next one is not."""
        self._position += min(max(time.monotonic() - self._read_at, 0), LONGEST_BRIDGE / 2)
        self._index = max(self._index + 1, int(np.searchsorted(self._times, self._position, side="right")) - 1)
        wait = max(self._times[self._index] - self._position, 0)
        self._position, self._read_at = self._position + wait, time.monotonic() + wait
        time.sleep(wait)
        return self._index


def _kept_frames(count: int, fps: float) -> np.ndarray:
    """Every frame, or second, or third, so that there are few enough, and the last."""
    return np.append(np.arange(0, count - 1, math.ceil(0.99 * fps / _MOST_FPS)), count - 1)


class Filmed(Source):
    """Pictures, in which MediaPipe finds one person."""

    def __init__(self, name: str, dims: int) -> None:
        self.name, self._poses = name, Poses(_MOST_FPS, dims)
        self.layout = self._poses.layout

    def start(self) -> None:
        self._poses.start()
        self._recent = self.layout.values

    def _seen(self, picture: np.ndarray, seconds: float) -> Seen:
        new, outline = self._poses.until(picture, seconds)
        self._recent = np.concatenate([self._recent, new])[-2 * _MOST_FPS :]  # enough to tell which way a body faces
        angles = {}
        if np.isfinite(self._recent[-1:]).any():
            with suppress(ValueError):  # an impossible body has no angles
                found, _ = angles_of(Body(replace(self.layout, values=self._recent)))
                angles = {name: values[-1] for name, values in found.items()}
        return Seen(new, outline, (picture.shape[1], picture.shape[0]), angles)

    def close(self) -> None:
        self._poses.close()


class Camera(Filmed):
    """The page holds the camera, and sends a picture whenever the last one has been answered."""

    def __init__(self, dims: int = 3) -> None:
        super().__init__("camera", dims)

    def start(self) -> None:
        super().start()
        self._seconds, self._taken_at = 0.0, math.inf

    def look(self, jpeg: bytes, seconds: float) -> Seen:
        try:
            image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
            if max(image.size) > LONGEST_SIDE:
                raise ValueError(f"Expected at most {LONGEST_SIDE} pixels a side, but got {max(image.size)}.")
            picture = np.asarray(image.convert("RGB"))
        except (OSError, Image.DecompressionBombError) as error:
            raise ValueError("Expected a picture from the camera, as JPEG.") from error
        self._seconds += min(max(seconds - self._taken_at, 0), _LONGEST_ABSENCE)
        self._taken_at = seconds
        return self._seen(picture, self._seconds)


class Video(Filmed):
    """`fps` is the rate at which a slow-motion video was filmed."""

    def __init__(self, path: Path, dims: int = 3, fps: float | None = None) -> None:
        self._path, self._info = path, probe(path)
        if fps is not None:
            require_positive("frame rate", fps)
        self._numbers = _kept_frames(len(self._info.times), fps or self._info.fps)
        self._times = self._info.times[self._numbers] * self._info.fps / (fps or self._info.fps)
        self._pictures = self._decoded()
        super().__init__(path.name, dims)

    def start(self) -> None:
        super().start()
        self._playhead, self._pictures = Playhead(self._times), self._decoded()

    def look(self, jpeg: bytes, seconds: float) -> Seen:
        due = self._playhead.advance()
        picture = next(picture for index, picture in self._pictures if index == due)
        return replace(self._seen(picture, self._times[due]), picture=picture, is_last=due == len(self._times) - 1)

    def close(self) -> None:
        self._pictures.close()
        super().close()

    def _decoded(self) -> Generator[tuple[int, np.ndarray], None, None]:
        pictures = frames(self._path, self._info.size_within(LONGEST_SIDE), numbers=self._numbers)
        yield from enumerate(picture for _, picture in pictures)


class Replay(Source):
    """A recording. Every frame is labelled, however few are drawn."""

    def __init__(self, clip: Clip, name: str) -> None:
        self.name, self.layout, self._values = name, replace(clip, values=clip.positions[:0]), clip.positions
        if not np.isfinite(self._values[:, 0]).any():
            raise ValueError(f"Expected somebody in {name}, but all its points are missing.")
        self._numbers = _kept_frames(len(self._values), clip.fps)
        self._outlines = _staged(clip, self._values[self._numbers, :1])
        self._angles: dict[str, np.ndarray] = {}
        with suppress(ValueError):  # points that are no body have no angles
            self._angles, _ = angles_of(Body(clip))

    def start(self) -> None:
        self._playhead, self._given = Playhead(self._numbers / self.layout.fps), 0

    def look(self, jpeg: bytes, seconds: float) -> Seen:
        due = self._playhead.advance()
        number = self._numbers[due]
        new, self._given = self._values[self._given : number + 1], number + 1
        angles = {name: values[number] for name, values in self._angles.items()}
        return Seen(new, self._outlines[due], _STAGE, angles, is_last=self._given == len(self._values))


def _staged(clip: Clip, points: np.ndarray) -> np.ndarray:
    """Frames × joints × 2, in pixels of a view that follows the person sideways."""
    flat = points[:, 0]
    if flat.shape[-1] == 3:
        turn = usual_turn(clip, points)
        flat = flat @ np.array([[-np.cos(turn), 0], [np.sin(turn), 0], [0, -1]])
    middles = np.ma.median(np.ma.masked_invalid(flat[..., 0]), axis=1).filled(0)
    flat = flat - np.outer(middles, [1, 0])[:, None]
    low, high = np.nanquantile(flat, [0.001, 0.999], axis=(0, 1))
    return (flat - (low + high) / 2) * 0.8 / max(*(high - low) / _STAGE, 1e-9) + np.divide(_STAGE, 2)
