"""The lengths of sampled clips."""

import math

import numpy as np

_MOST_FRAMES = 1_000_000  # of one clip
_MOST_VALUES = 1 << 29  # of the clips that are made at once


def frame_counts(frames: np.ndarray, frame_shape: tuple[int, ...]) -> np.ndarray:
    """Whole numbers of at least 2. Lengths that would exhaust memory, as forged weights can give, are refused."""
    if not (frames <= _MOST_FRAMES).all():
        raise ValueError(
            f"Expected samples of at most {_MOST_FRAMES:,} frames, but the model gives {frames.max():,.0f}. "
            "Train or save it again."
        )
    counts = np.maximum(np.rint(frames), 2).astype(int)
    if counts.sum() * math.prod(frame_shape) > _MOST_VALUES:
        raise ValueError(
            f"Expected samples of at most {_MOST_VALUES:,} values at once, but the model gives {len(counts)} clips of "
            f"{counts.mean():,.0f} frames on average. Ask for fewer at a time, or train it again if that is too long."
        )
    return counts
