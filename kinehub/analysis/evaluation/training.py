"""Trains a model and puts its figures into its card."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import cross_validate_few, evaluate, split_protocol
from kinehub.analysis.evaluation.video_models import evaluate_regressor, is_regressor, leak_note
from kinehub.core.clips import Clips
from kinehub.core.videos import share_seen
from kinehub.loaders.load import load_dataset
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.catalogue import check_model_name


def fit_and_test(model: Any, train: Clips, tests: Mapping[str, Clips]) -> None:
    """Fit the model, and put a classifier's accuracy or a regressor's errors on each test split into its card."""
    model.fit(train)
    for name, test in tests.items():
        if isinstance(model, Classifier) and None not in test.labels:
            result = evaluate(model, test, protocol=f"{name} split, {split_protocol(train, test)}")
            model.add_evaluation(result)
        elif is_regressor(model):
            protocol = f"{name} split, {split_protocol(train, test)}{leak_note(share_seen(train, test))}"
            model.evaluations_ += evaluate_regressor(model, test, protocol)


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
        return f"Saved {name}@{zoo.save(model, name)}, but its accuracy cannot be measured. {error}", None
    model.add_evaluation(result)
    result.save(f"{name[:80]}.{(revision := zoo.save(model, name))}")
    return f"Saved {name}@{revision}. Accuracy {result.accuracy:.1%} ({result.protocol}).", result
