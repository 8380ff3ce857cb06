"""The clips of a continuum: blends of two labels, or a dataset's own steps."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.fft import dct, idct

from kinehub.analysis.psychometric import FEWEST_LEVELS, MOST_LEVELS
from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips
from kinehub.core.errors import require_known
from kinehub.core.parallel.runner import rows_of
from kinehub.perception.design import Design
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.signals import curves, from_speed
from kinehub.zoo.base.generator import require_generator
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.targets import scores_of

_MOST_FRAMES = 4096  # of a blended profile


def series_and_levels(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """For each video, the series that it belongs to and its level. Series 0 is one clear target, for practice."""
    levels = np.asarray(design.continuum, float)
    series = np.repeat(np.arange(1, design.repeats + 1), len(levels))
    return np.append(0, series), np.append(levels[-1], np.tile(levels, design.repeats))


def blends(source: Model | Clips, pairs: Clips, design: Design, **sampling: Any) -> Clips:
    """A clip for each video. A series blends one of the `pairs`, or is what a generator makes of the same noise."""
    series, levels = series_and_levels(design)
    target, other = design.labels
    if pairs.is_profile:
        clips = _blended_profiles(pairs[2 * series], pairs[2 * series + 1], levels)
    elif isinstance(source, Model):
        generator, count = require_generator(source), design.repeats + 1
        steps = np.unique(levels)
        drawn = [
            Clips(generator.sample(count, {target: step, other: 1 - step}, design.seed, **sampling)) for step in steps
        ]
        clips = Clips(drawn)[np.searchsorted(steps, levels) * count + series]
    else:
        raise ValueError(
            "Recorded skeletons cannot be blended. Train a generator on them with 'kinehub train flow' and use that, "
            "name a --point whose speed to blend, or name the --level-column that holds each clip's level."
        )
    return clips.with_columns(id=[f"series {row} at {level:.4g}" for row, level in zip(series, levels, strict=True)])


def with_own_levels(source: Model | Clips, design: Design) -> Design:
    """The design with the levels of a dataset's column, and with the label of their high end first."""
    if isinstance(source, Model):
        raise ValueError("A column of levels needs a dataset. For a generator, give the number of steps instead.")
    values = _levels_in(source, str(design.level_column))
    levels = np.unique(values[np.isfinite(values)])
    if not FEWEST_LEVELS <= len(levels) <= MOST_LEVELS:
        raise ValueError(
            f"Expected {FEWEST_LEVELS} to {MOST_LEVELS} different numbers in {design.level_column!r}, but it has "
            f"{len(levels)}. Round them, or name another column."
        )
    own = [values[(source.labels == label) & np.isfinite(values)] for label in design.labels]
    is_reversed = all(map(len, own)) and own[0].mean() < own[1].mean()
    return replace(design, continuum=tuple(levels.tolist()), labels=design.labels[:: -1 if is_reversed else 1])


def own_steps(source: Clips, design: Design) -> Clips:
    """A clip of the right level for each video. Where a level has too few, they are shown again."""
    values, (series, levels) = _levels_in(source, str(design.level_column)), series_and_levels(design)
    order = np.random.default_rng(design.seed).permutation(len(source))
    rows = {level: order[values[order] == level] for level in set(levels)}
    return source[[int(rows[level][row % len(rows[level])]) for row, level in zip(series, levels, strict=True)]]


def _levels_in(clips: Clips, column: str) -> np.ndarray:
    require_known("column", clips.facts().column_names, column)
    try:
        return scores_of(clips, clips.column(column))
    except ValueError:
        raise ValueError(f"Expected a number for each clip in {column!r}. Name another column.") from None


def _blended_profiles(targets: Clips, others: Clips, weights: np.ndarray) -> Clips:
    """Shapes are mixed moment by moment, and durations and mean speeds geometrically."""
    frames = int(np.clip(max(targets.lengths.max(), others.lengths.max()), 4, _MOST_FRAMES))
    ends = [FillGaps().apply(clips.batch()) for clips in (targets, others)]
    speeds = np.stack([curves(batch, "speed", frames) for batch in ends]).astype(float)
    shares, means = np.stack([weights, 1 - weights]), speeds.mean(axis=2)
    for batch, mean in zip(ends, means, strict=True):
        batch.refuse(mean == 0, "These clips have no speed", "Drop them")
    shapes = _mixed(speeds / means[..., None], shares[..., None])
    values = shapes * np.prod(means**shares, axis=0)[:, None]
    durations = np.prod(np.stack([batch.durations for batch in ends]) ** shares, axis=0)
    blended: Batch = ends[0].replace(
        values=values.astype(np.float32).reshape(-1, 1),
        offsets=offsets_of(np.full(len(weights), frames)),
        fps=(frames - 1) / durations,
    )
    facts = targets.facts().select(["id", "label", "subject", "fps", "sources", "license", "history"])
    return Clips.from_tables([rows_of(from_speed(blended), facts, "blended with another label")])


def _mixed(shapes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weighted mean of two shapes, with each octave of its ripples as strong as theirs are on average.

    In a plain mean, unrelated ripples cancel, and the middle of a continuum would be smoother than either end.
    """
    spectra = dct(shapes, norm="ortho")
    mixed = (shares * spectra).sum(axis=0)
    for start in 2 ** np.arange(int(np.log2(shapes.shape[-1] - 1)) + 1):
        octave = slice(start, 2 * start)
        wanted = (shares * np.linalg.norm(spectra[..., octave], axis=2, keepdims=True)).sum(axis=0)
        mixed[:, octave] *= wanted / np.maximum(np.linalg.norm(mixed[:, octave], axis=1, keepdims=True), 1e-12)
    return idct(mixed, norm="ortho").clip(0)
