"""How much of what tells classes apart is posture, and how much is motion."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from kinehub.analysis.features.feature_folds import FeatureFolds
from kinehub.core.batch import Batch
from kinehub.core.clips import Data
from kinehub.core.parallel.runner import map_rows
from kinehub.core.progress import progress
from kinehub.transforms.legendre import Legendre
from kinehub.zoo.classifiers.feature_heads import make_head

_ROUNDING = 1e-5  # of the largest coordinate: float32 leaves residues of about a hundredth of this


def accuracy_by_degree(
    data: Data,
    degrees: Sequence[int] = range(10),
    by: str = "subject",
    folds: int = 5,
    *,
    head: str = "forest",
    trees: int = 200,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Accuracy on the Legendre coefficients up to each degree, with and without `posture`.

    Posture is the coefficient of degree 0. Without it, nothing is left at degree 0, and accuracy is at chance.

    Parameters
    ----------
    data
        Labelled skeletons.
    degrees
        The highest degree of each set of coefficients.
    by
        What the folds keep apart: `subject`, `recording` or `clip`.
    folds
        The number of folds.
    head
        The classifier: `forest`, `svm`, `logistic` or `mlp`.
    trees
        The number of trees in a forest.
    random_state
        The same seed gives the same result.
    n_jobs
        How many processes work side by side; -1 for one per core.

    Returns
    -------
    polars.DataFrame
        For each `degree`, a row with and one without `posture`: the `accuracy`, its `sd` over folds and the
        `training_accuracy`.
    """
    folded, model, rows = FeatureFolds(data, by, folds, random_state, n_jobs), make_head(head, trees, random_state), []
    for degree in progress(degrees, "Degrees"):
        features = Legendre(degree).transform(folded.clips)
        motion = map_rows(partial(_motion, degree), folded.clips, "Legendre")
        # The size of a rounding error follows the posture, and standardising would make a feature of it.
        motions = [
            motion * (np.ptp(motion[train], axis=0) > _ROUNDING * np.abs(features[train]).max())
            for train, _ in folded.splits
        ]
        for posture, matrices in ((True, [features] * len(motions)), (False, motions)):
            score = folded.score(model, matrices, f"Legendre({degree})")
            rows.append({"protocol": score.result.protocol, "degree": degree, "posture": posture} | score.figures())
    return pl.DataFrame(rows)


def _motion(degree: int, batch: Batch) -> np.ndarray:
    """The coefficients with those of degree 0 set to zero. Taking the first frame away changes no other."""
    moved = batch.replace(values=batch.values - batch.per_frame(batch.values[batch.offsets[:-1]]))
    coefficients = Legendre(degree).apply(moved)
    coefficients[:, :: degree + 1] = 0
    return coefficients
