"""A ridge classifier whose penalty and confidence are set on held-out people, in closed form."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.folds import assign_folds, groups_of, some_rows
from kinehub.core.parallel.runner import map_batches, map_rows
from kinehub.zoo.storage.frozen import Affine

Features = Callable[[Batch], np.ndarray]

_MOST_CLIPS = 2000  # that choose the settings; any more join only the final solve
_PENALTIES = 10.0 ** np.arange(-2.5, 1.1, 0.5)  # per feature
_SHARPNESS = np.geomspace(0.5, 60, 60)


def fit_ridge(features_of: Features, clips: Clips, codes: np.ndarray) -> Affine:
    """The map from features to calibrated log odds."""
    rows = some_rows(len(clips), _MOST_CLIPS)
    features = map_rows(features_of, clips[rows], "Extracting features")
    mean, spread = features.mean(axis=0), features.std(axis=0)
    scale = np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0).astype(np.float32)
    features = (features - mean) * scale
    targets = np.eye(codes.max() + 1)[codes]
    targets -= targets.mean(axis=0)

    # Centring takes the constant out of the kernel; adding it back lets each fold have an intercept of its own.
    values, vectors = np.linalg.eigh((features @ features.T).astype(float) + features.shape[1])
    fold_of = assign_folds(groups_of(clips[rows])[0], 10)
    trials = []
    for penalty in _PENALTIES * features.shape[1]:
        halves = vectors / np.sqrt(np.maximum(values, 0) + penalty)
        duals = halves @ (halves.T @ targets[rows])
        held_out = targets[rows].copy()
        for held in (fold_of == fold for fold in np.unique(fold_of)):
            held_out[held] -= np.linalg.solve(halves[held] @ halves[held].T, duals[held])
        trials.append((*calibrate(held_out, codes[rows]), penalty, duals))
    _, sharpness, penalty, duals = min(trials, key=lambda trial: trial[0])

    if len(rows) == len(clips):
        head = Affine(features.T @ duals, duals.sum(axis=0) * features.shape[1])
    else:
        head = solve_for_all(lambda batch: (features_of(batch) - mean) * scale, clips, targets, penalty, len(mean))
    weights = sharpness * scale[:, None] * head.weights
    return replace(head, weights=weights.astype(np.float32), bias=sharpness * head.bias - mean @ weights)


def calibrate(scores: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """The least log loss over factors on the scores, and that factor."""
    losses = [-log_softmax(factor * scores, axis=1)[np.arange(len(codes)), codes].mean() for factor in _SHARPNESS]
    return min(losses), _SHARPNESS[np.argmin(losses)]


def solve_for_all(features_of: Features, clips: Clips, targets: np.ndarray, penalty: float, width: int) -> Affine:
    """The ridge from `width` features to centred targets, by whichever system is the smaller."""
    solver = _solve_by_clip if len(clips) < width else _solve_by_feature
    return solver(features_of, clips, targets, penalty)


def _solve_by_clip(features_of: Features, clips: Clips, targets: np.ndarray, penalty: float) -> Affine:
    """The dual form, whose system is the smaller one while clips are fewer than features."""
    from scipy.linalg import solve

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
    from scipy.linalg import blas, solve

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
