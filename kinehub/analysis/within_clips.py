"""A frame or a figure for each clip of a batch, from values for all of its frames."""

import numpy as np

from kinehub.core.batch import Batch, counting


def first_where(batch: Batch, mask: np.ndarray) -> np.ndarray:
    """Each clip's first frame in the mask, counted within the batch; its last frame if there is none."""
    found = np.minimum.reduceat(np.where(mask, np.arange(len(mask)), len(mask)), batch.offsets[:-1])
    return np.minimum(found, batch.offsets[1:] - 1)


def last_where(batch: Batch, mask: np.ndarray) -> np.ndarray:
    found = np.maximum.reduceat(np.where(mask, np.arange(len(mask)), 0), batch.offsets[:-1])
    return np.maximum(found, batch.offsets[:-1])


def is_ever_shown(batch: Batch, vectors: np.ndarray) -> np.ndarray:
    return np.logical_or.reduceat(np.isfinite(vectors[:, 0]), batch.offsets[:-1])


def quantiles(batch: Batch, values: np.ndarray, share: float) -> np.ndarray:
    """Each clip's quantile, without NaN. All are padded to the longest, so they should be of like length."""
    rows, padded = np.arange(len(batch)), np.full((len(batch), batch.lengths.max()), np.nan, values.dtype)
    padded[batch.per_frame(rows), counting(batch.lengths)] = values
    padded.sort(axis=1)
    at = share * np.maximum(np.isfinite(padded).sum(axis=1) - 1, 0)
    low, high = padded[rows, np.floor(at).astype(int)], padded[rows, np.ceil(at).astype(int)]
    return low + (high - low) * (at % 1)
