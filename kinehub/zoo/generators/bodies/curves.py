"""A clip's tracks as a fixed number of coefficients, whatever its duration, and back.

Tracks are read along the movement's own progress, so that clips of different timing line up: by cycles if it repeats,
and else mostly by the distance that the pose has covered. They are then slow cosines over the whole clip, plus the
harmonics of the cycle. Beside the heading, the last slot holds how long each step of progress takes, and how strong the
cycle is at that point.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from kinehub.core.body.kinematics import norm
from kinehub.zoo.generators.bodies.feet import smoothed
from kinehub.zoo.generators.bodies.rhythm import cycles_done
from kinehub.zoo.generators.bodies.rig import EXTRA_WEIGHT

COSINES, HARMONICS = 28, 6
TERMS = COSINES + 2 * HARMONICS
_PACE, _STRENGTH = 1, 2  # in the last slot
_FEWEST_POINTS, _POINTS_PER_CYCLE = 128, 24
_SHARE_OF_TIME = 0.5  # in the progress of a single movement


@dataclass(frozen=True)
class Curves:
    seconds: float
    rate: float  # cycles a second, and 0 for a single movement
    terms: np.ndarray  # TERMS × slots × 3

    @property
    def fundamental(self) -> np.ndarray:
        """The complex amplitude of each track's first harmonic."""
        return (self.terms[COSINES] - 1j * self.terms[COSINES + HARMONICS]).ravel()

    def advanced(self, angle: float) -> "Curves":
        """The same movement, begun that much later in its cycle."""
        slow, cosines, sines = np.split(self.terms, [COSINES, COSINES + HARMONICS])
        waves = (cosines - 1j * sines) * np.exp(1j * angle * np.arange(1, HARMONICS + 1))[:, None, None]
        return replace(self, terms=np.concatenate([slow, waves.real, -waves.imag]))

    def tracks(self, frames: int, seconds: float) -> np.ndarray:
        """The tracks in the first so many seconds. Past the clip's end, its slow part runs back and forth."""
        steps = (np.arange(_FEWEST_POINTS) + 0.5) / _FEWEST_POINTS
        times = np.append(0, np.cumsum(np.exp(_cosines(steps) @ self.terms[:COSINES, -1, _PACE] / EXTRA_WEIGHT)))
        times = np.concatenate([times, 2 * times[-1] - times[-2::-1]]) / times[-1]
        rounds, within = np.divmod(np.linspace(0, seconds / self.seconds, frames), 2)
        progress = 2 * rounds + np.interp(within, times, np.linspace(0, 2, len(times)))
        tracks = np.tensordot(_cosines(progress), self.terms[:COSINES], 1)
        strength = np.maximum(1 + tracks[:, -1, _STRENGTH, None] / EXTRA_WEIGHT, 0)
        waves = strength * _harmonics(progress * self.seconds * self.rate)
        return tracks + np.tensordot(waves, self.terms[COSINES:], 1)


def curves_of(tracks: np.ndarray, fps: float, period: float | None) -> Curves:
    """The curves of a clip whose cycle takes `period` frames, or which is a single movement."""
    frames, seconds = np.arange(len(tracks)), (len(tracks) - 1) / fps
    poses = tracks[:, :-1].reshape(len(tracks), -1)
    done = _distance_done(poses) if period is None else cycles_done(poses, period)
    cycles = 0.0 if period is None else float(done[-1])
    count = int(max(_FEWEST_POINTS, _POINTS_PER_CYCLE * cycles, len(tracks)))
    progress = (np.arange(count) + 0.5) / count
    at = np.interp(progress, done / done[-1], frames)
    values = CubicSpline(frames, tracks)(at)
    pace = np.log(np.gradient(at))
    values[:, -1, _PACE] = EXTRA_WEIGHT * (pace - pace.mean())
    if period is None:
        terms = np.zeros((TERMS, *tracks.shape[1:]))
        terms[:COSINES] = _fitted(_cosines(progress), values)
        return Curves(seconds, 0.0, terms)
    return Curves(seconds, cycles / seconds, _cyclic_terms(values, progress, cycles))


def _distance_done(poses: np.ndarray) -> np.ndarray:
    width = len(poses) / 40
    steps = smoothed(norm(np.diff(smoothed(poses, width / 2), axis=0)), 2 * width) + 1e-9
    return np.append(0, np.cumsum(_SHARE_OF_TIME + (1 - _SHARE_OF_TIME) * steps / steps.mean()))


def _cyclic_terms(values: np.ndarray, progress: np.ndarray, cycles: float) -> np.ndarray:
    slow_count = int(np.clip(1.2 * cycles, 1, COSINES))  # so that they stay well below the cycle's own rate
    cosines, harmonics = _cosines(progress)[:, :slow_count], _harmonics(progress * cycles)
    terms = _fitted(np.hstack([cosines, harmonics]), values)
    waves = np.tensordot(harmonics, terms[slow_count:, :-1], 1)
    rest = values[:, :-1] - np.tensordot(cosines, terms[:slow_count, :-1], 1)
    found, usual = (smoothed((each * waves).sum(axis=(1, 2)), 0.4 * len(values) / cycles) for each in (rest, waves))
    strength = np.maximum(found / (usual + 1e-12), 0.01)
    strength /= strength.mean()
    values[:, -1, _STRENGTH] = EXTRA_WEIGHT * (strength - 1)
    terms = _fitted(np.hstack([cosines, strength[:, None] * harmonics]), values)
    terms[slow_count:, -1] = 0
    return np.insert(terms, [slow_count] * (COSINES - slow_count), 0, axis=0)


def _fitted(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    gram = basis.T @ basis + 1e-6 * len(basis) * np.eye(basis.shape[1])
    return np.tensordot(np.linalg.solve(gram, basis.T), values, 1)


def _cosines(progress: np.ndarray) -> np.ndarray:
    return np.cos(np.pi * progress[:, None] * np.arange(COSINES))


def _harmonics(cycles: np.ndarray) -> np.ndarray:
    angles = 2 * np.pi * cycles[:, None] * np.arange(1, HARMONICS + 1)
    return np.hstack([np.cos(angles), np.sin(angles)])
