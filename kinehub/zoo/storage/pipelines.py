"""A scikit-learn pipeline as steps that can be stored."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from kinehub.core.batch import Batch
from kinehub.transforms.base import FeatureTransform, Transform
from kinehub.zoo.storage.frozen import freeze_transformer


def untrained(pipeline: Any) -> Any:
    if pipeline is None:
        raise ValueError("This architecture wraps a scikit-learn pipeline. Make it with zoo.from_pipeline.")
    return clone(pipeline)


def flattened(pipeline: Any) -> list[Any]:
    if not isinstance(pipeline, Pipeline):
        return [] if pipeline in (None, "passthrough") else [pipeline]
    return [step for _, inner in pipeline.steps for step in flattened(inner)]


def frozen_steps(pipeline: Any, freeze_head: Callable[[Any], list[Any]]) -> list[Any]:
    """What a fitted pipeline has learned."""
    *steps, head = flattened(pipeline)
    if not any(isinstance(step, FeatureTransform) for step in steps):
        raise ValueError("Expected a pipeline with a step from clips to features, such as Legendre. Add one.")
    return [
        deepcopy(step) if isinstance(step, Transform) else freeze_transformer(step) for step in steps
    ] + freeze_head(head)


def run_steps(steps: list[Any], batch: Batch) -> np.ndarray:
    result: Any = batch
    for step in steps:
        result = step.apply(result)
    return result
