"""Trains a model and puts its figures into its card."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import AllSeenError, cross_validate_few, evaluate
from kinehub.analysis.evaluation.video_models import evaluate_video_model, is_video_model
from kinehub.core.clips import Clips
from kinehub.loaders.load import load_dataset
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.model import Model
from kinehub.zoo.catalogue import check_model_name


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


def train_and_save(architecture: str, dataset: str, name: str) -> tuple[str, Result | None]:
    """Train on all of `name@revision`, and cross-validate. The model and the result go into the store.

    Returns a sentence on the outcome, and the result unless the data is too small for one.
    """
    check_model_name(name)
    clips = load_dataset(dataset, split="train")
    model = zoo.create(architecture).fit(clips)
    model.dataset_ = dataset
    try:
        result = replace(cross_validate_few(model, clips), model=name)
    except ValueError as error:
        cause = f". {error}".removeprefix(". Accuracy cannot be measured")
        return f"Saved {name}@{zoo.save(model, name)}, but its accuracy cannot be measured{cause}", None
    model.add_evaluation(result)
    revision = zoo.save(model, name)
    result.save(f"{name[:80]}.{revision}")
    return f"Saved {name}@{revision}. Accuracy {result.accuracy:.1%} ({result.protocol}).", result
