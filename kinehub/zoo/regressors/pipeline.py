"""A scikit-learn pipeline that ends in a regression, as a model."""

from typing import Any

import numpy as np
from sklearn.base import clone

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.folds import assign_folds, groups_of
from kinehub.core.progress import progress
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.storage.frozen import freeze_regressor
from kinehub.zoo.storage.pipelines import frozen_steps, run_steps, untrained

_FOLDS = 5


class PipelineRegressor(Regressor):
    """A scikit-learn pipeline of kinehub transforms and a regression. Its intervals come from five more fits, each
    without some of the training people.

    Parameters
    ----------
    pipeline
        The steps, of which `fit` trains a copy. `zoo.from_pipeline` sets it.
    target
        The column to learn; by default the labels.
    """

    finds_grades = False  # it predicts just what the pipeline does
    _fitted: Any = None  # a trained pipeline, to be kept in place of training a copy

    def __init__(self, pipeline: Any = None, target: str | None = None) -> None:
        self.pipeline = pipeline
        self.target = target

    def adopt(self, fitted: Any, data: Any, y: Any) -> None:
        """Keep what a pipeline has learned from the data, and find its intervals."""
        self._fitted = fitted
        try:
            self.fit(data, y)
        finally:
            del self._fitted

    def _fit(self, clips: Clips, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fitted = untrained(self.pipeline).fit(clips, scores) if self._fitted is None else self._fitted
        self.steps_ = frozen_steps(fitted, freeze_regressor)
        fold_of, held_out = assign_folds(groups_of(clips)[0], _FOLDS), np.empty(len(clips))
        for fold in progress(np.unique(fold_of), "Finding intervals"):
            held = fold_of == fold
            held_out[held] = clone(self.pipeline).fit(clips[~held], scores[~held]).predict(clips[held]).ravel()
        return np.arange(len(clips)), held_out

    def _estimates(self, batch: Batch) -> np.ndarray:
        return run_steps(self.steps_, batch)[:, 0]
