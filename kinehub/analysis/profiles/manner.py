"""What carries the manner of a profile: its shape, its pace against the person's own, and which moments."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import cross_validate
from kinehub.core.batch import Batch, counting
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.folds import groups_of
from kinehub.core.parallel.runner import map_batches, map_clips, map_rows, rows_of
from kinehub.core.tables import text_columns
from kinehub.transforms.signals import from_speed, signal_of, splined
from kinehub.zoo.base.model import Model

_FRAMES, _FPS = 128, 120.0


def without_duration(data: Data, amplitude: bool = True) -> Clips:
    """The profiles as the paper judges them: each speed stretched to 128 frames and differentiated as if at 120 Hz.

    Parameters
    ----------
    data
        Speed profiles.
    amplitude
        If false, each is also divided by its mean, which leaves its shape alone.

    Returns
    -------
    Clips
        Profiles that all last equally long.
    """

    def strip(batch: Batch) -> Batch:
        batch = splined(signal_of(batch, "speed"), _FRAMES).replace(fps=np.full(len(batch), _FPS))
        if not amplitude:
            levels = np.maximum(batch.mean(batch.values), 1e-30)
            batch = batch.replace(values=batch.values / batch.per_frame(levels), unit=None)
        return from_speed(batch)

    return map_clips(strip, Clips(data), f"without_duration(amplitude={amplitude})")


def shape_accuracy(data: Data, folds: int = 5, *, by: str | None = None, **options: Any) -> Result:
    """How well `quick` tells the labels from shape alone.

    Parameters
    ----------
    data
        Labelled speed profiles.
    folds
        The number of folds.
    by
        What the folds keep apart. By default subjects, or without those, recordings or clips.
    **options
        Further arguments of `cross_validate`.

    Returns
    -------
    Result
        The cross-validated result.
    """
    clips = without_duration(data, amplitude=False)
    result = cross_validate(zoo.create("quick"), clips, by or groups_of(clips)[1], folds, **options)
    return replace(result, protocol=f"{result.protocol}; shape alone")


def per_person(data: Data) -> Clips:
    """The profiles in each person's own units of time and speed: the geometric means over all of their trials.

    No label is used, but the result means little unless everyone has a like mix of manners.

    Parameters
    ----------
    data
        Speed profiles with subjects.

    Returns
    -------
    Clips
        Profiles without a unit.
    """
    clips = Clips(data)
    nameless = np.array([subject is None for subject in clips.subjects])
    if nameless.any():
        raise ValueError(f"Normalising by person needs subjects, but these have none: {listed(clips.ids[nameless])}.")
    people = np.unique(clips.subjects, return_inverse=True)[1]
    logs = np.log(map_rows(_pace, clips, "Measuring people") + 1e-30)
    seconds, levels = (np.exp(np.bincount(people, column) / np.bincount(people))[people] for column in logs.T)
    factors = (seconds[:, None] ** np.arange(3) / levels[:, None]).astype(np.float32)
    tables, start = [], 0
    for some in clips.parts():
        batch, own = some.batch(), slice(start, start + len(some))
        values = batch.values * batch.per_frame(factors[own])
        batch = batch.replace(values=values, fps=batch.fps * seconds[own], unit=None)
        tables.append(rows_of(batch, some.facts(), "per_person"))
        start = own.stop
    return Clips.from_tables(tables)


def cross_validate_per_person(model: Model, data: Data, folds: int = 5, **options: Any) -> Result:
    """`cross_validate` by subject after `per_person`, which reads the unlabelled trials of the held-out people.

    Parameters
    ----------
    model
        An untrained classifier of profiles.
    data
        Labelled speed profiles with subjects.
    folds
        The number of folds.
    **options
        Further arguments of `cross_validate`.

    Returns
    -------
    Result
        The result, whose protocol says so.
    """
    result = cross_validate(model, per_person(data), "subject", folds, **options)
    return replace(result, protocol=f"{result.protocol}; normalised by each person's own unlabelled trials")


def _pace(batch: Batch) -> np.ndarray:
    return np.column_stack([batch.durations, batch.mean(signal_of(batch, "speed").values)])


def grad_cam(model: Model, data: Data, label: Any = None) -> pl.DataFrame:
    """Which moments of each profile speak for a label.

    Parameters
    ----------
    model
        A trained `cnn`.
    data
        Speed profiles.
    label
        The label to explain; by default the predicted one.

    Returns
    -------
    polars.DataFrame
        A row per frame: `clip` (its number), `id`, `label`, `explained`, `time` in seconds, the model's signal and
        `attention`, which peaks at 1 in each clip, or is 0 throughout if nothing speaks for the label.
    """
    from kinehub.zoo.classifiers.profile_networks import CNN  # which loads torch

    if not isinstance(model, CNN):
        raise ValueError(f"Grad-CAM needs a cnn, but got {model!r}. Train a cnn.")
    clips = Clips(data)

    def explain(batch: Batch) -> pl.DataFrame:
        explained, attention = model.attention(batch, label)
        time = counting(batch.lengths) / batch.per_frame(batch.fps)
        signal = signal_of(batch, model.signal).values[:, 0]
        labels = batch.per_frame(explained.astype(str))
        return pl.DataFrame({"explained": labels, "time": time, model.signal: signal, "attention": attention})

    names = pl.DataFrame(text_columns(id=clips.ids, label=clips.labels))
    frames = pl.concat(map_batches(explain, clips, "Explaining"))
    return names.with_row_index("clip")[np.repeat(np.arange(len(clips)), clips.lengths)].hstack(frames)
