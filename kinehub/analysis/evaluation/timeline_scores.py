"""Scores a classifier's timelines against the events of continuous recordings."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.base import clone

from kinehub.analysis.evaluation.protocols import AllSeenError, name_protocol
from kinehub.analysis.recordings.runs import Run, merged, reader_for
from kinehub.analysis.recordings.timelines import timeline
from kinehub.cards.text import counted
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import make_folds
from kinehub.core.parallel.workers import run_all
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.base.events import NONE, actions_of, overlaps
from kinehub.zoo.base.model import Model, self_contained

_COUNTS = ("frames", "right_frames", "events", "found", "hits")


@dataclass(frozen=True)
class TimelineResult:
    """How well timelines match events.

    A row of a timeline is a hit if it has an event's label, and shares with it at least `overlap` of their union.

    Parameters
    ----------
    by_recording
        `id`, `subject`, and the numbers of `frames`, `right_frames`, `events`, actions `found`, and `hits`.
    protocol
        How the recordings relate to those that were trained on.
    """

    by_recording: pl.DataFrame
    protocol: str

    @property
    def by_person(self) -> pl.DataFrame:
        """`frame_accuracy` and `segment_f1` for each subject."""
        return _with_figures(self.by_recording.group_by("subject").agg(pl.sum(*_COUNTS)).sort("subject"))

    @property
    def frame_accuracy(self) -> float:
        """The share of all frames with the right label, or rightly with none."""
        return _with_figures(self.by_recording.select(pl.sum(*_COUNTS)))["frame_accuracy"].item()

    @property
    def segment_f1(self) -> float:
        """Twice the hits, over the events and the actions found."""
        return _with_figures(self.by_recording.select(pl.sum(*_COUNTS)))["segment_f1"].item()

    def headline(self) -> str:
        """The figures in a sentence, with their protocol."""
        recordings = counted(len(self.by_recording), "recording")
        figures = f"Segment F1 {self.segment_f1:.2f} and frame accuracy {self.frame_accuracy:.1%}"
        return f"{figures} on {recordings} ({self.protocol})"


def evaluate_timelines(
    model: Model,
    data: Data,
    *,
    by: str = "subject",
    folds: int = 5,
    overlap: float = 0.5,
    split: str | None = None,
    random_state: int = 0,
) -> TimelineResult:
    """Score timelines by frame accuracy and segment F1.

    Events of one label that follow each other closely count as one, as they do in a timeline.

    Parameters
    ----------
    model
        A trained classifier, which is scored on the recordings that it did not learn from; or an untrained one, which
        is cross-validated.
    data
        Recordings with `events`; those with none are left out. For a trained model, also a dataset with its splits.
    by, folds, random_state
        As in `cross_validate`.
    overlap
        The least intersection over union for a hit.
    split
        The split to score a trained model on; by default `test`.

    Returns
    -------
    TimelineResult
        With `frame_accuracy`, `segment_f1`, `by_person` and `protocol`.
    """
    model = require_classifier(model)
    if not 0 < overlap <= 1:
        raise ValueError(f"Expected an overlap above 0 and up to 1, but got {overlap}.")
    if model.is_trained:
        clips, known, protocol = name_protocol(model, data, split)
        if known.seen.all():
            raise AllSeenError(len(clips))
        if known.seen.any():
            protocol += f"; left out {counted(int(known.seen.sum()), 'recording')} that it learned from"
        return TimelineResult(_compared(model, _annotated(clips[~known.seen]), overlap), protocol)

    clips, untrained = _annotated(Clips(data)).with_columns(label=None), self_contained(model)
    made = make_folds(clips, by, folds, random_state, np.zeros(len(clips)))

    def fold(rows: tuple[np.ndarray, np.ndarray]) -> pl.DataFrame:
        return _compared(clone(untrained).fit(clips[rows[0]]), clips[rows[1]], overlap)

    parent, protocol = untrained.parent(), made.protocol
    if parent is not None and name_protocol(parent, clips, None)[1].seen.any():
        protocol += "; starting from weights that saw these recordings"
    return TimelineResult(pl.concat(run_all(fold, made.splits, "Folds")), protocol)


def _annotated(clips: Clips) -> Clips:
    has_events = np.array([bool(events) for events in actions_of(clips)])
    if not has_events.any():
        raise ValueError("Expected recordings with events to compare timelines with, but they have none.")
    return clips[has_events]


def _compared(model: Classifier, clips: Clips, overlap: float) -> pl.DataFrame:
    rows = []
    for row, events in enumerate(actions_of(clips)):
        fps, frames = clips.fps[row], clips.lengths[row]
        table = timeline(model, clips[row : row + 1]).drop_nulls("repetitions").select("start", "end", "predicted")
        found = [Run(round(start * fps), round(end * fps), label, 0, 0) for start, end, label in table.iter_rows()]
        true = _runs(events, reader_for(model, fps).longest_pause)
        right = (_per_frame(found, frames) == _per_frame(true, frames)).sum()
        counts = frames, right, len(true), len(found), _hits(found, true, overlap)
        rows.append((clips.ids[row], clips.subjects[row], *counts))
    return pl.DataFrame(rows, {"id": pl.String, "subject": pl.String} | dict.fromkeys(_COUNTS, pl.Int64), orient="row")


def _runs(events: list[dict], longest_pause: float) -> list[Run]:
    runs: list[Run] = []
    for event in sorted(events, key=lambda event: event["start"]):
        if runs:
            runs.append(Run(runs[-1].end, event["start"], NONE, 0, 0))
        runs.append(Run(event["start"], event["end"], event["label"], 0, 0))
    return [run for run in merged([run for run in runs if run.end > run.start], longest_pause) if run.is_action]


def _per_frame(runs: list[Run], frames: int) -> np.ndarray:
    labels = np.full(frames, NONE, object)
    for run in runs:
        labels[run.start : run.end] = run.predicted
    return labels


def _hits(found: list[Run], true: list[Run], overlap: float) -> int:
    if not found or not true:
        return 0
    shared = overlaps(*(np.array([(run.start, run.end) for run in runs]) for runs in (found, true)))
    shared *= np.equal.outer([run.predicted for run in found], [run.predicted for run in true])
    return len(set(shared.argmax(axis=1)[shared.max(axis=1) >= overlap]))


def _with_figures(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.with_columns(
        frame_accuracy=pl.col("right_frames") / pl.col("frames"),
        segment_f1=2 * pl.col("hits") / (pl.col("events") + pl.col("found")),
    ).drop("frames", "right_frames")
