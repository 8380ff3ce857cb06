"""Shortens long rests, so that a short action in a long clip keeps most of the few frames that a model reads."""

import numpy as np

from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.transforms.body_frame import HEIGHT_PER_RADIUS

_CLIPS_AT_ONCE = 64
_STEP = 0.1  # seconds between the postures that are compared
_MARGIN = 5  # steps that a movement keeps on each side
_QUIET = 0.15  # of the clip's liveliest motion
_SWAY = 0.02  # of the body's size in two steps, over all points: more is never a rest
_KEPT_SECONDS, _KEPT_SHARE = 1.0, 0.5  # rests keep this long in all, or this share of the time in motion


def with_short_rests(batch: Batch) -> Batch:
    """Skeletons without gaps, less most frames of their long rests. A clip with little rest stays as it is."""
    if (batch.durations <= _KEPT_SECONDS).all():
        return batch
    strides = np.maximum(np.rint(_STEP * batch.fps), 1).astype(int)
    steps = (batch.lengths - 1) // strides + 1
    frames = np.repeat(batch.offsets[:-1], steps) + counting(steps) * np.repeat(strides, steps)
    postures = batch.with_frames(lambda array: array[frames], offsets_of(steps), batch.fps / strides)
    is_rest = np.concatenate([_at_rest(part) for part in postures.parts(_CLIPS_AT_ONCE)])
    is_rest = is_rest.repeat(np.diff(frames, append=len(batch.values)))

    rests = batch.sum(is_rest).astype(int)
    allowed = np.maximum(_KEPT_SECONDS * batch.fps, _KEPT_SHARE * (batch.lengths - rests))
    if (rests <= allowed).all():
        return batch
    shares, place = np.repeat(allowed / np.maximum(rests, 1), rests), counting(rests)
    kept = ~is_rest
    kept[is_rest] = np.ceil((place + 1) * shares) > np.ceil(place * shares)  # evenly spread
    return batch.with_frames(lambda array: array[kept], np.append(0, kept.cumsum())[batch.offsets], batch.fps)


def _at_rest(postures: Batch) -> np.ndarray:
    """Whether each posture is far in time from any motion. Where all is equally quiet, none is."""
    place, last = counting(postures.lengths), postures.per_frame(postures.lengths - 1)
    shifted = place + np.arange(-_MARGIN, _MARGIN + 1)[:, None]
    frames = postures.per_frame(postures.offsets[:-1]) + np.maximum(last - abs(last - abs(shifted)), 0)

    def later(values: np.ndarray, steps: int) -> np.ndarray:
        """The values so many steps on, reflected at the ends of each clip."""
        return values.take(frames[_MARGIN + steps], axis=0)

    points = postures.values.reshape(len(place), -1, postures.values.shape[-1])
    points = np.ascontiguousarray(points.transpose(0, 2, 1))  # frames × coordinates × points
    is_seen = np.isfinite(points[:, :1])
    if not is_seen.all():
        points = np.where(is_seen, points, 0)
    count = np.maximum(is_seen.sum(axis=(1, 2)), 1)
    steady = _median_of_five(*(later(points, steps) for steps in range(-2, 3)))  # without jitter and glitches
    motion = _spread(later(steady, 1) - later(steady, -1), count)
    centres = np.einsum("fcp->fc", points) / count[:, None].astype(np.float32)
    sizes = HEIGHT_PER_RADIUS * postures.mean(_spread((points - centres[:, :, None]) * is_seen, count))
    least = _QUIET * np.maximum.reduceat(motion, postures.offsets[:-1])
    least = np.where(sizes > 0, np.minimum(least, _SWAY * sizes), least)
    return motion[frames].max(axis=0) < postures.per_frame(least)


def _spread(vectors: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The root mean square length of each frame's `count` vectors."""
    return np.sqrt(np.einsum("fcp,fcp->f", vectors, vectors) / count)


def _median_of_five(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, e: np.ndarray) -> np.ndarray:
    """Many times as fast as sorting."""
    one, other = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.minimum(np.maximum(e, np.minimum(one, other)), np.maximum(one, other))
