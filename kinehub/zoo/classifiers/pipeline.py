"""A scikit-learn pipeline as a model."""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline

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
    """A scikit-learn pipeline of kinehub transforms and a classifier.

    Parameters
    ----------
    pipeline
        The steps, of which `fit` trains a copy. `zoo.from_pipeline` sets it.
    """

    def __init__(self, pipeline: Any = None) -> None:
        self.pipeline = pipeline

    def _pipeline(self) -> Any:
        if self.pipeline is None:
            raise ValueError("This architecture wraps a scikit-learn pipeline. Make it with zoo.from_pipeline.")
        return clone(self.pipeline)


def from_pipeline(pipeline: Any, data: Data | None = None) -> PipelineClassifier:
    """Make a model, which saves and loads, of a scikit-learn pipeline.

    Parameters
    ----------
    pipeline
        kinehub's transforms, then a classifier. One that is fitted keeps what it has learned.
    data
        The labelled clips that it was fitted on. They are needed only if they are no longer in a variable of this
        process.

    Returns
    -------
    Classifier
        Trained if the pipeline was.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from kinehub.transforms import Legendre
    >>> from_pipeline(make_pipeline(Legendre(), RidgeClassifier())).architecture
    'pipeline'
    """
    model, steps = PipelineClassifier(clone(pipeline)), _flattened(pipeline)
    if is_regressor(pipeline):
        raise ValueError("Expected a pipeline that ends in a classifier, such as RidgeClassifier, but got a regressor.")
    if hasattr(steps[-1], "classes_"):  # it is fitted
        fitted_on = (data, None) if data is not None else getattr(steps[0], "_fitted_on", None)
        if fitted_on is None:
            raise ValueError("The pipeline does not know what it was trained on. Use from_pipeline(pipeline, data).")
        model._begin_classifying(*fitted_on)
        model.classes_ = steps[-1].classes_
        model._keep(pipeline)
    return model


def _flattened(pipeline: Any) -> list[Any]:
    if not isinstance(pipeline, Pipeline):
        return [] if pipeline in (None, "passthrough") else [pipeline]
    return [step for _, inner in pipeline.steps for step in _flattened(inner)]
