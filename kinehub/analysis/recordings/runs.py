"""From a model's verdicts on sliding windows to runs of one label. Timelines and streams both read this way."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kinehub.analysis.recordings.labelling import STILL, UNSEEN, verdict_columns
from kinehub.analysis.recordings.spans import best_spans
from kinehub.analysis.recordings.windows import Judged, Watched
from kinehub.transforms.detectors.track import between
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.events import NONE, Durations
from kinehub.zoo.base.model import UNFAMILIAR

PAUSES = (STILL, UNFAMILIAR, NONE)  # which may lie between two repetitions
_COST_OF_A_ROW = 0.08  # in sure training clips: one whole movement beats its two halves
_LEAST_SURE = 0.55  # of an event
_WIDENING = 1.25  # from one width of window to the next
_COLUMNS = {
    "start": pl.Float64,
    "end": pl.Float64,
    "predicted": pl.String,
    "confidence": pl.Float64,
    "novelty": pl.Float64,
    "repetitions": pl.Int64,
}


@dataclass(frozen=True)
class Run:
    start: int
    end: int
    predicted: str
    confidence: float
    novelty: float
    repetitions: int | None = None

    @property
    def is_action(self) -> bool:
        return self.predicted not in (*PAUSES, UNSEEN)

    def until(self, later: "Run") -> "Run":
        """One run of both and of whatever lies between them."""
        share = (later.end - later.start) / (later.end - later.start + self.end - self.start)
        confidence = self.confidence + share * (later.confidence - self.confidence)
        novelty = self.novelty + share * (later.novelty - self.novelty)
        return replace(self, end=later.end, confidence=confidence, novelty=novelty)


def runs_of(model: Classifier, judged: Judged) -> list[Run]:
    """A run for each span."""
    columns = verdict_columns(model, judged.probabilities, judged.novelty, judged.states)
    return list(map(Run, *judged.spans.T.tolist(), *(column.tolist() for column in columns.values())))


def merged(runs: list[Run], longest_pause: float) -> list[Run]:
    """Join neighbours of one label, and an action that resumes within so many frames."""
    result: list[Run] = []
    for run in runs:
        last = len(result) - 1
        while run.is_action and last >= 0 and _is_pause(result[last], run.start - longest_pause):
            last -= 1
        if last >= 0 and result[last].predicted == run.predicted:
            result[last:] = [result[last].until(run)]
        else:
            result.append(run)
    return result


def _is_pause(run: Run, earliest: float) -> bool:
    return run.predicted in PAUSES and run.start >= earliest


def table_of(runs: list[Run], fps: float) -> pl.DataFrame:
    rows = [
        (run.start / fps, run.end / fps, run.predicted, run.confidence, run.novelty, run.repetitions) for run in runs
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row").fill_nan(None)


class Reader:
    """Which windows a model is shown, and how their verdicts combine. Windows begin and end at steps."""

    step: int  # frames
    widths: list[int]  # steps
    longest_pause: float = 0  # frames
    blur = 0  # frames by which a run may fall short of its action at each end

    def __init__(self, model: Classifier) -> None:
        self.model = model

    @property
    def longest_window(self) -> int:
        return self.step * max(self.widths)

    def edges(self, start: int, end: int) -> np.ndarray:
        """The frames at which steps meet. The last step takes up the remainder."""
        return np.append(np.arange(start, max(end - self.step // 2, start + 1), self.step), end)

    def windows(self, edges: np.ndarray) -> np.ndarray:
        return np.vstack([np.column_stack([edges[:-width], edges[width:]]) for width in self.widths])

    def runs(self, watched: Watched, judged: Judged, edges: np.ndarray) -> list[Run]:
        """Unmerged runs that cover the steps between the edges, from the windows that overlap them."""
        raise NotImplementedError

    def count(self, watched: Watched, run: Run) -> Run:
        """The run with its number of repetitions, if it is an action."""
        if not run.is_action:
            return run
        return replace(run, repetitions=max(1, len(watched.repetitions(run.start - self.blur, run.end + self.blur))))


class Votes(Reader):
    """Windows as long as a training clip, each of which votes on the steps that it covers."""

    def __init__(self, model: Classifier, fps: float) -> None:
        super().__init__(model)
        self.widths = [6]
        self.step = max(1, round(model.usual_seconds * fps / self.widths[0]))
        self.blur = round(model.usual_seconds * fps / 4)

    def runs(self, watched: Watched, judged: Judged, edges: np.ndarray) -> list[Run]:
        steps = between(edges)
        first = np.searchsorted(judged.spans[:, 1], steps[:, 0], side="right")
        last = np.searchsorted(judged.spans[:, 0], steps[:, 1])

        def covering(per_window: np.ndarray) -> np.ndarray:
            """For each step, the sum over the windows that cover it."""
            totals = np.insert(np.nan_to_num(per_window).cumsum(axis=0), 0, 0, axis=0)
            return totals[last] - totals[first]

        votes = covering(judged.states == "")
        with np.errstate(invalid="ignore"):
            probabilities, novelty = covering(judged.probabilities) / votes[:, None], covering(judged.novelty) / votes
        conditions = [~watched.shows_anyone(steps), covering(judged.states == STILL) > 0, votes == 0]
        states = np.select(conditions, [UNSEEN, STILL, UNSEEN], "")
        return runs_of(self.model, Judged(steps, probabilities, novelty, states))


class Search(Reader):
    """Windows of several lengths, of which the surest that do not overlap are taken."""

    rest = UNFAMILIAR  # what the steps between them are called

    def __init__(self, model: Classifier, fps: float) -> None:
        super().__init__(model)
        self.usual = self.longest_pause = model.usual_seconds * fps
        self.step, self.widths = max(1, round(self.usual / 10)), [3, 5, 7, 10, 14]

    def gains(self, judged: Judged) -> np.ndarray:
        sureness = np.where(judged.novelty <= 1, judged.probabilities.max(axis=1) * (1 - judged.novelty / 2), 0)
        return sureness * np.diff(judged.spans)[:, 0] / self.usual - _COST_OF_A_ROW

    def runs(self, watched: Watched, judged: Judged, edges: np.ndarray) -> list[Run]:
        judged = judged[judged.spans[:, 0] >= edges[0]]
        best = judged[best_spans(judged.spans, self.gains(judged))]
        steps = between(edges)
        steps = steps[np.searchsorted(best.spans.ravel(), steps[:, 0], side="right") % 2 == 0]
        states = [state or self.rest for state in watched.states(steps).tolist()]
        gaps = [Run(a, b, state, np.nan, np.nan) for (a, b), state in zip(steps.tolist(), states, strict=True)]
        return sorted(runs_of(self.model, best) + gaps, key=lambda run: run.start)


class EventSearch(Search):
    """For a model that learned from events, and so knows a window that misses one.

    Its constants were chosen on the odd-numbered subjects of UTKinect-Action3D and PRECOG.
    """

    rest = NONE

    def __init__(self, model: Classifier, fps: float, durations: Durations) -> None:
        self.model, self.fps, self.durations = model, fps, durations
        shortest, self.usual, longest = np.array(durations.quantiles) * fps
        self.step, self.longest_pause = max(1, round(max(shortest / 4, self.usual / 10))), self.usual / 2
        widths = np.geomspace(shortest, longest, 1 + int(np.log(longest / shortest) / np.log(_WIDENING)))
        self.widths = np.unique(np.maximum(np.round(widths / self.step), 2).astype(int)).tolist()

    def gains(self, judged: Judged) -> np.ndarray:
        labels, frames = self.model.classes_[judged.probabilities.argmax(axis=1)], np.diff(judged.spans)[:, 0]
        sureness = judged.probabilities.max(axis=1) * self.durations.plausibility(labels, frames / self.fps)
        sureness = np.where((labels != NONE) & (judged.novelty <= 1), sureness, 0)
        return (sureness - _LEAST_SURE) * (frames / self.usual) ** (1 / 3)


def reader_for(model: Classifier, fps: float) -> Reader:
    if model.durations_:
        return EventSearch(model, fps, model.durations_)
    return Search(model, fps) if model.any_skeleton else Votes(model, fps)
