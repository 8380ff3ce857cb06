"""The lengths of sampled clips."""

import numpy as np

_MOST_FRAMES = 1_000_000


def frame_counts(frames: np.ndarray) -> np.ndarray:
    """Whole numbers of at least 2. Lengths that only damaged or forged weights give are refused."""
    if not (frames <= _MOST_FRAMES).all():
        raise ValueError(
            f"Expected samples of at most {_MOST_FRAMES:,} frames, but the model gives {frames.max():,.0f}. "
            "Train or save it again."
        )
    return np.maximum(np.rint(frames), 2).astype(int)
