"""From a design to its displays."""

import re
from dataclasses import dataclass, replace

import numpy as np

from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.parallel.runner import map_clips
from kinehub.perception.design import Design
from kinehub.perception.stimuli.lights import Lights, figures, on_screen
from kinehub.perception.stimuli.path import moving_dots, progress_along
from kinehub.perception.stimuli.screen import Screen, seconds_of
from kinehub.perception.stimuli.sources import chosen_labels, draw, draw_singly
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile
from kinehub.transforms.signals import from_speed
from kinehub.zoo.base.model import Model

_JUDGED_PROFILES, _JUDGED_SKELETONS = 150, 60  # clips of each label that the classifier is tested on
MOST_POSITIONS = 20_000_000  # of dots, in all frames of a study: about a gigabyte of coordinates.csv


@dataclass(frozen=True)
class Stimuli:
    """Rows `2 * i` and `2 * i + 1` of `displays` are the target of pair `i` and its partner. Pair 0 is for practice."""

    design: Design  # with the labels, question and display filled in
    displays: Clips
    curvatures: np.ndarray | None
    pools: dict[str, Clips]  # the many clips that they were chosen from, as `shown` and as in the `source`


def make_stimuli(source: Model | Clips, design: Design) -> Stimuli:
    labels, count, screen = chosen_labels(source, design.labels), design.pairs + 1, design.screen
    if design.against:
        return _against_controls(draw_singly(source, design.labels, count, _JUDGED_SKELETONS, design.seed), design)
    if len(labels) != 2:
        raise ValueError(f"A study compares two labels, but the source has {listed(labels, 40) or 'none'}. Name two.")
    if not design.labels and _mentions(design.question, labels[1]) and not _mentions(design.question, labels[0]):
        raise ValueError(
            f"The question names {labels[1]!r}, but {labels[0]!r} would be scored as correct. "
            "Give both labels, with the one that it asks for first."
        )
    design = replace(design, labels=labels, question=design.question or f"Which movement is “{labels[0]}”?")
    is_profile = source.layout_.is_profile if isinstance(source, Model) else source.is_profile
    is_dot = bool(design.point) or (is_profile and not design.lights)
    if is_profile and design.point:
        raise ValueError("The source holds speed profiles, which have no joints to choose from. Leave out the point.")
    if not is_dot and design.curvature is not None:
        raise ValueError("A curvature is for a moving dot. Name the point of the skeleton whose speed it should take.")
    pool = draw(source, labels, count, _JUDGED_PROFILES if is_profile else _JUDGED_SKELETONS, design.seed)
    if design.point:
        pool = Profile(design.point).transform(FillGaps().transform(pool))
    seconds = _seconds(pool, design)
    if not is_dot:
        lights = design.lights or Lights()
        seen = figures(pool, lights, seconds or "natural", screen, design.seed)
        displays = on_screen(seen[: 2 * count], lights.mask, screen, design.seed)
        return Stimuli(replace(design, lights=lights), displays, None, {"shown": seen, "source": pool})
    drawn = np.random.default_rng([design.seed, 1]).uniform(-1, 1, count).round(2)
    curvatures = np.repeat(drawn if design.curvature is None else np.full(count, design.curvature), 2)
    displays = moving_dots(pool[: 2 * count], curvatures, seconds or "natural", screen)
    seen = map_clips(lambda batch: _dot_speed(batch, screen, seconds), pool, "speed on screen")
    return Stimuli(design, displays, curvatures, {"shown": seen, "source": pool})


def _mentions(question: str, label: str) -> bool:
    """Whether a word begins with the label, as "gentler" does with "gentle"."""
    return bool(re.search(rf"\b{re.escape(label)}", question, re.IGNORECASE))


def _against_controls(pool: Clips, design: Design) -> Stimuli:
    lights, screen = design.lights or Lights(), design.screen
    versions = {"intact": lights, "+".join(design.against): replace(lights, controls=lights.controls + design.against)}
    pool = pool.with_columns(recording=pool.ids)  # keeps both versions of a clip in one fold
    duration = _seconds(pool, design) or "natural"
    both = [
        figures(pool, version, duration, screen, design.seed).with_columns(label=label)
        for label, version in versions.items()
    ]
    seen = Clips(both)[np.arange(2 * len(pool)).reshape(2, -1).T.ravel()]
    design = replace(design, lights=lights, question=design.question or "Which one shows a person moving naturally?")
    displays = on_screen(seen[: 2 * design.pairs + 2], lights.mask, screen, design.seed)
    return Stimuli(design, displays, None, {"shown": seen})


def _seconds(pool: Clips, design: Design) -> float | None:
    """How long each video lasts, or None if they differ. A study that would be too large is refused."""
    seconds = seconds_of(design.duration, pool.durations)
    dots = 1 if pool.is_profile else np.prod(pool.frame_shape[:2]) + (design.lights or Lights()).mask
    positions = 2 * (design.pairs + 1) * (seconds or pool.durations.mean()) * design.screen.fps * dots
    if positions > MOST_POSITIONS:
        raise ValueError(
            f"A study holds up to {MOST_POSITIONS:,} positions of dots, but this one needs about {positions:,.0f}. "
            "Use fewer pairs or dots, a shorter duration or a lower rate."
        )
    return seconds


def _dot_speed(batch: Batch, screen: Screen, seconds: float | None) -> Batch:
    """The dot's speed in each step of its video, in paths per second."""
    shown = progress_along(batch, screen, seconds)
    steps = np.delete(np.diff(shown.values), shown.offsets[1:-1] - 1).clip(0) * screen.fps
    return from_speed(shown.replace(values=steps[:, None].astype(np.float32), offsets=offsets_of(shown.lengths - 1)))
