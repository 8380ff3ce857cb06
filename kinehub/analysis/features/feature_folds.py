"""Cross-validation of heads on features that are computed once per fold and then shared."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import LabelledFolds, Split, Tested, fit_fold
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.workers import run_all


@dataclass(frozen=True)
class Score:
    result: Result
    training_accuracy: float
    kept: list[Any]  # for each fold, what was asked of its fitted head

    def figures(self) -> dict[str, Any]:
        """The held-out accuracy, its standard deviation over folds, and the accuracy on the training clips."""
        spread = self.result.by_fold["accuracy"].std()
        return {"accuracy": self.result.accuracy, "sd": spread, "training_accuracy": self.training_accuracy}


class FeatureFolds(LabelledFolds):
    def __init__(self, data: Data, by: str, folds: int, random_state: int = 0, n_jobs: int | None = None) -> None:
        super().__init__(data, by, folds, random_state)
        self.n_jobs = n_jobs

    def features(self, transform: Any) -> tuple[list[np.ndarray], float]:
        """For each fold, the features of all clips under a copy fitted on its training clips; and a fit's seconds."""
        trainings = [train for train, _ in self.splits]
        # One process: a worker that loads torch grows so much that joblib takes it for a leak and restarts it.
        outcomes = run_all(partial(_encode, transform, self.clips), trainings, "Features", n_jobs=1)
        matrices, seconds = zip(*outcomes, strict=True)
        return list(matrices), float(np.median(seconds))

    def score(
        self, head: Any, matrices: Sequence[np.ndarray], name: str, keep: Callable[[Any], Any] | None = None
    ) -> Score:
        """A fresh copy of the head for each fold, on that fold's matrix."""
        fit, folds = partial(_fit_head, head, self.labels, self.classes, keep), zip(matrices, self.splits, strict=True)
        outcomes, trained, kept = zip(*run_all(fit, list(folds), name, self.n_jobs), strict=True)
        return Score(self.pooled(name, outcomes), float(np.mean(trained)), list(kept))


def _encode(transform: Any, clips: Clips, train: np.ndarray) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return clone(transform).fit(clips[train], None).transform(clips), time.perf_counter() - start


def _fit_head(
    head: Any, labels: np.ndarray, classes: np.ndarray, keep: Any, fold: tuple[np.ndarray, Split]
) -> tuple[Tested, float, Any]:
    matrix, (train, test) = fold
    head, outcome = fit_fold(head, matrix, labels, classes, (train, test))
    return outcome, head.score(matrix[train], labels[train]), keep and keep(head)
