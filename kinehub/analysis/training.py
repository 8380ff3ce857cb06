"""Trains a model on one split and records how it does on the others, and measures models from video to markers."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from kinehub.analysis.agreements import marker_errors
from kinehub.analysis.validation import evaluate, split_protocol
from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation
from kinehub.core.clips import Clips
from kinehub.core.folds import make_folds
from kinehub.core.videos import share_seen
from kinehub.core.workers import run_all
from kinehub.zoo.classifier import Classifier

if TYPE_CHECKING:
    from kinehub.zoo.regressor import Regressor


def fit_and_test(model: Any, train: Clips, tests: Mapping[str, Clips]) -> None:
    """Fit the model, and put a classifier's accuracy or a regressor's errors on each test split into its card."""
    model.fit(train)
    for name, test in tests.items():
        if isinstance(model, Classifier) and None not in test.labels:
            result = evaluate(model, test, protocol=f"{name} split, {split_protocol(train, test)}")
            model.add_evaluation(result)
        elif is_regressor(model):
            protocol = f"{name} split, {split_protocol(train, test)}{_leak(share_seen(train, test))}"
            model.evaluations_ += evaluate_regressor(model, test, protocol)


def is_regressor(model: Any) -> bool:
    """Asked by its method, since importing the class would load the video decoder for every model."""
    return hasattr(model, "predict_videos")


def evaluate_regressor(model: "Regressor", test: Clips, protocol: str) -> list[Evaluation]:
    """The errors of a trained model's markers, and the share of frames that it flags."""
    return _figures(_predicted(model, test), test, protocol)


def cross_validate_regressor(
    model: "Regressor", clips: Clips, by: str = "subject", folds: int = 5, random_state: int = 0, n_jobs: int = 1
) -> list[Evaluation]:
    """The same figures, with each clip predicted by a copy of the model that was trained on the other folds."""
    made = make_folds(clips, by, folds, random_state, labels=np.zeros(len(clips)))
    predicted = list(run_all(partial(_fit_fold, model, clips), made.splits, "Folds", n_jobs))
    tested = clips[np.concatenate([test for _, test in made.splits])]
    seen = [share_seen(clips[train], clips[test]) for train, test in made.splits]
    leak = np.average(seen, weights=[part.lengths.sum() for part in predicted])
    return _figures(Clips(predicted), tested, made.protocol + _leak(leak))


def _fit_fold(model: "Regressor", clips: Clips, split: tuple[np.ndarray, np.ndarray]) -> Clips:
    return _predicted(clone(model).fit(clips[split[0]]), clips[split[1]])


def _predicted(model: "Regressor", test: Clips) -> Clips:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some frames are unlike")  # their share is among the figures
        return model.predict(test)


def _leak(share: float) -> str:
    return f", {share:.1%} of the test frames also in training" if share else ""


def _figures(predicted: Clips, test: Clips, protocol: str) -> list[Evaluation]:
    flagged = sum(event.end - event.start for clip in predicted for event in clip.events) / predicted.lengths.sum()
    figures = marker_errors(predicted, test) | {"share of frames flagged as unfamiliar": float(flagged)}
    dataset = ", ".join(Contents.of({"": test}).sources)
    return [Evaluation(dataset, protocol, metric, value, len(test)) for metric, value in figures.items()]
