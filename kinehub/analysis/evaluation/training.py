"""Trains a model and puts its figures into its card."""

import warnings
from collections.abc import Mapping

from kinehub.analysis.evaluation.protocols import AllSeenError
from kinehub.analysis.evaluation.validation import evaluate
from kinehub.analysis.evaluation.video_models import evaluate_video_model, is_video_model
from kinehub.core.clips import Clips
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.regressor import Regressor, require_predictor
from kinehub.zoo.base.targets import has_values


def fit_and_test(model: Model, train: Clips, tests: Mapping[str, Clips], target: str | None = None) -> None:
    """Fit the model, and put its accuracy or its errors on each test split into its card."""
    if target:
        require_predictor(model).fit(train, target=target)
    else:
        model.fit(train)
    for name, test in tests.items():
        try:
            if isinstance(model, Classifier | Regressor) and _has_answers(model, test):
                model.add_evaluation(evaluate(model, {name: test}, split=name))
            elif is_video_model(model):
                model.evaluations_ += evaluate_video_model(model, {name: test}, name)
        except AllSeenError as error:
            warnings.warn(f"The split {name} has no figure. {error}", stacklevel=2)


def _has_answers(model: Classifier | Regressor, test: Clips) -> bool:
    return has_values(test, model.target_) if model.target_ else None not in test.labels
