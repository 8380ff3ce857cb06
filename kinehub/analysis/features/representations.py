"""Representations of clips, and heads on them, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kinehub import transforms
from kinehub.analysis.evaluation.result import Result, of_fold
from kinehub.analysis.features.feature_folds import FeatureFolds
from kinehub.core.clips import Data
from kinehub.zoo.classifiers.feature_heads import HEADS, make_head

METRICS = ("accuracy", "precision", "recall", "f1")
_LEAST_PROBABILITY = 1e-3  # a forest can give the true label no vote at all


@dataclass(frozen=True)
class Representations:
    """Precision, recall and F1 are means over classes."""

    results: dict[tuple[str, str], Result]  # by representation and head
    features: dict[str, int]
    seconds: dict[str, float]  # to fit a representation on one fold and encode all clips

    @property
    def table(self) -> pl.DataFrame:
        """A row per representation and head, over all held-out clips.

        `aic` is the paper's: twice the number of features less twice the held-out log likelihood. It is null for a head
        without probabilities. `delta_aic` is the excess over the best representation under the same head.
        """
        rows = [
            {"representation": name, "head": head, "protocol": result.protocol, "features": self.features[name]}
            | _metrics(result)
            | {"log_likelihood": None if head == "svm" else _log_likelihood(result)}
            | {"representation_seconds": self.seconds[name], "head_seconds": result.fit_seconds}
            for (name, head), result in self.results.items()
        ]
        table = pl.DataFrame(rows, schema_overrides={"log_likelihood": pl.Float64})
        table = table.with_columns(aic=2 * (pl.col("features") - pl.col("log_likelihood")))
        return table.with_columns(delta_aic=pl.col("aic") - pl.min("aic").over("head"))

    @property
    def by_fold(self) -> pl.DataFrame:
        return pl.DataFrame(
            {"representation": name, "head": head, "protocol": result.protocol, "fold": int(fold)}
            | _metrics(of_fold(result, fold))
            for (name, head), result in self.results.items()
            for fold in np.unique(result.folds)
        )


def paper_representations(random_state: int = 0) -> dict[str, Any]:
    """The three transforms of Farahmandi and Blohm, at their settings."""
    autoencoder = transforms.Autoencoder(random_state=random_state)
    return {"Legendre": transforms.Legendre(0), "TMP": transforms.TMP(), "Autoencoder": autoencoder}


def compare_representations(
    data: Data,
    representations: Mapping[str, Any] | None = None,
    heads: Sequence[str] = HEADS,
    by: str = "subject",
    folds: int = 5,
    *,
    trees: int = 200,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Representations:
    """Cross-validate every head on every representation, over the same folds.

    Parameters
    ----------
    data
        Labelled skeletons. They are taken as they are, so centre them first.
    representations
        Transforms from clips to features by name; by default the paper's three. Each is fitted once inside each fold.
    heads
        The classifiers, from `forest`, `svm`, `logistic` and `mlp`.
    by
        What the folds keep apart: `subject`, `recording` or `clip`.
    folds
        The number of folds.
    trees
        The number of trees in a forest.
    random_state
        The same seed gives the same result.
    n_jobs
        How many processes work side by side; -1 for one per core.

    Returns
    -------
    Representations
        A result for each representation and head, with a `table` of all and their scores `by_fold`.

    Examples
    --------
    >>> from kinehub import Clips, analysis, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> posture = {"posture": transforms.Legendre(0)}
    >>> compared = analysis.compare_representations(clips, posture, ["forest"], folds=2, trees=5)
    >>> compared.table["representation", "head"].rows()
    [('posture', 'forest')]
    """
    models = {head: make_head(head, trees, random_state) for head in heads}
    folded = FeatureFolds(data, by, folds, random_state, n_jobs)
    compared = Representations({}, {}, {})
    for name, transform in (representations or paper_representations(random_state)).items():
        matrices, compared.seconds[name] = folded.features(transform)
        compared.features[name] = matrices[0].shape[1]
        for head, model in models.items():
            compared.results[name, head] = folded.score(model, matrices, f"{name}, {head}").result
    return compared


def _metrics(result: Result) -> dict[str, object]:
    return {name: value for name, value in result.summary().items() if name in METRICS}


def _log_likelihood(result: Result) -> float:
    own = result.probabilities[result.labels[:, None] == np.array(result.classes, object)]
    return float(np.log(np.maximum(own, _LEAST_PROBABILITY), dtype=float).sum())
