"""The low-pass filter of measures. It works on the spectrum, where derivatives are exact even at 30 frames/s."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.kinematics import norm

CUTOFF = 6.0  # Hz
LONGEST_GAP = 0.1  # seconds that are bridged
_ORDER = 4  # of the Butterworth filter, which runs in both directions
_BRIDGE_CUTOFF, _BRIDGE_ROUNDS = 4.0, 10
LONGEST_SPIKE = 3  # frames
_OVER_USUAL, _OVER_NEARBY = 5, 3  # how many times a spike's jumps exceed the clip's mean step, and the steps around it


def filtered(batch: Batch, values: np.ndarray, cutoff: float | None, orders: Sequence[int] = (0,)) -> list[np.ndarray]:
    """The derivatives of these orders, per second, of frames × columns. Each clip is mirrored about its end points."""
    from scipy.fft import irfft, rfft

    results = [values.copy() if order == 0 else np.zeros_like(values) for order in orders]
    for rows, frames in batch.by_length():
        steps = frames.shape[1] - 1
        if not steps:
            continue
        clips, fps = values[frames], batch.fps[rows, None, None].astype(values.dtype)
        reach = min(steps + 1, round(float(fps.min()) / cutoff)) if cutoff else 1
        first, last = _end_point(clips[:, :reach]), _end_point(clips[:, ::-1][:, :reach])
        line = first + (last - first) * np.linspace(0, 1, steps + 1, dtype=values.dtype)[:, None]
        clips -= line
        clips[:, [0, -1]] = 0
        spectrum = rfft(np.concatenate([clips, -clips[:, -2:0:-1]], axis=1), axis=1)
        hertz = np.arange(steps + 1, dtype=values.dtype)[:, None] * fps / (2 * steps)
        if cutoff:
            spectrum /= 1 + np.minimum(hertz / cutoff, 1e3) ** (2 * _ORDER)
        trends = {0: line, 1: (last - first) * fps / steps}
        for result, order in zip(results, orders, strict=True):
            derived = spectrum * (2j * np.pi * hertz) ** order if order else spectrum
            result[frames] = irfft(derived, axis=1)[:, : steps + 1] + trends.get(order, 0)
    return results


def smoothed(batch: Batch, values: np.ndarray, cutoff: float | None) -> np.ndarray:
    """Frames × anything, low-passed. Gaps longer than `LONGEST_GAP` stay gaps."""
    flat, is_lost = filled(batch, values.reshape(len(values), -1))
    result = filtered(batch, flat, cutoff)[0]
    result[is_lost] = np.nan
    return result.reshape(values.shape)


def filled(batch: Batch, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frames × columns with straight lines across the gaps, and which values lie in gaps too long to trust."""
    is_lost = np.isnan(values)
    columns = np.flatnonzero(is_lost.any(axis=0))
    if not len(columns):
        return values, is_lost
    values, frame = values.copy(), np.arange(len(values))
    first, last = batch.per_frame(batch.offsets[:-1]), batch.per_frame(batch.offsets[1:] - 1)
    longest = batch.per_frame(np.maximum(LONGEST_GAP * batch.fps + 1e-6, 1))
    for column in columns:
        is_gap = is_lost[:, column]
        before = np.maximum(np.maximum.accumulate(np.where(is_gap, -1, frame)), first - 1)
        after = np.minimum(np.minimum.accumulate(np.where(is_gap, len(frame), frame)[::-1])[::-1], last + 1)
        start, end = np.where(before < first, after, before), np.where(after > last, before, after)
        start, end = np.clip(start, first, last), np.clip(end, first, last)
        known = np.nan_to_num(values[:, column])
        values[:, column] = known[start] + (known[end] - known[start]) * (frame - start) / np.maximum(end - start, 1)
        is_lost[:, column] = (after - before - 1 > longest) | ((before < first) & (after > last))
    return values, is_lost


def without_spikes(batch: Batch, path: np.ndarray) -> np.ndarray:
    """Frames × coordinates with gaps where the point leaps away and straight back, as when a tracker slips."""
    steps = norm(np.diff(path, axis=0, prepend=path[:1]))  # into each frame
    steps[batch.offsets[:-1]] = np.nan
    jumps, path = np.flatnonzero(steps > _OVER_USUAL * batch.per_frame(batch.mean(steps))), path.copy()
    clips = np.searchsorted(batch.offsets, jumps, "right") - 1
    for width in range(1, LONGEST_SPIKE + 1):
        fits = (jumps + width + 1 < batch.offsets[clips + 1]) & (width <= np.fmax(LONGEST_GAP * batch.fps[clips], 1))
        away, back = jumps[fits], jumps[fits] + width
        nearby = np.fmax.reduce([steps[away - 1], steps[back + 1], norm(path[back] - path[away - 1]) / (width + 1)])
        is_spike = np.minimum(steps[away], steps[back]) > _OVER_NEARBY * (width + 1) / 2 * nearby
        path[away[is_spike, None] + np.arange(width)] = np.nan
    return path


def bridged(batch: Batch, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `filled`, with curves across the short gaps, since the corners of straight lines would count as jerk."""
    whole, is_lost = filled(batch, path)
    is_bridge = np.isnan(path) & ~is_lost
    for _ in range(_BRIDGE_ROUNDS if is_bridge.any() else 0):
        whole[is_bridge] = filtered(batch, whole, _BRIDGE_CUTOFF)[0][is_bridge]
    return whole, is_lost


def _end_point(clips: np.ndarray) -> np.ndarray:
    """The first frame of clips × frames × columns as a cubic has it, so that its noise does not tilt the mirror."""
    start = clips[:, :1]
    return start + _cubic_weights(clips.shape[1]).astype(clips.dtype) @ (clips - start)


@lru_cache(64)
def _cubic_weights(frames: int) -> np.ndarray:
    return np.linalg.pinv(np.vander(np.linspace(0, 1, frames), 4, increasing=True))[:1]
