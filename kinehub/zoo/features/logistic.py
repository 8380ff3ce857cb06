"""Logistic regression on a few hundred features at most, whose penalties are set on held-out people."""

import numpy as np

from kinehub.core.clips import Clips
from kinehub.core.folds import assign_folds, groups_of
from kinehub.zoo.storage.frozen import Affine, Softmax

# Pairs of scikit-learn's C and the weight of the minor features. A few held-out people are a noisy guide, so the usual
# pair is kept unless another has a clearly lower loss on them.
_USUAL, _OTHERS, _CLEARLY = (0.1, 0.05), ((0.1, 0.3), (3.0, 0.01), (3.0, 0.3)), 0.8


def fit_logistic(features: np.ndarray, clips: Clips, codes: np.ndarray, leading: int | None = None) -> Affine:
    """The map from features to log odds, as `frozen.Softmax` takes them.

    Features after the `leading` ones count for less, so that many weak ones cannot drown a few strong.
    """
    from sklearn.linear_model import LogisticRegression

    mean, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    scale = np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0)
    is_leading = np.arange(len(mean)) < (leading or len(mean))
    fold_of = assign_folds(groups_of(clips)[0], 5)
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    # A fold can choose nothing if it holds all the clips of a label.
    folds = [held for held in folds if len(set(codes[~held])) == codes.max() + 1]

    def fit(rows: np.ndarray, C: float, weight: float) -> Affine:
        factors = scale * np.where(is_leading, 1, weight)
        solver = "newton-cholesky" if codes.max() == 1 else "lbfgs"
        model = LogisticRegression(C=C, solver=solver, max_iter=1000)
        model.fit((features[rows] - mean) * factors, codes[rows])
        weights = factors[:, None] * model.coef_.T
        return Affine(weights, model.intercept_ - mean @ weights)

    def held_out_loss(settings: tuple[float, float]) -> float:
        shares = (Softmax().apply(fit(~held, *settings).apply(features[held])) for held in folds)
        own = (found[np.arange(len(found)), codes[held]] for found, held in zip(shares, folds, strict=True))
        return -sum(np.log(found + 1e-9).sum() for found in own)

    best = min(_USUAL, *_OTHERS, key=lambda pair: held_out_loss(pair) * (_CLEARLY if pair == _USUAL else 1))
    return fit(np.ones(len(codes), bool), *best)
