"""Trains a model and puts its figures into its card."""

import warnings
from collections.abc import Mapping

from kinehub.analysis.evaluation.validation import AllSeenError, evaluate
from kinehub.analysis.evaluation.video_models import evaluate_video_model, is_video_model
from kinehub.core.clips import Clips
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.model import Model


def fit_and_test(model: Model, train: Clips, tests: Mapping[str, Clips]) -> None:
    """Fit the model, and put a classifier's accuracy or a video model's errors on each test split into its card."""
    model.fit(train)
    for name, test in tests.items():
        try:
            if isinstance(model, Classifier) and None not in test.labels:
                model.add_evaluation(evaluate(model, {name: test}, split=name))
            elif is_video_model(model):
                model.evaluations_ += evaluate_video_model(model, {name: test}, name)
        except AllSeenError as error:
            warnings.warn(f"The split {name} has no figure. {error}", stacklevel=2)
