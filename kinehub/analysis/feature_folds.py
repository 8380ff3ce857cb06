"""Cross-validation of heads on features that are computed once per fold and then shared."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from kinehub.analysis.result import Result
from kinehub.analysis.validation import fit_fold
from kinehub.cards.contents import Contents
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import make_folds
from kinehub.core.workers import run_all
from kinehub.zoo.model import labels_of


@dataclass(frozen=True)
class Score:
    result: Result
    training_accuracy: float
    kept: list[Any]  # for each fold, what was asked of its fitted head

    def figures(self) -> dict[str, Any]:
        """The held-out accuracy, its standard deviation over folds, and the accuracy on the training clips."""
        spread = self.result.by_fold["accuracy"].std()
        return {"accuracy": self.result.accuracy, "sd": spread, "training_accuracy": self.training_accuracy}


class FeatureFolds:
    """The folds of a dataset, as `cross_validate` makes them."""

    def __init__(self, data: Data, by: str, folds: int, random_state: int = 0, n_jobs: int | None = None) -> None:
        self.clips, self.n_jobs = Clips(data), n_jobs
        self.labels = labels_of(self.clips).astype(str).astype(object)
        self.classes = np.unique(self.labels)
        if len(self.classes) < 2:
            raise ValueError(f"Expected two or more labels, but every clip is {self.classes[0]!r}.")
        made = make_folds(self.clips, by, folds, random_state, self.labels)
        self.splits, self.protocol = made.splits, made.protocol
        if any(len(set(self.labels[train])) < 2 for train, _ in self.splits):
            raise ValueError(f"A split by {by} leaves one label to train on. Each label needs more than one {by}.")
        self.dataset = ", ".join(Contents.of({"": self.clips}).sources)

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
        parts, fitting, predicting, trained, kept = zip(*run_all(fit, list(folds), name, self.n_jobs), strict=True)
        tests = [test for _, test in self.splits]
        order = np.concatenate(tests).argsort()
        fold_of = np.repeat(np.arange(len(tests)), [len(test) for test in tests])[order]
        result = Result(
            name, self.dataset, self.protocol, list(self.classes), self.clips.ids, self.clips.subjects, self.labels,
            fold_of, np.concatenate(parts)[order], float(np.mean(fitting)), sum(predicting),
        )  # fmt: skip
        return Score(result, float(np.mean(trained)), list(kept))


def _encode(transform: Any, clips: Clips, train: np.ndarray) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return clone(transform).fit(clips[train], None).transform(clips), time.perf_counter() - start


def _fit_head(head: Any, labels: np.ndarray, classes: np.ndarray, keep: Any, fold: tuple[Any, Any]) -> tuple[Any, ...]:
    matrix, (train, _) = fold
    start = time.perf_counter()
    head = clone(head).fit(matrix[train], labels[train])
    fitting = time.perf_counter() - start
    probabilities, _, predicting = fit_fold(FrozenEstimator(head), matrix, labels, classes, fold[1])
    return probabilities, fitting, predicting, head.score(matrix[train], labels[train]), keep and keep(head)
