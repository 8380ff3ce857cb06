"""A scikit-learn pipeline as a model."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.regressors.pipeline import PipelineRegressor
from kinehub.zoo.storage.frozen import freeze_classifier
from kinehub.zoo.storage.pipelines import flattened, frozen_steps, run_steps, untrained


class PipelineBased(Classifier):
    """A classifier that `_pipeline` describes: transforms of clips, then of features, then a head."""

    def _pipeline(self) -> Any:
        """A new, unfitted pipeline."""
        raise NotImplementedError

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        self._keep(self._pipeline().fit(clips, codes))

    def _keep(self, pipeline: Any) -> None:
        self.steps_ = frozen_steps(pipeline, freeze_classifier)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return run_steps(self.steps_, batch)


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
        return untrained(self.pipeline)


def from_pipeline(pipeline: Any, data: Data | None = None, *, target: str | None = None) -> Any:
    """Make a model, which saves and loads, of a scikit-learn pipeline.

    Parameters
    ----------
    pipeline
        kinehub's transforms, then a classifier or a regression. One that is fitted keeps what it has learned.
    data
        The labelled clips that it was fitted on. They are needed only if they are no longer in a variable of this
        process.
    target
        The column that a regression learns, or has learned.

    Returns
    -------
    Classifier or Regressor
        Trained if the pipeline was.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from kinehub.transforms import Legendre
    >>> from_pipeline(make_pipeline(Legendre(), RidgeClassifier())).architecture
    'pipeline'
    """
    steps = flattened(pipeline)
    is_fitted = hasattr(steps[-1], "n_features_in_" if is_regressor(pipeline) else "classes_")
    fitted_on = (data, None) if data is not None else getattr(steps[0], "_fitted_on", None)
    if is_fitted and fitted_on is None:
        raise ValueError("The pipeline does not know what it was trained on. Use from_pipeline(pipeline, data).")
    if is_regressor(pipeline):
        regressor = PipelineRegressor(clone(pipeline), target)
        if is_fitted and fitted_on:
            regressor.adopt(pipeline, fitted_on[0], None if target else fitted_on[1])
        return regressor
    if target:
        raise ValueError("A classifier takes its target when it is trained. Use model.fit(data, target=...).")
    model = PipelineClassifier(clone(pipeline))
    if is_fitted and fitted_on:
        model._begin_classifying(*fitted_on)
        model.classes_ = steps[-1].classes_
        model._keep(pipeline)
    return model
