"""Finds whether a whole body repeats itself, and where in its cycle it is in each frame."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d

from kinehub.zoo.generators.bodies.feet import smoothed

_SHORTEST, _LONGEST = 0.25, 4.0  # periods, in seconds
_FEWEST_CYCLES = 1.3
_LEAST_LIKENESS = 0.5
_STEADY_CYCLES = 3  # up to so many are taken to be equally long


def period_of(channels: np.ndarray, fps: float) -> float | None:
    """The frames after which the velocities of frames × channels repeat, or None if they do not."""
    count = len(channels)
    lags = np.arange(1, int(min(count / _FEWEST_CYCLES, _LONGEST * fps, count - 3)) + 1)
    if len(lags) < 3:
        return None
    velocities = np.diff(smoothed(channels, 0.05 * fps), axis=0)
    size = next_fast_len(2 * count)
    products = irfft((abs(rfft(velocities, size, axis=0)) ** 2).sum(axis=1), size)[lags]
    energy = np.cumsum((velocities**2).sum(axis=1))
    early, late = energy[-1 - lags], energy[-1] - energy[lags - 1]
    # The second term keeps the rests before and after a single movement from passing for its repetition.
    likeness = products / np.maximum(np.sqrt(early * late), energy[-1] * (1 - lags / count) + 1e-30)
    before, here, after = likeness[:-2], likeness[1:-1], likeness[2:]
    has_turned = np.minimum.accumulate(here) < 0
    peaks = np.flatnonzero((here > before) & (here >= after) & has_turned & (lags[1:-1] >= _SHORTEST * fps))
    if not len(peaks) or here[peaks].max() < _LEAST_LIKENESS:
        return None
    peak = peaks[here[peaks] > 0.75 * here[peaks].max()][0]
    bend = before[peak] - 2 * here[peak] + after[peak]
    return float(lags[peak + 1] + (before[peak] - after[peak]) / (2 * bend))


def cycles_done(channels: np.ndarray, period: float) -> np.ndarray:
    """For each frame, the cycles since the first. It follows a pace that changes."""
    steady = np.arange(len(channels)) / period
    if steady[-1] < _STEADY_CYCLES:
        return steady
    waves = (channels - smoothed(channels, period / 2)) * np.exp(-2j * np.pi * steady)[:, None]
    waves = gaussian_filter1d(waves, 0.6 * period, axis=0, mode="constant")
    strongest = waves @ np.linalg.eigh(waves.conj().T @ waves)[1][:, -1]
    lead = np.diff(np.unwrap(np.angle(strongest))) / (2 * np.pi)
    return np.append(0, np.cumsum(1 / period + lead.clip(-0.4 / period, 0.4 / period)))
