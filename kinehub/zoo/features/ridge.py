"""A ridge classifier whose penalty and confidence are set on held-out people, in closed form."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack, solve

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.folds import assign_folds, groups_of, some_rows
from kinehub.core.parallel.runner import map_batches, map_rows
from kinehub.zoo.storage.frozen import Affine

Features = Callable[[Batch], np.ndarray]

_MOST_CLIPS = 5000  # whose features are held at once; any more join only the final solve
_MOST_TRIED, _MOST_TRIED_CLASSES = 1000, 100  # on which penalties are tried
_FOLDS = 10
_PENALTIES = 10.0 ** np.arange(-2.5, 1.1, 0.5)  # per feature
_USUAL_PENALTY = 3  # its index
_SHARPNESS = np.geomspace(0.5, 60, 60)


def fit_ridge(features_of: Features, clips: Clips, codes: np.ndarray) -> Affine:
    """The map from features to calibrated log odds."""
    rows = some_rows(len(clips), _MOST_CLIPS)
    fold_of = assign_folds(groups_of(clips[rows])[0], _FOLDS)
    features = map_rows(features_of, clips[rows], "Extracting features")
    order = fold_of.argsort(kind="stable")
    rows, fold_of, features = rows[order], fold_of[order], features[order]
    mean, scale = _standardise(features)
    classes, width = codes.max() + 1, len(mean)

    # Centring takes the constant out of the kernel; adding it back lets each fold have an intercept of its own.
    kernel = features @ features.T
    kernel += width
    tried = _tried(codes[rows])
    is_whole = len(tried) == len(rows)
    known = np.unique(codes[rows[tried]], return_inverse=True)[1]
    penalty, sharpness = _settings(kernel if is_whole else kernel[np.ix_(tried, tried)], width, known, fold_of[tried])

    targets, lower = _targets(codes[rows], classes), _factor(kernel, penalty)
    if not is_whole and fold_of[0] != fold_of[-1]:  # more clips bear more confidence than those tried
        _, sharpness = calibrate(_held_out(lower.copy("F"), targets, fold_of), codes[rows])
    if len(rows) == len(clips):
        duals = cho_solve((lower, True), targets, check_finite=False)
        head = Affine(features.T @ duals, duals.sum(axis=0) * width)
    else:
        del features, kernel, lower
        targets = _targets(codes, classes)
        head = solve_for_all(lambda batch: (features_of(batch) - mean) * scale, clips, targets, penalty, width)
    weights = (sharpness * scale[:, None] * head.weights).astype(np.float32)
    return replace(head, weights=weights, bias=sharpness * head.bias - mean @ weights)


def calibrate(scores: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """The least log loss over factors on the scores, and that factor."""
    behind = scores - scores.max(axis=1, keepdims=True)
    own = behind[np.arange(len(codes)), codes].mean()

    @cache
    def loss(index: int) -> float:
        factor = float(_SHARPNESS[index])
        return float(np.log(np.exp(factor * behind).sum(axis=1, dtype=float)).mean() - factor * own)

    best = bisect_left(range(len(_SHARPNESS) - 1), True, key=lambda index: loss(index) <= loss(index + 1))  # convex
    return loss(best), float(_SHARPNESS[best])


def _standardise(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place. Returns the mean and the factor of each feature."""
    mean = features.mean(axis=0, dtype=float).astype(np.float32)
    features -= mean
    spread = np.sqrt(np.einsum("cf,cf->f", features, features) / len(features))
    scale = np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0).astype(np.float32)
    features *= scale
    return mean, scale


def _targets(codes: np.ndarray, classes: int) -> np.ndarray:
    targets = (codes[:, None] == np.arange(classes)).astype(np.float32)
    return targets - targets.mean(axis=0)


def _tried(codes: np.ndarray) -> np.ndarray:
    """The rows on which to try penalties. Of very many classes it takes some, so that each keeps several clips."""
    if len(codes) <= _MOST_TRIED:
        return np.arange(len(codes))
    classes = np.unique(codes)
    rows = np.flatnonzero(np.isin(codes, classes[some_rows(len(classes), _MOST_TRIED_CLASSES)]))
    return rows[some_rows(len(rows), _MOST_TRIED)]


def _settings(kernel: np.ndarray, width: int, codes: np.ndarray, fold_of: np.ndarray) -> tuple[float, float]:
    """The penalty and the sharpness with the least held-out loss, sought downhill from the usual penalty."""
    targets = _targets(codes, codes.max() + 1)

    @cache
    def trial(index: int) -> tuple[float, float]:
        return calibrate(_held_out(_factor(kernel.copy(), _PENALTIES[index] * width), targets, fold_of), codes)

    best = _USUAL_PENALTY
    for step in (-1, 1):
        while 0 <= best + step < len(_PENALTIES) and trial(best + step)[0] < trial(best)[0]:
            best += step
    return _PENALTIES[best] * width, trial(best)[1]


def _factor(kernel: np.ndarray, penalty: float) -> np.ndarray:
    """The lower Cholesky factor of the penalised kernel, which is overwritten."""
    kernel[np.diag_indices(len(kernel))] += penalty
    return cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)


def _held_out(lower: np.ndarray, targets: np.ndarray, fold_of: np.ndarray) -> np.ndarray:
    """Each clip's scores from a ridge on the other folds. The clips are in the order of their folds."""
    root = lapack.strtri(lower, lower=True, overwrite_c=True)[0]  # of the inverse
    duals, scores = root.T @ (root @ targets), targets.copy()
    for start, end in pairwise([*np.unique(fold_of, return_index=True)[1], len(fold_of)]):
        own = root[start:, start:end]
        scores[start:end] -= np.linalg.solve(own.T @ own, duals[start:end])
    return scores


def solve_for_all(features_of: Features, clips: Clips, targets: np.ndarray, penalty: float, width: int) -> Affine:
    """The ridge from `width` features to centred targets, by whichever system is the smaller."""
    solver = _solve_by_clip if len(clips) < width else _solve_by_feature
    return solver(features_of, clips, targets, penalty)


def _solve_by_clip(features_of: Features, clips: Clips, targets: np.ndarray, penalty: float) -> Affine:
    """The dual form, whose system is the smaller one while clips are fewer than features."""
    features = map_rows(features_of, clips, "Fitting")
    centre = features.mean(axis=0)
    features -= centre
    kernel = (features @ features.T).astype(float)
    kernel[np.diag_indices(len(kernel))] += penalty
    duals = solve(kernel.T, targets, assume_a="pos", overwrite_a=True, check_finite=False)
    weights = features.T @ duals.astype(np.float32)
    return Affine(weights, -centre @ weights)


def _solve_by_feature(features_of: Features, clips: Clips, targets: np.ndarray, penalty: float) -> Affine:
    """The normal equations, summed a batch at a time."""
    gram, moments, done = np.empty(0), np.empty(0), 0
    for features in map_batches(features_of, clips, "Fitting"):
        features = np.column_stack([features, np.ones(len(features))])
        if not done:
            gram, moments = np.zeros((features.shape[1],) * 2, order="F"), np.zeros((features.shape[1], 1))
        gram = blas.dsyrk(1.0, features.T, 1.0, gram, overwrite_c=True)
        moments = moments + features.T @ targets[done : done + len(features)]
        done += len(features)
    gram[np.diag_indices(len(gram) - 1)] += penalty
    weights = solve(gram, moments, assume_a="pos", overwrite_a=True, check_finite=False)
    return Affine(weights[:-1], weights[-1])
