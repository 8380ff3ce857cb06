"""The picture on which stimuli move, and how long they last."""

from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch, counting
from kinehub.core.errors import unknown

MOST_SECONDS = 120
MASK = "mask_"  # begins the names of noise dots, which alone may leave the screen
Duration = float | str  # seconds, "equal" (the clips' median) or "natural"


@dataclass(frozen=True)
class Screen:
    """The picture on which dots move, with y down and the centre of the first pixel at (0.5, 0.5).

    Parameters
    ----------
    width
        In pixels: even, from 64 to 4096.
    height
        The same.
    fps
        Frames a second, up to 240.
    radius
        Of a dot, in pixels. By default it suits the size and the number of dots.
    """

    width: int = 480
    height: int = 480
    fps: float = 60.0
    radius: float | None = None  # of a dot; None suits the size and the number of dots

    def __post_init__(self) -> None:
        if not all(isinstance(side, int) and 64 <= side <= 4096 and side % 2 == 0 for side in self.size):
            raise ValueError(f"Expected an even width and height from 64 to 4096 pixels, but got {self.size}.")
        if not 1 <= self.fps <= 240:
            raise ValueError(f"Expected a rate from 1 to 240 frames a second, but got {self.fps}.")
        if self.radius is not None and not 1 <= self.radius <= min(self.size) / 12:
            raise ValueError(f"Expected a dot radius from 1 to {min(self.size) // 12} pixels, but got {self.radius}.")

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.width, self.height

    def dot_radius(self, dots: int) -> float:
        """The radius in pixels, in a display of so many dots."""
        return self.radius or max(min(self.size) / (48 if dots == 1 else 120), 1.5)

    def frames(self, batch: Batch, seconds: float | None) -> tuple[np.ndarray, np.ndarray]:
        """Each video frame's place in its clip, in fractional frames, and each video's length.

        A video spans its whole clip, in `seconds`, or in the clip's own time to the nearest frame.
        """
        batch.refuse(batch.lengths < 2, "A stimulus needs two or more frames, but these clips have one", "Drop them")
        durations = batch.durations if seconds is None else np.full(len(batch), seconds)
        batch.refuse(durations > MOST_SECONDS, f"These clips last over {MOST_SECONDS} s", "Segment them first")
        lengths = np.maximum(np.rint(durations * self.fps), 2).astype(int) + 1
        return counting(lengths) * np.repeat((batch.lengths - 1) / (lengths - 1), lengths), lengths


def seconds_of(duration: Duration, durations: np.ndarray) -> float | None:
    """How long every stimulus lasts, or None if each keeps its own duration."""
    if isinstance(duration, str):
        if duration not in ("equal", "natural"):
            raise unknown("duration", duration, ("equal", "natural", "a number of seconds"))
        return float(np.median(durations)) if duration == "equal" else None
    if not 0 < duration <= MOST_SECONDS:
        raise ValueError(f"Expected a duration above 0 and up to {MOST_SECONDS} s, but got {duration}.")
    return duration
