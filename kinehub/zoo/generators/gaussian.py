"""A Gaussian model of each class's Legendre coefficients."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset

from kinehub.core.batch import Batch, offsets_of
from kinehub.core.body.joints import bones, mirrored, sides
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.folds import groups_of
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms import BodyFrame, FillGaps, Legendre
from kinehub.zoo.base.generator import Generator, Samples
from kinehub.zoo.base.labels import some_of_each
from kinehub.zoo.generators.bodies.describing import obstacle
from kinehub.zoo.generators.bodies.feet import legs_of, planted
from kinehub.zoo.generators.bodies.repertoire import Repertoire
from kinehub.zoo.generators.bodies.rhythm import period_of
from kinehub.zoo.generators.lengths import frame_counts
from kinehub.zoo.registry import storable

_COMPONENTS = 12
_MOST_CHECKED = 24  # clips of each label, for a rhythm
_RHYTHMIC_SHARE, _FEWEST_CYCLES = 0.4, 1.5


@storable
@dataclass(frozen=True)
class Spread:
    """One class: its mean, and the main directions in which people, and one person's repetitions, differ from it."""

    mean: np.ndarray
    people: np.ndarray
    repetitions: np.ndarray


@dataclass(eq=False, repr=False, kw_only=True)
class CurveGenerator(Generator):
    """A Gaussian model of the coefficients of curves over time. A subclass says which curves.

    Such curves cannot follow many cycles, so labels with a rhythm get a Gaussian model of their cycle instead.
    """

    one_side: bool = True
    spread: float = 0.8
    joints: str | Sequence[str] | None = None

    rhythmic_ = None  # the repertoire of the labels that have a rhythm

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        if clips.is_profile:
            raise ValueError("This generator needs skeletons, but got profiles. Use a generator of profiles.")
        if not 0 <= self.spread < np.inf:
            raise ValueError(f"Expected a spread of 0 or more, but got {self.spread!r}.")
        self._learn_rhythms(clips, codes)
        self._learn_curves(clips)
        self.fps_ = float(np.median(clips.fps))
        rows, people = map_rows(self._describe, clips, "Fitting"), groups_of(clips)[0]
        self.spreads_ = [_spread(rows[codes == code], people[codes == code]) for code in range(len(self.classes_))]

    def average(self, label: Any = None) -> Dataset:
        """The average clip of a label. Like any sample, it is synthetic.

        Parameters
        ----------
        label
            One label or several; by default each.

        Returns
        -------
        Dataset
            A clip for each label.
        """
        self._require_fit()
        return copy(self).set_params(spread=0).sample(np.size(self.classes_ if label is None else label), label, 0)

    def _learn_rhythms(self, clips: Clips, codes: np.ndarray) -> None:
        self.__dict__.pop("rhythmic_", None)
        rows = some_of_each(codes, _MOST_CHECKED)
        repeats = map_rows(self._repeats, clips[rows], "Looking for rhythms")
        rhythmic = np.flatnonzero(np.bincount(codes[rows], repeats) >= _RHYTHMIC_SHARE * np.bincount(codes[rows]))
        if not len(rhythmic):
            return
        if problem := obstacle(self.layout_):
            raise ValueError(
                f"The clips of {listed(self.classes_[rhythmic])} repeat a cycle, and to keep its rhythm the "
                f"{self.architecture} generator {problem}. Or cut them into cycles, with Segment('repetitions')."
            )
        own = np.isin(codes, rhythmic)
        self.rhythmic_ = Repertoire.of(clips[own], codes[own], self.classes_)[0]

    def _repeats(self, batch: Batch) -> np.ndarray:
        """Whether each clip repeats a cycle."""
        bones = [child for _, child in self._tree()] or slice(None)
        offsets = np.split(self._offsets(batch).values[:, :, bones].reshape(len(batch.values), -1), batch.offsets[1:-1])
        periods = np.array([period_of(own, fps) or np.inf for own, fps in zip(offsets, batch.fps, strict=True)])
        return batch.lengths >= _FEWEST_CYCLES * periods

    def _learn_curves(self, clips: Clips) -> None:
        """Learn the curves that describe a channel over time, unless they are fixed."""

    def _encode(self, offsets: Batch) -> np.ndarray:
        raise NotImplementedError

    def _decode(self, coefficients: np.ndarray, frames: Batch) -> np.ndarray:
        raise NotImplementedError

    def _offsets(self, batch: Batch) -> Batch:
        """Each joint's offset from its parent, in clips that face ahead."""
        batch = BodyFrame(heading=batch.up is not None, size=False).apply(FillGaps().apply(batch))
        points = batch.without_gaps(f"The {self.architecture} generator")
        if self.one_side:
            side = np.array([{"left": 1, "right": -1}.get(name, 0) for name in sides(batch.joints)])
            motion = batch.mean((points - batch.per_frame(batch.mean(points))) ** 2).sum(axis=3)[:, 0]
            on_left = motion @ side > 0.1 * (motion @ np.abs(side))
            points = np.where(batch.per_frame(on_left)[:, None, None, None], mirrored(points, batch.joints), points)
        offsets = points.copy()
        for parent, child in self._tree():
            offsets[:, :, child] -= points[:, :, parent]
        return batch.replace(values=offsets)

    def _describe(self, batch: Batch) -> np.ndarray:
        offsets = self._offsets(batch)
        lengths = batch.mean(np.linalg.norm(offsets.values, axis=3)).reshape(len(batch), -1)
        return np.column_stack([np.log(batch.lengths / batch.fps), lengths, self._encode(offsets)])

    def _sample(self, codes: np.ndarray, styles: np.ndarray, random: np.random.Generator) -> Samples:
        made = self._from_curves(codes, styles, random)
        rows = np.flatnonzero(np.isin(codes, [way.code for way in self.rhythmic_.ways] if self.rhythmic_ else []))
        if self.rhythmic_ is None or not len(rows):
            return made
        cycles = self.rhythmic_.samples(codes[rows, None], np.ones(1), styles[rows], random, spread=self.spread)
        clips = np.split(made.values, np.cumsum(made.lengths)[:-1])
        for row, clip in zip(rows, np.split(cycles.values, np.cumsum(cycles.lengths)[:-1]), strict=True):
            clips[row], made.lengths[row], made.fps[row] = clip, len(clip), self.rhythmic_.fps
        return made._replace(values=np.concatenate(clips))

    def _from_curves(self, codes: np.ndarray, styles: np.ndarray, random: np.random.Generator) -> Samples:
        rows = np.empty((len(codes), len(self.spreads_[0].mean)))
        for row, (code, style) in enumerate(zip(codes, styles, strict=True)):
            model = self.spreads_[code]
            person = np.random.default_rng([style, code]).normal(size=len(model.people)) @ model.people
            repetition = random.normal(size=len(model.repetitions)) @ model.repetitions
            rows[row] = model.mean + self.spread * (person + repetition)
        shape = self.layout_.frame_shape
        durations, bone_lengths, coefficients = np.split(rows, [1, 1 + shape[0] * shape[1]], axis=1)
        lengths = frame_counts(np.exp(durations[:, 0]) * self.fps_, shape)
        fps = np.full(len(codes), self.fps_)
        frames = Batch(np.empty((lengths.sum(), *shape)), offsets_of(lengths), fps, codes, (), None, None)
        points = self._decode(coefficients, frames)
        bone_lengths = frames.per_frame(bone_lengths).reshape(*points.shape[:3], 1)
        for parent, child in self._tree():
            length = np.maximum(np.linalg.norm(points[:, :, child], axis=2, keepdims=True), 1e-9)
            points[:, :, child] = points[:, :, parent] + points[:, :, child] * bone_lengths[:, :, child] / length
        if self.layout_.anchor == "world" and not obstacle(self.layout_):
            self._plant(np.split(points[:, 0], frames.offsets[1:-1]))
        # Rounding to about a thousandth of the body makes the samples half as large to store.
        step = 2.0 ** np.floor(np.log2(np.abs(self.spreads_[0].mean[1:]).max() / 400 + 1e-12))
        return Samples(np.rint(points / step) * step, lengths, fps)

    def _plant(self, clips: list[np.ndarray]) -> None:
        parents = np.full(len(self.layout_.joints), -1)
        for parent, child in self._tree():
            parents[child] = parent
        legs = legs_of(self.layout_.joints, parents)
        for points in clips:
            points[:] = planted(points, legs, self.fps_)

    def _tree(self) -> list[tuple[int, int]]:
        """Bones that give each joint at most one parent, every parent before its children."""
        parents = {child: parent for parent, child in reversed(bones(self.layout_.joints, self.layout_.bones))}
        order = [joint for joint in range(len(self.layout_.joints)) if joint not in parents]
        for joint in order:
            order += [child for child, parent in parents.items() if parent == joint]
        return [(parents[joint], joint) for joint in order if joint in parents]


@dataclass(eq=False, repr=False, kw_only=True)
class Gaussian(CurveGenerator):
    """A Gaussian model of each class's duration and Legendre coefficients, with one part that differs between people
    and one between repetitions. Samples face ahead, and have rigid bones and planted feet. A label with a rhythm, such
    as walking, is modelled by the harmonics of its cycle.

    Parameters
    ----------
    degree
        The highest degree of the polynomials over time.
    one_side
        Mirror clips done on the left, since their mean with those done on the right is no real movement.
    spread
        The factor on the variation between samples.
    joints
        A layout or a list of joints: use only those.

    Examples
    --------
    >>> from kinehub import zoo
    >>> len(zoo.load("gaussian.ui-prmd").sample(3, "deep squat", random_state=0))
    3
    """

    degree: int = 10

    def _encode(self, offsets: Batch) -> np.ndarray:
        return Legendre(self.degree).apply(offsets)

    def _decode(self, coefficients: np.ndarray, frames: Batch) -> np.ndarray:
        return Legendre(self.degree).invert(coefficients, frames)


def _spread(rows: np.ndarray, people: np.ndarray) -> Spread:
    people = np.unique(people, return_inverse=True)[1]
    means = np.stack([rows[people == person].mean(axis=0) for person in range(people.max() + 1)])
    mean = means.mean(axis=0)
    return Spread(mean.astype(np.float32), _directions(means - mean), _directions(rows - means[people]))


def _directions(deviations: np.ndarray) -> np.ndarray:
    _, sizes, directions = np.linalg.svd(deviations / np.sqrt(len(deviations)), full_matrices=False)
    return (sizes[:, None] * directions)[:_COMPONENTS].astype(np.float32)
