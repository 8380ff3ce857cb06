"""Trains a model on one split and records how it does on the others."""

from collections.abc import Mapping
from typing import Any

from kinehub.analysis.validation import evaluate, split_protocol
from kinehub.cards.model import Evaluation
from kinehub.core.clips import Clips
from kinehub.zoo.classifier import Classifier


def fit_and_test(model: Any, train: Clips, tests: Mapping[str, Clips]) -> None:
    """Fit the model, and put a classifier's accuracy on each labelled test split into its card."""
    model.fit(train)
    for name, test in tests.items():
        if isinstance(model, Classifier) and None not in test.labels:
            result = evaluate(model, test, protocol=f"{name} split, {split_protocol(train, test)}")
            model.evaluations_.append(
                Evaluation(result.dataset, result.protocol, "accuracy", result.accuracy, len(test))
            )
