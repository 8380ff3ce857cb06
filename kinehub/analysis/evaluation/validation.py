"""Scores a classifier on people that it has not seen."""

import re
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from kinehub.analysis.evaluation.result import Result
from kinehub.cards.contents import Contents
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.folds import groups_of, make_folds, people_of, twins
from kinehub.core.parallel.workers import run_all
from kinehub.zoo.base.model import labels_of, self_contained

Split = tuple[np.ndarray, np.ndarray]  # training rows and test rows
SYNTHETIC_NOTE = "; synthetic clips"


class Tested(NamedTuple):
    """The outcome of one fold."""

    probabilities: np.ndarray  # its test clips × all classes
    fit_seconds: float
    predict_seconds: float


class LabelledFolds:
    """Clips with their labels as text, and folds that each leave two or more labels to train on."""

    def __init__(self, data: Data, by: str, folds: int, random_state: int = 0, y: Any = None) -> None:
        self.clips = Clips(data)
        self.labels = _label_texts(self.clips, y)
        self.classes = np.unique(self.labels)
        if len(self.classes) < 2:
            raise ValueError(f"Expected two or more labels, but every clip is {self.classes[0]!r}.")
        made = make_folds(self.clips, by, folds, random_state, self.labels)
        self.splits, self.protocol = made.splits, made.protocol
        if any(len(set(self.labels[train])) < 2 for train, _ in self.splits):
            raise ValueError(f"A split by {by} leaves one label to train on. Each label needs more than one {by}.")

    def pooled(self, name: str, outcomes: Sequence[Tested], note: str = "") -> Result:
        """One result of the outcomes of all folds. The `note` joins its protocol."""
        probabilities, fitting, predicting = zip(*outcomes, strict=True)
        tests = [test for _, test in self.splits]
        order = np.concatenate(tests).argsort()
        fold_of = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
        return _result(
            name, self.protocol + note, self.clips, self.labels, self.classes, fold_of[order],
            np.concatenate(probabilities)[order], float(np.mean(fitting)), sum(predicting),
        )  # fmt: skip


def cross_validate(
    model: Any, data: Data, by: str = "subject", folds: int = 5, *, y: Any = None, random_state: int = 0,
    n_jobs: int | None = None,
) -> Result:  # fmt: skip
    """Train a fresh copy of the model, or of a pipeline, for each fold, and predict the clips that it left out.

    `by` is `subject`, `recording` or `clip`. Data from one person is split by recording.
    """
    name, folded = _classifier_name(model), LabelledFolds(data, by, folds, random_state, y)
    model = self_contained(model)
    fit = partial(fit_fold, model, folded.clips, folded.labels, folded.classes)
    outcomes = run_all(lambda split: fit(split)[1], folded.splits, "Folds", n_jobs)
    note = "; starting from weights that saw this dataset" if seen_by_parent(model, folded.clips) else ""
    return folded.pooled(name, list(outcomes), note)


def cross_validate_few(model: Any, data: Data, *, random_state: int = 0) -> Result:
    """`cross_validate` in five folds, or in one for each person or recording where there are fewer."""
    groups, kind = groups_of(clips := Clips(data))
    largest_class = len(clips) if kind == "subject" else max(Counter(clips.labels).values())  # others are stratified
    if (folds := min(5, len(set(groups)), largest_class)) < 2:
        raise ValueError("Cross-validation needs two or more clips of a label. Record more.")
    return cross_validate(model, clips, kind, folds, random_state=random_state)


def evaluate(model: Any, data: Data, *, y: Any = None, protocol: str | None = None) -> Result:
    """Predict the clips with a trained model. `protocol` says how they relate to its training data."""
    name = _classifier_name(model)
    if not hasattr(model, "classes_"):
        raise NotFittedError("Expected a trained classifier. Fit it first, or use cross_validate, which does.")
    clips = Clips(data)
    labels = _label_texts(clips, y)
    known = set(map(str, model.classes_))
    if strangers := sorted(set(labels) - known):
        warnings.warn(f"The model does not know these labels, which count as wrong: {listed(strangers)}.", stacklevel=2)
    classes = np.unique([*labels, *known]).astype(object)
    protocol = "as trained, on the given clips" if protocol is None else protocol
    probabilities, seconds = _predict(model, clips, classes)
    return _result(name, protocol, clips, labels, classes, np.zeros(len(clips), int), probabilities, None, seconds)


def split_protocol(train: Data, test: Data) -> str:
    """What a given split keeps apart, as found in its clips."""
    splits = Clips(train), Clips(test)
    known, new = map(people_of, splits)
    people = "people not stated" if not (known and new) else "same people" if known & new else "held-out people"
    copies = twins(Clips(splits))
    leaked = np.isin(copies[len(splits[0]) :], copies[: len(splits[0])]).sum()
    return people + (f", {leaked} test clips also in training" if leaked else "")


def seen_by_parent(model: Any, clips: Clips) -> list[str]:
    """The datasets, in any config or revision, that both the clips and the training of the model's `init` draw on."""
    if not (parent := hasattr(model, "parent") and getattr(model.parent(), "training_", None)):
        return []
    known, used = ({re.split("[.@]", name)[0] for name in own.sources} for own in (parent, Contents.of({"": clips})))
    return sorted(known & used)


def fit_fold(model: Any, inputs: Any, labels: np.ndarray, classes: np.ndarray, split: Split) -> tuple[Any, Tested]:
    """A fresh copy of the model, fitted on a fold's training rows of clips or features, and its outcome on the rest."""
    (train, test), model, start = split, clone(model), time.perf_counter()
    model.fit(inputs[train], labels[train])
    fitting = time.perf_counter() - start
    probabilities, predicting = _predict(model, inputs[test], classes)
    return model, Tested(probabilities, fitting, predicting)


def _label_texts(clips: Clips, y: Any) -> np.ndarray:
    return labels_of(clips, y).astype(str).astype(object)


def _classifier_name(model: Any) -> str:
    if not hasattr(model, "predict"):
        raise ValueError(f"Expected a classifier such as zoo.create('quick'), but got a {type(model).__name__}.")
    return getattr(model, "architecture", "pipeline")


def _predict(model: Any, clips: Clips, classes: np.ndarray) -> tuple[np.ndarray, float]:
    """Clips × `classes`, and the seconds taken. A model without probabilities gives 1 to its choice."""
    start, probabilities = time.perf_counter(), np.zeros((len(clips), len(classes)), np.float32)
    if hasattr(model, "predict_proba"):
        probabilities[:, np.searchsorted(classes, model.classes_.astype(str))] = model.predict_proba(clips)
    else:
        probabilities[np.arange(len(clips)), np.searchsorted(classes, model.predict(clips).astype(str))] = 1
    return probabilities, time.perf_counter() - start


def _result(
    name: str, protocol: str, clips: Clips, labels: np.ndarray, classes: np.ndarray, folds: np.ndarray,
    probabilities: np.ndarray, fit_seconds: float | None, predict_seconds: float,
) -> Result:  # fmt: skip
    contents = Contents.of({"": clips})
    if contents.synthetic and SYNTHETIC_NOTE not in f"; {protocol}":  # their sources name real clips
        protocol += SYNTHETIC_NOTE
    return Result(
        name, ", ".join(contents.sources), protocol, list(classes), clips.ids, clips.subjects, labels, folds,
        probabilities, fit_seconds, predict_seconds,
    )  # fmt: skip
