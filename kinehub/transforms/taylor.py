"""The Taylor transform of Wang, Yuan, Gedeon and Zheng, "Taylor Videos for Action Recognition"."""

from math import factorial

import numpy as np

from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.errors import require_whole
from kinehub.transforms.base import ClipTransform


class Taylor(ClipTransform):
    """Replace each block of frames by the first terms of a Taylor series of its motion.

    The defaults give the plain difference between frames. Clips shorter than a block and clips with gaps are refused;
    a point that a clip never shows stays NaN.

    Parameters
    ----------
    terms
        The number of terms. Those after the first mix powers of length, so they depend on the unit and on the axes.
    block
        The frames in a block: at least `terms + order`.
    order
        1 for displacement, 2 for velocity and 3 for acceleration, all per frame.
    step
        The frames from one block to the next.
    """

    def __init__(self, terms: int = 1, block: int = 4, order: int = 1, step: int = 1) -> None:
        self.terms = terms
        self.block = block
        self.order = order
        self.step = step

    def apply(self, batch: Batch) -> Batch:
        for name in ("terms", "order", "step"):
            require_whole(name, getattr(self, name), 1)
        require_whole("block", self.block, self.terms + self.order)
        short = f"Taylor needs clips of at least {self.block} frames, but these are shorter"
        batch.refuse(batch.lengths < self.block, short, "Drop them, resample them, or use a smaller block")
        batch.without_gaps("Taylor")
        lengths = (batch.lengths - self.block) // self.step + 1
        starts = np.repeat(batch.offsets[:-1], lengths) + counting(lengths) * self.step
        values = batch.values if self.terms + self.order == 2 else batch.values.astype(float)  # differences cancel

        differences = np.diff(values, self.order, axis=0)
        series, first = differences[starts], values[starts] if self.terms > 1 else 0
        for term in range(1, self.terms):
            differences = np.diff(differences, axis=0)
            moment = sum((values[starts + lag] - first) ** term for lag in range(1, self.block)) / self.block
            series += differences[starts] * moment / factorial(term)

        confidence = batch.confidence
        if confidence is not None:
            confidence = np.minimum.reduce([confidence[starts + lag] for lag in range(self.block)])
        return batch.replace(
            values=series.astype(np.float32, copy=False),
            offsets=offsets_of(lengths),
            fps=batch.fps / self.step,
            anchor="body",
            confidence=confidence,
            source_frames=None if batch.source_frames is None else batch.source_frames[starts],
        )
