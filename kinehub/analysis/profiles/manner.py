"""What carries the manner of a profile: its shape, its pace against the person's own, and which moments."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import cross_validate
from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.folds import groups_of
from kinehub.core.parallel.runner import map_batches, map_clips, map_rows, rows_of
from kinehub.core.tables import text_columns
from kinehub.transforms.signals import from_speed, signal_of, splined

_FRAMES, _FPS = 128, 120.0


def without_duration(data: Data, amplitude: bool = True) -> Clips:
    """The profiles as the paper judges them: each speed stretched to 128 frames and differentiated as if at 120 Hz.

    Without `amplitude`, each is also divided by its mean, which leaves its shape alone.
    """

    def strip(batch: Batch) -> Batch:
        batch = splined(signal_of(batch, "speed"), _FRAMES).replace(fps=np.full(len(batch), _FPS))
        if not amplitude:
            levels = np.maximum(batch.mean(batch.values), 1e-30)
            batch = batch.replace(values=batch.values / batch.per_frame(levels), unit=None)
        return from_speed(batch)

    return map_clips(strip, Clips(data), f"without_duration(amplitude={amplitude})")


def shape_accuracy(data: Data, folds: int = 5, *, by: str | None = None, **options: Any) -> Result:
    """How well `quick` tells the labels from shape alone. Profiles without subjects are split by recording or clip."""
    clips = without_duration(data, amplitude=False)
    result = cross_validate(zoo.create("quick"), clips, by or groups_of(clips)[1], folds, **options)
    return replace(result, protocol=f"{result.protocol}; shape alone")


def per_person(data: Data) -> Clips:
    """The profiles in each person's own units of time and speed: the geometric means over all of their trials.

    No label is used, but the result means little unless everyone has a like mix of manners.
    """
    clips = Clips(data)
    if (nameless := np.array([subject is None for subject in clips.subjects])).any():
        raise ValueError(f"Normalising by person needs subjects, but these have none: {listed(clips.ids[nameless])}.")
    people = np.unique(clips.subjects, return_inverse=True)[1]
    logs = np.log(map_rows(_pace, clips, "Measuring people") + 1e-30)
    seconds, levels = (np.exp(np.bincount(people, column) / np.bincount(people))[people] for column in logs.T)
    factors = (seconds[:, None] ** np.arange(3) / levels[:, None]).astype(np.float32)
    parts, tables = clips.parts(), []
    for part, start in zip(parts, offsets_of(np.array([len(part) for part in parts])), strict=False):
        batch, own = part.batch(), slice(start, start + len(part))
        values = batch.values * batch.per_frame(factors[own])
        batch = batch.replace(values=values, fps=batch.fps * seconds[own], unit=None)
        tables.append(rows_of(batch, part.facts(), "per_person"))
    return Clips.from_tables(tables)


def cross_validate_per_person(model: Any, data: Data, folds: int = 5, **options: Any) -> Result:
    """`cross_validate` by subject after `per_person`, which reads the unlabelled trials of the held-out people."""
    result = cross_validate(model, per_person(data), "subject", folds, **options)
    return replace(result, protocol=f"{result.protocol}; normalised by each person's own unlabelled trials")


def _pace(batch: Batch) -> np.ndarray:
    return np.column_stack([batch.durations, batch.mean(signal_of(batch, "speed").values)])


def grad_cam(model: Any, data: Data, label: Any = None) -> pl.DataFrame:
    """Which moments of each profile speak for a `label`, or for the predicted one, according to a trained `cnn`.

    A row per frame: `clip` (its number), `id`, `label`, `explained`, `time`, the model's signal and `attention`,
    which peaks at 1 in each clip, or is 0 throughout if nothing speaks for the label.
    """
    if not hasattr(model, "attention"):
        raise ValueError(f"Grad-CAM needs a cnn, but got {getattr(model, 'architecture', model)}. Train a cnn.")
    clips = Clips(data)

    def explain(batch: Batch) -> pl.DataFrame:
        explained, attention = model.attention(batch, label)
        return pl.DataFrame({
            "explained": batch.per_frame(explained.astype(str)),
            "time": counting(batch.lengths) / batch.per_frame(batch.fps),
            model.signal: signal_of(batch, model.signal).values[:, 0],
            "attention": attention,
        })  # fmt: skip

    names = pl.DataFrame(text_columns(id=clips.ids, label=clips.labels))
    frames = pl.concat(map_batches(explain, clips, "Explaining"))
    return names.with_row_index("clip")[np.repeat(np.arange(len(clips)), clips.lengths)].hstack(frames)
