"""From a design to its displays, and how much of the label those still carry."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import mannwhitneyu

from kinehub import zoo
from kinehub.analysis.validation import cross_validate
from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips
from kinehub.core.folds import groups_of, twins
from kinehub.core.runner import map_clips
from kinehub.perception.design import Design
from kinehub.perception.lights import Lights, figures, on_screen
from kinehub.perception.path import moving_dots, progress_along
from kinehub.perception.screen import Screen, seconds_of
from kinehub.perception.sources import draw, two_labels
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile, from_speed
from kinehub.zoo.model import Model

_POOL = {True: 300, False: 60}  # clips of each label that the classifier judges, for profiles and for skeletons
_FOLDS = 5


@dataclass(frozen=True)
class Separation:
    """How well the `quick` classifier tells the labels apart: clip by clip, and given one clip of each."""

    accuracy: float
    in_pairs: float
    clips: int
    protocol: str


@dataclass(frozen=True)
class Stimuli:
    """Rows `2 * i` and `2 * i + 1` of `displays` are the target of pair `i` and its partner. Pair 0 is for practice."""

    design: Design  # with the labels, question and display filled in
    displays: Clips
    curvatures: np.ndarray | None
    source: Clips  # the larger pool from which they came
    seen: Clips  # that pool, with only what a viewer can see


def make_stimuli(source: Model | Clips, design: Design) -> Stimuli:
    labels, count, screen = two_labels(source, design.labels), design.pairs + 1, design.screen
    design = replace(design, labels=labels, question=design.question or f"Which movement is “{labels[0]}”?")
    is_profile = source.layout_.is_profile if isinstance(source, Model) else source.is_profile
    is_dot = bool(design.point) or (is_profile and not design.lights)
    if is_profile and design.point:
        raise ValueError("The source holds speed profiles, which have no joints to choose from. Leave out the point.")
    if not is_dot and design.curvature is not None:
        raise ValueError("A curvature is for a moving dot. Name the point of the skeleton whose speed it should take.")
    pool = draw(source, labels, count, _POOL[is_profile], design.seed)
    if design.point:
        pool = Profile(design.point).transform(FillGaps().transform(pool))
    seconds = seconds_of(design.duration, (pool.lengths - 1) / pool.fps)
    if not is_dot:
        lights = design.lights or Lights()
        seen = figures(pool, lights, seconds or "natural", screen, design.seed)
        displays = on_screen(seen[: 2 * count], lights.mask, screen, design.seed)
        return Stimuli(replace(design, lights=lights), displays, None, pool, seen)
    drawn = np.random.default_rng([design.seed, 1]).uniform(-1, 1, count).round(2)
    curvatures = np.repeat(drawn if design.curvature is None else np.full(count, design.curvature), 2)
    displays = moving_dots(pool[: 2 * count], curvatures, seconds or "natural", screen)
    seen = map_clips(lambda batch: _dot_speed(batch, screen, seconds), pool, "speed on screen")
    return Stimuli(design, displays, curvatures, pool, seen)


def separation(clips: Clips, seed: int = 0) -> Separation | None:
    """Cross-validated on people held out, if there are several. None if there are too few clips to tell."""
    groups, by = groups_of(clips)
    if len(set(twins(clips))) < 4 * _FOLDS:
        return None
    folds = min(_FOLDS, groups.max() + 1)
    result = cross_validate(zoo.create("quick", mixtures=100), clips, by, folds, random_state=seed)
    first, second = (result.probabilities[result.labels == label, 0] for label in result.classes)
    in_pairs = mannwhitneyu(first, second).statistic / (len(first) * len(second))
    protocol = f"{folds} folds by clip" if None in clips.subjects and by == "clip" else result.protocol
    return Separation(result.accuracy, float(in_pairs), len(clips), protocol)


def _dot_speed(batch: Batch, screen: Screen, seconds: float | None) -> Batch:
    """The dot's speed in each step of its video, in paths per second."""
    shown = progress_along(batch, screen, seconds)
    steps = np.delete(np.diff(shown.values), shown.offsets[1:-1] - 1).clip(0) * screen.fps
    return from_speed(shown.replace(values=steps[:, None].astype(np.float32), offsets=offsets_of(shown.lengths - 1)))
