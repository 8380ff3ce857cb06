"""From a design to its displays."""

import warnings
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.parallel.runner import map_clips
from kinehub.perception.design import Design
from kinehub.perception.questions import asks_for_other, default_question
from kinehub.perception.stimuli.continuum import blends, own_steps, series_and_levels, with_own_levels
from kinehub.perception.stimuli.lights import FIGURE, Lights, figures, framed, on_screen
from kinehub.perception.stimuli.path import moving_dots, progress_along
from kinehub.perception.stimuli.rhythms import in_own_rhythm
from kinehub.perception.stimuli.screen import Screen, seconds_of
from kinehub.perception.stimuli.sources import chosen_labels, draw, draw_bodies, draw_singly, makes_whole_bodies
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile
from kinehub.transforms.retime import Retime
from kinehub.transforms.signals import from_speed
from kinehub.zoo.base.model import Model

_JUDGED_PROFILES, _JUDGED_SKELETONS = 150, 60  # clips of each label that the classifier is tested on
_MOST_HASTE = 3  # times a retimed body's own pace, beyond which it is likely to hold several movements
MOST_POSITIONS = 20_000_000  # of dots, in all frames of a study: about a gigabyte of coordinates.csv


@dataclass(frozen=True)
class Stimuli:
    """Rows `2 * i` and `2 * i + 1` of `displays` are the target of pair `i` and its partner. Pair 0 is for practice.

    A continuum has one row in place of each pair, and `levels`.
    """

    design: Design  # with the labels, question and display filled in
    displays: Clips
    curvatures: np.ndarray | None
    pools: dict[str, Clips]  # the many clips that they were chosen from, as `shown` and as in the `source`
    levels: np.ndarray | None = None


def make_stimuli(source: Model | Clips, design: Design, body: Model | Clips | None = None) -> Stimuli:
    """With a `body`, the source's clips lend their timing to that one's."""
    design = _completed(source, design, body)
    if design.against:
        pool = draw_singly(source, design.labels, design.pairs + 1, _JUDGED_SKELETONS, design.seed)
        return _against_controls(source, pool, design)
    if design.continuum:
        series, levels = series_and_levels(design)
    else:
        series, levels = np.arange(2 * design.pairs + 2) // 2, None

    # The clips to show come first. `judged` are the rows of the two pure labels, which a classifier is tested on.
    if design.level_column:
        clips, judged = _as_shown(own_steps(Clips(source), design), design), slice(0)
    else:
        clips, judged = _drawn(source, design, series), slice(len(series) if design.continuum else 0, None)
    count, screen, seconds = len(series), design.screen, _seconds(clips[judged] or clips, design)

    curvatures = None
    if design.lights:
        if body is None:
            moving, seconds = _in_time(source, clips, count, seconds, design)
            moving = _framed(source, moving, design)
        else:
            moving = _retimed(body, clips, series, design, seconds)
        seen = figures(moving, design.lights, seconds or "natural", screen, design.seed, is_framed=True)
        displays = on_screen(seen[:count], design.lights.mask, screen, design.seed, None if body is None else series)
    else:
        drawn = np.random.default_rng([design.seed, 1]).uniform(-1, 1, series[-1] + 1).round(2)
        curvatures = drawn[series] if design.curvature is None else np.full(count, design.curvature)
        displays = moving_dots(clips[:count], curvatures, seconds or "natural", screen)
        seen = map_clips(lambda batch: _dot_speed(batch, screen, seconds), clips, "speed on screen")
    pools = {} if design.level_column else {"shown": seen[judged], "source": clips[judged]}
    return Stimuli(design, displays, curvatures, pools, levels)


def _drawn(source: Model | Clips, design: Design, series: np.ndarray) -> Clips:
    """Any blends to show, and then pairs of the two labels."""
    most = _JUDGED_SKELETONS if design.lights or not _holds_profiles(source) else _JUDGED_PROFILES
    draw_pairs = partial(draw, source, design.labels, series[-1] + 1, most, design.seed)
    pairs, sampling = draw_pairs(), {}
    if makes_whole_bodies(source) and (seconds := _seconds(pairs, design)):
        sampling = {"seconds": seconds}  # squeezing a walk into that time would change its step rate
        pairs = draw_pairs(**sampling)
    pairs = _as_shown(pairs, design)
    return Clips([blends(source, pairs, design, **sampling), pairs]) if design.continuum else pairs


def _in_time(
    source: Model | Clips, clips: Clips, shown: int, seconds: float | None, design: Design
) -> tuple[Clips, float | None]:
    if seconds is None or not design.keeps_gait:
        return clips, seconds
    if makes_whole_bodies(source) and not design.against:  # which was asked for this duration
        return clips, seconds
    return in_own_rhythm(clips, shown, seconds, may_shorten=design.duration == "equal")


def _framed(source: Model | Clips, clips: Clips, design: Design) -> Clips:
    job = partial(framed, level=not makes_whole_bodies(source), keeps_gait=design.keeps_gait)
    return map_clips(job, clips, "framed")


def _completed(source: Model | Clips, design: Design, body: Model | Clips | None) -> Design:
    """The design with its labels, question and display. Whatever does not suit the source is refused."""
    is_profile = _holds_profiles(source)
    if body is None and (design.body_label or design.body_point):
        raise ValueError("The body's label and point need a body. Name its dataset, generator or file with --body.")
    if body is not None:
        if design.against or design.point or design.curvature is not None:
            raise ValueError("A retimed body takes no curvature, dot's point or control to stand against. Drop that.")
        design = replace(design, lights=design.lights or Lights(), body_point=design.body_point or "wrist")
    if is_profile and design.point:
        raise ValueError("The source holds speed profiles, which have no joints to choose from. Leave out the point.")
    if is_profile and body is None and (design.lights or design.against):
        raise ValueError("Point lights need skeletons, but got speed profiles. Name a --body to give their timing to.")
    if not (is_profile or design.point):
        if design.curvature is not None:
            raise ValueError("A curvature is for a moving dot. Name the point of the skeleton whose speed it takes.")
        design = replace(design, lights=design.lights or Lights())

    labels = design.labels if design.level_column and design.labels else chosen_labels(source, design.labels)
    if design.against:
        _require_target_asked(design.question, "intact", "+".join(design.against), "Ask for the intact one")
        return replace(design, question=design.question or "Which one shows a person moving naturally?")
    if len(labels) != 2:
        raise ValueError(f"A study compares two labels, but the source has {listed(labels, 40) or 'none'}. Name two.")
    if design.continuum or design.level_column:
        design = replace(design, labels=labels, question=design.question or "Which word fits this movement better?")
        return with_own_levels(source, design) if design.level_column else design
    _require_target_asked(design.question, *labels, f"Make {labels[1]!r} the target by giving it first, or reword it")
    return replace(design, labels=labels, question=design.question or default_question(labels[0]))


def _require_target_asked(question: str, target: str, other: str, remedy: str) -> None:
    if asks_for_other(question, target, other):
        raise ValueError(f"The question asks for {other!r}, but {target!r} would be scored as correct. {remedy}.")


def _holds_profiles(source: Model | Clips) -> bool:
    return source.layout_.is_profile if isinstance(source, Model) else source.is_profile


def _as_shown(clips: Clips, design: Design) -> Clips:
    """The clips, or of skeletons the speed of one point, if that is all that viewers get of them."""
    point = design.point or design.body_point
    return Profile(point).transform(FillGaps().transform(clips)) if point and not clips.is_profile else clips


def _retimed(body: Model | Clips, profiles: Clips, series: np.ndarray, design: Design, seconds: float | None) -> Clips:
    """Each profile on a body's path. A pair, or a series of a continuum, shares one."""
    if _holds_profiles(body):
        raise ValueError("Expected skeletons as the body, but got speed profiles. Give those as the source.")
    paths = np.append(series, np.arange(len(profiles) - len(series)) // 2 + series[-1] + 1)
    bodies = draw_bodies(body, design.body_label, paths[-1] + 1, design.seed)
    # They are framed first, since size and heading would otherwise vary with the timing.
    bodies = _framed(body, bodies, design)[paths]
    own, shown = np.median(bodies.durations), seconds or np.median(profiles.durations)
    if own > _MOST_HASTE * shown:
        warnings.warn(
            f"The body moves for {own:.1f} s, which the videos show in {shown:.1f} s. Cut it to one movement, or give "
            "a longer duration.",
            stacklevel=2,
        )
    retime = Retime(profiles, str(design.body_point), seconds or "profile", design.screen.fps)
    ids = [f"{path} timed as {timing}" for path, timing in zip(bodies.ids, profiles.ids, strict=True)]
    # Whose timing it is, and not whose body, must stay apart when a classifier is tested.
    recordings = profiles.recordings if "recording" in profiles.facts().column_names else None
    return retime.transform(bodies).with_columns(
        id=ids, label=profiles.labels, subject=profiles.subjects, recording=recordings
    )


def _against_controls(source: Model | Clips, pool: Clips, design: Design) -> Stimuli:
    lights, screen = design.lights or Lights(), design.screen
    versions = {"intact": lights, "+".join(design.against): replace(lights, controls=lights.controls + design.against)}
    pool = pool.with_columns(recording=pool.ids)  # keeps both versions of a clip in one fold
    pool, seconds = _in_time(source, pool, design.pairs + 1, _seconds(pool, design), design)
    pool = _framed(source, pool, design)
    both = [
        figures(pool, version, seconds or "natural", screen, design.seed, is_framed=True).with_columns(label=label)
        for label, version in versions.items()
    ]
    seen = Clips(both)[np.arange(2 * len(pool)).reshape(2, -1).T.ravel()]
    displays = on_screen(seen[: 2 * design.pairs + 2], lights.mask, screen, design.seed)
    return Stimuli(design, displays, None, {"shown": seen})


def _seconds(pool: Clips, design: Design) -> float | None:
    """How long each video lasts, or None if they differ. A study that would be too large is refused."""
    seconds = seconds_of(design.duration, pool.durations)
    joints = len(FIGURE) if pool.is_profile else np.prod(pool.frame_shape[:2])
    dots = joints + design.lights.mask if design.lights else 1
    videos = (design.pairs + 1) * (1 if design.continuum else 2)
    positions = videos * (seconds or pool.durations.mean()) * design.screen.fps * dots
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
