"""The smoothness of speed profiles, after Balasubramanian et al., "On the analysis of movement smoothness" (2015)."""

import numpy as np

PROMINENCE = 0.1  # of the peak speed: the rise and fall that make a submovement
_HIGHEST_HERTZ, _LEAST_AMPLITUDE, _PADDING = 10.0, 0.05, 4
_SAMPLES_AT_ONCE = 1 << 19


def sparc(speed: np.ndarray, starts: np.ndarray, lengths: np.ndarray, fps: np.ndarray) -> np.ndarray:
    """The spectral arc length of each span of a flat array of speeds."""
    from scipy.fft import rfft

    result, sizes = np.empty(len(starts)), 2 ** (np.ceil(np.log2(lengths)).astype(int) + _PADDING)
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        for rows in np.array_split(alike, min(len(alike), len(alike) * size // _SAMPLES_AT_ONCE + 1)):
            frames = np.arange(lengths[rows].max())
            spans = speed.take(starts[rows, None] + frames, mode="clip") * (frames < lengths[rows, None])
            highest = _HIGHEST_HERTZ * size / fps[rows, None]
            spectrum = np.abs(rfft(spans.astype(np.float32), size)[:, : int(highest.max()) + 1])
            spectrum /= spectrum.max(axis=1, keepdims=True)
            bins = np.arange(spectrum.shape[1])
            last = (bins * ((spectrum >= _LEAST_AMPLITUDE) & (bins <= highest))).max(axis=1, keepdims=True)
            result[rows] = -np.sum(np.hypot(1 / last, np.diff(spectrum)), axis=1, where=bins[1:] <= last)
    return result


def submovements(shares: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The number of clear peaks in each span of speeds, which come as shares of their span's peak."""
    turns = np.flatnonzero(np.diff(np.diff(shares) > 0)) + 1
    levels, counts = shares[turns].tolist(), []
    bounds = np.searchsorted(turns, [starts + 1, starts + lengths - 1]).T.tolist()
    for (first, stop), opening, closing in zip(bounds, shares[starts], shares[starts + lengths - 1], strict=True):
        count, is_rising, extreme = 0, True, 0.0
        for level in (opening, *levels[first:stop], closing):
            change = level - extreme if is_rising else extreme - level
            if change <= -PROMINENCE:
                count, is_rising, extreme = count + is_rising, not is_rising, level
            elif change > 0:
                extreme = level
        counts.append(count + is_rising)
    return np.array(counts, float)
