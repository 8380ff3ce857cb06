"""Low-pass filtering."""

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.errors import require_whole
from kinehub.transforms.base import ClipTransform
from kinehub.transforms.fill_gaps import FillGaps


class Smooth(ClipTransform):
    """A zero-phase Butterworth low-pass filter.

    Gaps stay gaps. A clip whose rate is at most twice the cutoff holds nothing above it, and is left as it is.

    Parameters
    ----------
    cutoff
        The cutoff frequency, in Hz.
    order
        The order of the filter, which runs once in each direction.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> Smooth(cutoff=4).transform(clips)[0].history[-1]
    'Smooth(cutoff=4, order=4)'
    """

    def __init__(self, cutoff: float = 6.0, order: int = 4) -> None:
        self.cutoff = cutoff
        self.order = order

    def apply(self, batch: Batch) -> Batch:
        from scipy.signal import butter, sosfiltfilt

        require_whole("order", self.order, 1)
        if not self.cutoff > 0:
            raise ValueError(f"Expected a cutoff above 0 Hz, but got {self.cutoff!r}.")
        values = FillGaps().apply(batch).values.copy()
        filters = {
            fps: butter(self.order, self.cutoff, fs=fps, output="sos")
            for fps in set(batch.fps)
            if fps > 2 * self.cutoff
        }
        for rows, frames in batch.by_length():
            for fps in filters.keys() & set(batch.fps[rows]):
                chosen = frames[batch.fps[rows] == fps]
                padding = min(frames.shape[1] - 1, int(np.ceil(3 * fps / self.cutoff)))
                values[chosen] = sosfiltfilt(filters[fps], values[chosen], axis=1, padlen=padding)
        values[np.isnan(batch.values)] = np.nan
        return batch.replace(values=values)
