"""Changes the number of frames or the rate."""

import numpy as np

from kinehub.core.batch import Batch, counting
from kinehub.core.errors import require_whole
from kinehub.transforms.base import ClipTransform


class Resample(ClipTransform):
    """Interpolate linearly to a number of frames or to a rate. Give one of the two.

    Nothing is filtered: apply `Smooth` first when lowering the rate of noisy data.

    Parameters
    ----------
    frames
        The new length. The first and last frame are kept, and each clip's rate changes so that its duration does not.
    fps
        The new rate, in frames per second.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> Resample(frames=20).transform(clips).lengths.tolist()
    [20, 20, 20, 20]
    """

    def __init__(self, frames: int | None = None, fps: float | None = None) -> None:
        self.frames = frames
        self.fps = fps

    def apply(self, batch: Batch) -> Batch:
        if self.frames is not None and self.fps is None:
            require_whole("frames", self.frames, 2)
            lengths = np.full(len(batch), self.frames)
            fps = batch.fps * (self.frames - 1) / np.maximum(batch.lengths - 1, 1)
        elif self.frames is None and self.fps is not None and 0 < self.fps < np.inf:
            lengths = (batch.durations * self.fps + 1e-6).astype(int) + 1
            fps = np.full(len(batch), float(self.fps))
        else:
            raise ValueError(f"Expected either frames or a positive fps, but got {self.describe()}.")
        return batch.interpolate(counting(lengths) * np.repeat(batch.fps / fps, lengths), lengths, fps)
