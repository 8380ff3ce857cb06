"""What scikit-learn estimators have learned, as plain arrays that load and run under any later version."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from kinehub.zoo.registry import require_storable, storable

_ACTIVATIONS = {"identity": lambda x: x, "relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "logistic": expit}


@storable
@dataclass(frozen=True)
class Affine:
    """A matrix, or a factor per feature, and an offset."""

    weights: np.ndarray
    bias: np.ndarray
    activation: str = "identity"

    def __post_init__(self) -> None:
        fits = self.weights.size and np.size(self.bias) in (1, self.weights.shape[-1])
        if self.activation not in _ACTIVATIONS or not fits:
            raise ValueError("A layer is damaged: its weights, bias and activation disagree. Save the model again.")

    def apply(self, features: np.ndarray) -> np.ndarray:
        mapped = features * self.weights if self.weights.ndim == 1 else features @ self.weights
        return _ACTIVATIONS[self.activation](mapped + self.bias)


@storable
@dataclass(frozen=True)
class Softmax:
    """Probabilities from scores. A single score is that of the second of two classes."""

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return softmax(np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores, axis=1)


@storable
@dataclass(frozen=True)
class Forest:
    """The nodes of all trees in one table. A leaf has the feature -1, and its `left` is its row in `shares`."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    shares: np.ndarray  # leaves × classes
    width: int  # the number of features

    def __post_init__(self) -> None:
        count = len(self.feature)
        if not count == len(self.threshold) == len(self.left) == len(self.right) or not len(self.roots):
            raise ValueError("The forest is damaged: its tables differ in length.")
        inner, nodes = self.feature >= 0, np.arange(count)
        ranges = [(self.roots, 0, count), (self.feature, -1, self.width), (self.left[~inner], 0, len(self.shares))]
        ranges += [(children[inner], nodes[inner] + 1, count) for children in (self.left, self.right)]  # type: ignore[misc]
        if not all(
            values.dtype.kind == "i" and ((low <= values) & (values < high)).all() for values, low, high in ranges
        ):
            raise ValueError("The forest is damaged: it has tree indices out of range.")

    @classmethod
    def of(cls, estimator: Any) -> "Forest":
        trees = [tree.tree_ for tree in getattr(estimator, "estimators_", [estimator])]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, threshold, left, right = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "children_left", "children_right")
        )
        is_leaf, first = left < 0, np.repeat(roots, sizes)
        # Most leaves are pure, so few rows of shares are distinct.
        rows: dict[bytes, int] = {}
        left = left + first
        left[is_leaf] = [
            rows.setdefault(row.tobytes(), len(rows))
            for tree in trees
            for row in tree.value[tree.children_left < 0, 0].astype(np.float32)
        ]
        shares = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
        roots, feature, left, right = (
            column.astype(np.int32) for column in (roots, np.where(is_leaf, -1, feature), left, right + first)
        )
        return cls(roots, feature, threshold, left, right, shares, estimator.n_features_in_)

    def apply(self, features: np.ndarray) -> np.ndarray:
        if features.shape[1] != self.width:
            raise ValueError(f"The forest takes {self.width} features, but got {features.shape[1]}.")
        values = features.astype(np.float32).ravel()
        nodes = np.tile(self.roots, len(features))
        starts = np.repeat(np.arange(len(features)) * self.width, len(self.roots))
        moving = np.arange(len(nodes))
        while len(moving):
            moving = moving[self.feature[nodes[moving]] >= 0]
            at = nodes[moving]
            goes_left = values[starts[moving] + self.feature[at]] <= self.threshold[at]
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
        leaves = self.left[nodes].reshape(len(features), -1)
        return sum(self.shares[tree].astype(float) for tree in leaves.T) / len(self.roots)  # type: ignore[return-value]


def freeze_transformer(step: Any) -> Affine:
    """A fitted scaler or linear projection, read off its response to zero and to unit inputs."""
    require_storable(step)
    if getattr(step, "clip", False):
        raise ValueError(f"A {type(step).__name__} with clip=True cannot be stored. Turn clipping off.")
    width = step.n_features_in_
    bias = step.transform(np.zeros((1, width)))[0]
    if type(step).__name__.endswith("Scaler"):
        return Affine(step.transform(np.ones((1, width)))[0] - bias, bias)
    blocks = (np.eye(min(512, width - start), width, start) for start in range(0, width, 512))
    return Affine(np.vstack([step.transform(block) - bias for block in blocks]), bias)


def freeze_classifier(head: Any) -> list[Any]:
    """The steps from features to probabilities. Scores of an SVM or a ridge go through a softmax, uncalibrated."""
    require_storable(head)
    if hasattr(head, "coefs_"):
        return [*_layers(head), Softmax()]
    if hasattr(head, "coef_"):
        return [Affine(np.atleast_2d(head.coef_).T, np.atleast_1d(head.intercept_)), Softmax()]
    return [Forest.of(head)]


def freeze_regressor(head: Any) -> list[Any]:
    """The steps from features to a column of estimates."""
    require_storable(head)
    if hasattr(head, "coefs_"):
        if getattr(head, "out_activation_", "identity") != "identity":
            raise ValueError("An MLPRegressor with the Poisson loss cannot be stored. Use the squared error.")
        return _layers(head)
    if hasattr(head, "coef_"):
        return [Affine(np.reshape(head.coef_, (-1, 1)), np.ravel(head.predict(np.zeros((1, head.n_features_in_)))))]
    return [Forest.of(head)]


def _layers(network: Any) -> list[Affine]:
    activations = [network.activation] * (len(network.coefs_) - 1) + ["identity"]
    return list(map(Affine, network.coefs_, network.intercepts_, activations))
