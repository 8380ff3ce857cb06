"""A scikit-learn pipeline as a model."""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.transforms.base import FeatureTransform, Transform
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.storage.frozen import freeze_classifier, freeze_transformer


class PipelineBased(Classifier):
    """A classifier that `_pipeline` describes: transforms of clips, then of features, then a head."""

    def _pipeline(self) -> Any:
        """A new, unfitted pipeline."""
        raise NotImplementedError

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        self._keep(self._pipeline().fit(clips, codes))

    def _keep(self, pipeline: Any) -> None:
        *steps, head = _flattened(pipeline)
        if not any(isinstance(step, FeatureTransform) for step in steps):
            raise ValueError("Expected a pipeline with a step from clips to features, such as Legendre. Add one.")
        self.steps_ = [deepcopy(step) if isinstance(step, Transform) else freeze_transformer(step) for step in steps]
        self.steps_ += freeze_classifier(head)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        result: Any = batch
        for step in self.steps_:
            result = step.apply(result)
        return result


class PipelineClassifier(PipelineBased):
    """A scikit-learn pipeline of kinehub transforms and a classifier."""

    def __init__(self, pipeline: Any = None) -> None:
        self.pipeline = pipeline

    def _pipeline(self) -> Any:
        if self.pipeline is None:
            raise ValueError("This architecture wraps a scikit-learn pipeline. Make it with zoo.from_pipeline.")
        return clone(self.pipeline)


def from_pipeline(pipeline: Any, data: Data | None = None) -> PipelineClassifier:
    """A model, which saves and loads, from a pipeline. One that is fitted keeps what it has learned.

    `data` is the labelled training data, needed only if the pipeline was fitted in another process.
    """
    model, steps = PipelineClassifier(clone(pipeline)), _flattened(pipeline)
    if hasattr(steps[-1], "classes_"):
        fitted_on = (data, None) if data is not None else getattr(steps[0], "_fitted_on", None)
        if fitted_on is None:
            raise ValueError("The pipeline does not know what it was trained on. Use from_pipeline(pipeline, data).")
        model._begin_classifying(*fitted_on)
        model.classes_ = steps[-1].classes_
        model._keep(pipeline)
    return model


def _flattened(pipeline: Any) -> list[Any]:
    if not hasattr(pipeline, "steps"):
        return [] if pipeline in (None, "passthrough") else [pipeline]
    return [step for _, inner in pipeline.steps for step in _flattened(inner)]
