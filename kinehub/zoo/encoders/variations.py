"""The same movement as another person might do it, and as another laboratory might record it."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from kinehub.zoo.encoders import segments as body
from kinehub.zoo.encoders.segments import FRAMES, Pieces, lengths_of, rotated, segments_of, smoothing

_TIMES = ((np.arange(FRAMES) + 0.5) / FRAMES).astype(np.float32)
_SLOW_WAVES = np.cos(np.pi * np.arange(4) * _TIMES[:, None]).astype(np.float32)  # frames × waves
# How far each bone's direction differs between people and skeletons, in radians.
_STYLE = np.array([1, 1, 1.3, 1.3, 0.6, 0.6, 0.6, 0.6, 0.5, 1.8, 0.5, 0.7], np.float32) * 0.12
_LIMB_OF = [0, 1, 0, 1, 2, 2, 2, 2, 3, 3, 3, 3, 2]
_SHAKE = np.array([0.4, 0.4, 0.8, 0.8, 1.3, 1.3, 0.3, 0.3, 0.8, 0.8, 1.3, 1.3, 0.5], np.float32)  # of each point
# The segments that go missing together, and how often.
_ABSENCES = (
    ([body.HEAD], 0.25),
    ([4, 5, 6, 7], 0.04),
    ([4, 5, 6, 7, body.TRUNK, body.HIPS], 0.03),
    ([0, 1, 2, 3, body.HEAD], 0.02),
    ([0, 1, 2, 3, body.HEAD, body.TRUNK, body.SHOULDERS], 0.02),
    ([6, 7], 0.03),
    *(([bone], 0.01) for bone in range(8)),
)


def retimed(pieces: Pieces, random: np.random.Generator, repeating: float = 0.12) -> Pieces:
    """At `FRAMES` frames: with uneven time, cropped or waiting at the ends, and with a share `repeating` done again."""
    count = len(pieces)
    pace = np.exp(0.3 * _SLOW_WAVES @ random.standard_normal((4, count)))
    progress = (pace.cumsum(axis=0) - pace / 2) / pace.sum(axis=0)
    start, end = random.normal(0, 0.1, (2, count)).clip(-0.3, 0.22)
    ends = np.nan_to_num(pieces.segments[:, body.BONES, 0] - pieces.segments[:, body.BONES, -1])
    returns = lengths_of(ends).max(axis=0) < 0.1
    times = np.where(returns & (random.random(count) < repeating), random.integers(2, 4, count), 1)
    span = times - start - end
    at = (start + span * progress).clip(0, times - 1e-4) % 1
    seconds = pieces.seconds * span * np.exp(random.normal(0, 0.3, count))
    return replace(pieces, segments=read_at(pieces.segments, at), seconds=seconds)


def read_at(segments: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The segments at the times `at`, which are frames × pieces, from 0 to 1. Neighbouring frames are averaged."""
    frames, count = segments.shape[2:]
    distance = (at.T[:, :, None] * frames - 0.5).astype(np.float32) - np.arange(frames, dtype=np.float32)
    weights = np.maximum(1.5 - np.abs(distance), 0)
    weights /= weights.sum(axis=2, keepdims=True)
    by_piece = np.ascontiguousarray(segments.reshape(-1, frames, count).T)
    return np.ascontiguousarray((weights @ by_piece).T).reshape(*segments.shape[:2], -1, count)


def by_another_person(pieces: Pieces, random: np.random.Generator) -> Pieces:
    """With other amplitudes, postures and limb lengths. The pieces must be in the body's frame."""
    count, segments = len(pieces), pieces.segments
    size = random.normal(0, 0.15, count) + random.normal(0, 0.12, (4, count))
    rest = (segments[:, :, :1] + segments[:, :, -1:]) / 2
    scaled = rest + (segments - rest) * np.exp(size, dtype=np.float32)[_LIMB_OF, None]
    waves = random.standard_normal((3, 12, 4, count), np.float32) * np.array([[1], [0.4], [0.4], [0.3]], np.float32)
    lengths = lengths_of(segments[:, body.BONES])
    drift = (_SLOW_WAVES @ waves) * (_STYLE * body.LENGTHS)[:, None, None]
    drift[1] *= ~pieces.is_flat
    bones = scaled[:, body.BONES] + drift * random.uniform(0.3, 1.4, count).astype(np.float32)
    spread = np.array([0.07] * 9 + [0.25, 0.15, 0.25], np.float32)[:, None, None]
    lengths *= np.exp(spread * random.standard_normal((12, 1, count), np.float32))
    scaled[:, body.BONES] = bones * (lengths / (lengths_of(bones) + 1e-6))
    return replace(pieces, segments=scaled)


def by_another_sensor(pieces: Pieces, random: np.random.Generator) -> Pieces:
    """With a tilted camera, jitter and moments of lost tracking."""
    count = len(pieces)
    tilt = random.normal(0, [0.1, 0.05, 0.15], (count, 3))
    tilt[pieces.is_flat] *= [0, 1, 0]
    segments = rotated(pieces.segments, Rotation.from_rotvec(tilt).as_matrix())
    noise = random.standard_normal((3, len(body.POINTS), FRAMES, count), np.float32)
    is_lost = random.random(noise.shape[1:], np.float32) < 0.04 * random.random(count) ** 2
    noise = smoothing(FRAMES, 0.02) @ (noise * (1 + np.float32(7) * is_lost))
    noise *= _SHAKE[:, None, None] * (0.022 * random.random(count, np.float32) ** 2)
    noise[1] *= ~pieces.is_flat
    return replace(pieces, segments=segments + segments_of(noise))


def seen_in_part(pieces: Pieces, random: np.random.Generator, share: float = 1.0) -> Pieces:
    """Of a `share` of the pieces, some are projected into a picture, and some lose their travel or some limbs."""
    count = len(pieces)
    is_filmed = (random.random(count) < 0.25 * share) & ~pieces.is_flat
    around = np.where(random.random(count) < 0.55, random.normal(0, 0.35, count), random.uniform(-2, 2, count))
    around += np.pi * (random.random(count) < 0.05)
    view = np.column_stack([around, random.normal(0.05, 0.12, count)]) * is_filmed[:, None]
    segments = rotated(pieces.segments, Rotation.from_euler("zx", view).as_matrix())
    segments[1] *= ~is_filmed
    motion = np.nan_to_num(segments[:, body.BONES].var(axis=2).sum(axis=0))
    for absent, chance in _ABSENCES:
        matters = motion[absent].sum(axis=0) > 0.75 * motion.sum(axis=0)  # the movement must stay in view
        chosen = np.flatnonzero((random.random(count) < chance * share) & ~matters)
        segments[:, np.array(absent)[:, None], :, chosen] = np.nan
    travels = pieces.travels & (random.random(count) > 0.15 * share)
    return Pieces(segments, pieces.seconds, pieces.is_flat | is_filmed, travels)
