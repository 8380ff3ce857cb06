"""Scores a classifier on people that it has not seen."""

import re
import time
import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from kinehub.analysis.result import Result
from kinehub.cards.contents import SYNTHETIC, Contents
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.folds import make_folds, people_of, twins
from kinehub.core.workers import run_all
from kinehub.zoo.model import labels_of


def cross_validate(
    model: Any, data: Data, by: str = "subject", folds: int = 5, *, y: Any = None, random_state: int = 0,
    n_jobs: int | None = None,
) -> Result:  # fmt: skip
    """Train a fresh copy of the model, or of a pipeline, for each fold, and predict the clips that it left out.

    `by` is `subject`, `recording` or `clip`. Data from one person is split by recording.
    """
    _require_predictor(model)
    clips = Clips(data)
    labels = labels_of(clips, y).astype(str).astype(object)
    made, classes = make_folds(clips, by, folds, random_state, labels), np.unique(labels)
    outcomes = run_all(partial(fit_fold, clone(model), clips, labels, classes), made.splits, "Folds", n_jobs)
    probabilities, fold_of = np.zeros((len(clips), len(classes)), np.float32), np.zeros(len(clips), int)
    seconds = np.zeros(2)
    for fold, (outcome, (_, test)) in enumerate(zip(outcomes, made.splits, strict=True)):
        probabilities[test], fold_of[test] = outcome[0], fold
        seconds += outcome[1:]
    protocol = made.protocol + "; starting from weights that saw this dataset" * bool(seen_by_parent(model, clips))
    return _result(model, clips, labels, classes, probabilities, fold_of, protocol, *seconds / [fold + 1, 1])


def evaluate(model: Any, data: Data, *, y: Any = None, protocol: str | None = None) -> Result:
    """Predict the clips with a trained model. `protocol` says how they relate to its training data."""
    _require_predictor(model)
    if not hasattr(model, "classes_"):
        raise NotFittedError("Expected a trained classifier. Fit it first, or use cross_validate, which does.")
    clips = Clips(data)
    labels = labels_of(clips, y).astype(str).astype(object)
    known = set(map(str, model.classes_))
    if strangers := sorted(set(labels) - known):
        warnings.warn(f"The model does not know these labels, which count as wrong: {listed(strangers)}.", stacklevel=2)
    classes = np.unique([*labels, *known]).astype(object)
    if protocol is None:  # synthetic clips name real ones as their sources
        protocol = f"as trained, on the given {'synthetic ' * Contents.of({'': clips}).synthetic}clips"
    probabilities, seconds = _predict(model, clips, classes)
    return _result(model, clips, labels, classes, probabilities, np.zeros(len(clips), int), protocol, None, seconds)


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


def fit_fold(
    model: Any, clips: Clips, labels: np.ndarray, classes: np.ndarray, split: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, float, float]:
    (train, test), model, start = split, clone(model), time.perf_counter()
    model.fit(clips[train], labels[train])
    fitting = time.perf_counter() - start
    probabilities, predicting = _predict(model, clips[test], classes)
    return probabilities, fitting, predicting


def _require_predictor(model: Any) -> None:
    if not hasattr(model, "predict"):
        raise ValueError(f"Expected a classifier such as zoo.create('quick'), but got a {type(model).__name__}.")


def _predict(model: Any, clips: Clips, classes: np.ndarray) -> tuple[np.ndarray, float]:
    """Clips × `classes`, and the seconds taken. A model without probabilities gives 1 to its choice."""
    start, probabilities = time.perf_counter(), np.zeros((len(clips), len(classes)), np.float32)
    if hasattr(model, "predict_proba"):
        probabilities[:, np.searchsorted(classes, model.classes_.astype(str))] = model.predict_proba(clips)
    else:
        probabilities[np.arange(len(clips)), np.searchsorted(classes, model.predict(clips).astype(str))] = 1
    return probabilities, time.perf_counter() - start


def _result(
    model: Any, clips: Clips, labels: np.ndarray, classes: np.ndarray, probabilities: np.ndarray, folds: np.ndarray,
    protocol: str, fit_seconds: float | None, predict_seconds: float,
) -> Result:  # fmt: skip
    contents = Contents.of({"": clips})
    name, dataset = getattr(model, "architecture", "pipeline"), ", ".join(contents.sources)
    protocol += "; synthetic clips" * (contents.synthetic and SYNTHETIC not in protocol)
    return Result(
        name, dataset, protocol, list(classes), clips.ids, clips.subjects, labels, folds, probabilities,
        fit_seconds, predict_seconds,
    )  # fmt: skip
