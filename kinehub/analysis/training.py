"""Trains a model on one split and records how it does on the others."""

import warnings
from collections.abc import Mapping
from typing import Any

from kinehub.analysis.agreements import marker_errors
from kinehub.analysis.validation import evaluate, split_protocol
from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation
from kinehub.core.clips import Clips
from kinehub.zoo.classifier import Classifier


def fit_and_test(model: Any, train: Clips, tests: Mapping[str, Clips]) -> None:
    """Fit the model, and put a classifier's accuracy or a regressor's errors on each test split into its card."""
    model.fit(train)
    for name, test in tests.items():
        if isinstance(model, Classifier) and None not in test.labels:
            result = evaluate(model, test, protocol=f"{name} split, {split_protocol(train, test)}")
            model.add_evaluation(result)
        elif hasattr(model, "predict_videos"):
            model.evaluations_ += _marker_errors(model, test, f"{name} split, {split_protocol(train, test)}")


def _marker_errors(model: Any, test: Clips, protocol: str) -> list[Evaluation]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some frames are unlike")  # their share is among the figures
        predicted = model.predict(test)
    flagged = sum(event.end - event.start for clip in predicted for event in clip.events) / predicted.lengths.sum()
    figures = marker_errors(predicted, test) | {"share of frames flagged as unfamiliar": float(flagged)}
    dataset = ", ".join(Contents.of({"": test}).sources)
    return [Evaluation(dataset, protocol, metric, value, len(test)) for metric, value in figures.items()]
