"""The movements and bodies of each label, as a mean and the main directions in which clips differ from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kinehub.core.clips import Clips
from kinehub.core.folds import groups_of
from kinehub.zoo.base.generator import Samples
from kinehub.zoo.generators.bodies.curves import COSINES, TERMS, Curves
from kinehub.zoo.generators.bodies.describing import Described, describe, in_phase, rig_of, ways_of
from kinehub.zoo.generators.bodies.rig import Rig
from kinehub.zoo.generators.lengths import frame_counts
from kinehub.zoo.registry import storable

DIRECTIONS = 32
_TRAITS = 3  # the logarithms of duration and rate, and the side
_BUILDS = 8  # directions in which bodies differ
_OWN_MANNER = 0.5  # the share of a sample's noise that all clips of its synthetic person have in common
_MOST_DEVIATION = 2.5  # of a body from the usual one, in standard deviations
_MOST_TURNING = 2.0  # times the label's usual, or a few walks in circles would make all its samples wander

Transport = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from noise and the numbers of ways to places


@storable
@dataclass(frozen=True)
class Way:
    """A label as a single movement, or as a cyclic one. A place is a clip's coordinates along the `directions`."""

    code: int
    is_cyclic: bool
    clips: int
    mean: np.ndarray
    directions: np.ndarray  # each as long as the clips' standard deviation along it
    bounds: np.ndarray  # the least and the greatest of each trait
    body: np.ndarray  # the logarithms of the lengths of the bones

    @property
    def number(self) -> int:
        return 2 * self.code + self.is_cyclic

    def curves(self, place: np.ndarray, rig: Rig) -> Curves:
        row = self.mean + place[: len(self.directions)] @ self.directions
        seconds, rate, side = row[:_TRAITS].clip(*self.bounds)
        terms = row[_TRAITS:].reshape(-1, len(rig.joints) + 1, 3)
        terms = np.pad(rig.mirrored(terms) if side > 0 else terms, [(0, TERMS - len(terms)), (0, 0), (0, 0)])
        return Curves(np.exp(seconds), np.exp(rate) * self.is_cyclic, terms)


@storable
@dataclass(frozen=True)
class Repertoire:
    rig: Rig
    ways: list[Way]
    builds: np.ndarray  # directions in which the logarithms of the bones' lengths differ between people
    fps: float

    @classmethod
    def of(cls, clips: Clips, codes: np.ndarray, classes: np.ndarray) -> tuple["Repertoire", list[np.ndarray]]:
        """The repertoire of the labels that occur in `codes`, and for each of its ways the places of its clips."""
        rig = rig_of(clips)
        described = describe(rig, clips)
        members: dict[tuple[int, bool], list[Described]] = {}
        for code in np.unique(codes).tolist():
            both = ways_of(classes[code], [described[row] for row in np.flatnonzero(codes == code)])
            members |= {(code, bool(is_cyclic)): own for is_cyclic, own in enumerate(both) if own}
        curves = {key: [clip.single for clip in own] for key, own in members.items()}
        cyclic = {key: [clip.cyclic for clip in own if clip.cyclic] for key, own in members.items() if key[1]}
        curves |= dict(zip(cyclic, in_phase(list(cyclic.values())), strict=True))
        learned = [_way(code, repeats, own, curves[code, repeats]) for (code, repeats), own in members.items()]
        ways, places = zip(*learned, strict=True)
        builds = _builds(_log_lengths(described), codes, groups_of(clips)[0])
        return cls(rig, list(ways), builds, float(np.median(clips.fps))), list(places)

    def samples(
        self,
        codes: np.ndarray,
        weights: np.ndarray,
        styles: np.ndarray,
        random: np.random.Generator,
        seconds: float | None = None,
        transport: Transport = lambda noise, numbers: noise,
        spread: float = 1.0,
    ) -> Samples:
        """A clip for each row of `codes`, whose columns are the labels to blend by `weights`."""
        persons = np.stack([np.random.default_rng(style).normal(size=DIRECTIONS + _BUILDS) for style in styles])
        manners, builds = np.split(spread * persons, [DIRECTIONS], axis=1)
        noise = np.sqrt(_OWN_MANNER) * manners + np.sqrt(1 - _OWN_MANNER) * spread * random.normal(size=manners.shape)
        choices, phases = random.random((2, len(codes)))
        is_free = seconds is None and len(weights) == 1 and spread > 0
        ways = [
            [self._way(code, choice if is_free else None) for code in row]
            for row, choice in zip(codes, choices, strict=True)
        ]
        numbers = np.array([[way.number for way in row] for row in ways])
        places = np.stack([transport(noise, column) for column in numbers.T], axis=1)
        blends = [self._blend(own, at, weights) for own, at in zip(ways, places, strict=True)]
        durations = np.array([seconds or curves.seconds for curves in blends])
        lengths = frame_counts(durations * self.fps + 1, (len(self.rig.joints), 3))
        builds = builds[:, : len(self.builds)].clip(-_MOST_DEVIATION, _MOST_DEVIATION) @ self.builds
        clips = []
        for own, curves, frames, build, phase in zip(ways, blends, lengths, builds, phases, strict=True):
            bones = np.exp(np.mean([way.body for way in own], axis=0) + build)
            single = sum(weight for way, weight in zip(own, weights, strict=True) if not way.is_cyclic)
            clips.append(self._perform(curves.advanced(2 * np.pi * phase), frames, bones, single))
        return Samples(np.concatenate(clips)[:, None], lengths, np.full(len(codes), self.fps))

    def _way(self, code: int, choice: float | None) -> Way:
        """One of a label's ways by a number from 0 to 1, as often as it occurred; without one, the commoner."""
        own = [way for way in self.ways if way.code == code]
        if choice is None:
            return max(own, key=lambda way: way.clips * (1 + way.is_cyclic))  # a cycle fills any duration
        return own[0] if choice * sum(way.clips for way in own) < own[0].clips else own[-1]

    def _blend(self, ways: list[Way], places: np.ndarray, weights: np.ndarray) -> Curves:
        parts = [way.curves(place, self.rig) for way, place in zip(ways, places, strict=True)]
        seconds, rates = np.array([(part.seconds, part.rate) for part in parts]).T
        repeating = weights * (rates > 0)
        rate = repeating @ rates / (repeating.sum() or 1)
        return Curves(np.exp(weights @ np.log(seconds)), rate, np.tensordot(weights, [part.terms for part in parts], 1))

    def _perform(self, curves: Curves, frames: int, bones: np.ndarray, single: float) -> np.ndarray:
        """A cycle goes on at its own rate, while a single movement is slowed or hastened to fill the frames."""
        seconds = (frames - 1) / self.fps
        slowing = (seconds / curves.seconds) ** single
        curves = replace(curves, seconds=seconds) if single else curves
        return self.rig.posed(curves.tracks(frames, seconds), bones, self.fps * slowing).astype(np.float32)

    def _check_weights(self) -> None:
        joints = len(self.rig.joints)
        sound = sorted(self.rig.order) == list(range(joints)) and self.rig.parents.shape == self.rig.usual.shape
        sound &= self.builds.shape[1:] == (joints,) and len(self.builds) <= _BUILDS
        for way in self.ways:
            width = _TRAITS + (TERMS if way.is_cyclic else COSINES) * (joints + 1) * 3
            shapes = way.mean.shape, way.directions.shape[1:], way.bounds.shape, way.body.shape
            sound &= shapes == ((width,), (width,), (2, _TRAITS), (joints,)) and len(way.directions) <= DIRECTIONS
        if not sound:
            raise ValueError("The model is damaged: a movement's shape disagrees with its other arrays. Copy it again.")


def _way(code: int, is_cyclic: bool, clips: list[Described], curves: list[Curves]) -> tuple[Way, np.ndarray]:
    sides = [0.5 if clip.on_left and not is_cyclic else -0.5 for clip in clips]
    traits = np.column_stack([np.log([(each.seconds, each.rate or 1) for each in curves]), sides])
    terms = np.stack([each.terms[: TERMS if is_cyclic else COSINES] for each in curves])
    turning = np.linalg.norm(terms[:, :, -1, 0], axis=1, keepdims=True) + 1e-9
    terms[:, :, -1, 0] *= np.minimum(_MOST_TURNING * np.median(turning) / turning, 1)
    rows = np.hstack([traits, terms.reshape(len(terms), -1)])
    # Fewer directions than clips, so that no clip can be had back from them.
    places, directions = _main_directions(rows, min(DIRECTIONS, 3 * (len(rows) - 1) // 4 or len(rows) - 1))
    bounds = np.stack([traits.min(axis=0), traits.max(axis=0)])
    mean, body = rows.mean(axis=0).astype(np.float32), _log_lengths(clips).mean(axis=0)
    return Way(code, is_cyclic, len(rows), mean, directions.astype(np.float16), bounds, body), places


def _main_directions(rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    places, sizes, directions = np.linalg.svd((rows - rows.mean(axis=0)) / np.sqrt(len(rows)), full_matrices=False)
    return places[:, :most] * np.sqrt(len(rows)), (sizes[:, None] * directions)[:most]


def _log_lengths(clips: list[Described]) -> np.ndarray:
    lengths = np.stack([clip.lengths for clip in clips]).astype(float)
    return np.log(lengths + 1e-6 * lengths.max() + 1e-30)


def _builds(lengths: np.ndarray, codes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """How the people who did one label differ from each other."""
    deviations = []
    for code in np.unique(codes):
        own = codes == code
        means = np.stack([lengths[own & (people == person)].mean(axis=0) for person in np.unique(people[own])])
        deviations.append(means - means.mean(axis=0))
    return _main_directions(np.vstack(deviations), _BUILDS)[1]
