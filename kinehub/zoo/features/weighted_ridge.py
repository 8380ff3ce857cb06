"""A ridge regression on kinds of features, whose weights and penalty are set on held-out people, in closed form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.folds import assign_folds, groups_of, some_rows
from kinehub.core.parallel.runner import map_batches
from kinehub.zoo.features.ridge import solve_for_all
from kinehub.zoo.registry import storable

Kinds = dict[str, np.ndarray]  # clips × features of each kind; NaN where a clip lacks one

_MOST_CLIPS = 1000  # that choose the settings; any more join only the final solve
_FEW_CLIPS = 150  # up to which the choice of settings flatters the held-out errors
_FOLDS, _CHOICES = 30, 5
_PENALTY, _PENALTY_FACTORS = 0.5, (0.01, 0.1, 10.0)
_WEIGHT_FACTORS = (30.0, 1000.0)
_CLEARLY = 0.9  # A few people are a noisy guide, so a usual setting stays unless another has this share of its error.
_LEEWAY = 0.5  # of a feature's range in training: how far beyond it a value counts, so that a glitch cannot run away


@storable
@dataclass(frozen=True)
class WeightedRidge:
    weights: np.ndarray
    bias: float
    means: np.ndarray
    lows: np.ndarray
    highs: np.ndarray

    def apply(self, kinds: Kinds) -> np.ndarray:
        """A number for each clip."""
        return _centred(kinds, self.means, self.lows, self.highs) @ self.weights.astype(float) + self.bias


def fit_weighted_ridge(
    features_of: Callable[[Batch], Kinds], usual: Mapping[str, float], clips: Clips, scores: np.ndarray
) -> tuple[WeightedRidge, np.ndarray, np.ndarray]:
    """The ridge, the rows that chose its settings, and their estimates while their people were held out.

    `usual` holds the share of the variance that each kind gets, unless another share predicts clearly better.
    """
    rows = some_rows(len(clips), _MOST_CLIPS)
    parts = list(map_batches(features_of, clips[rows], "Extracting features"))
    kinds = {name: np.vstack([part[name] for part in parts], dtype=np.float32) for name in parts[0]}
    seen = np.ma.masked_invalid(np.hstack(list(kinds.values())), copy=False)
    means, lows, highs = (each.filled(0).astype(np.float32) for each in (seen.mean(0), seen.min(0), seen.max(0)))
    bounds = means, lows - _LEEWAY * (highs - lows), highs + _LEEWAY * (highs - lows)

    features = _centred(kinds, *bounds)
    spread = features.std(axis=0)
    varies = spread > 1e-5 * (1 + abs(means))
    kind_of = np.repeat(np.arange(len(kinds)), [each.shape[1] for each in kinds.values()])
    scale = (varies / np.maximum(spread * np.sqrt(np.bincount(kind_of, varies)[kind_of]), 1e-9)).astype(np.float32)
    features *= scale
    kernels = np.array([own @ own.T for own in (features[:, kind_of == kind] for kind in range(len(kinds)))], float)

    centre = scores.mean()
    fold_of = assign_folds(groups_of(clips[rows])[0], _FOLDS)
    start = np.array([usual[name] for name in kinds])
    shares, penalty = _choose(kernels, start, scores[rows] - centre, fold_of)
    duals, held_out = _solve(np.tensordot(shares, kernels, 1), penalty, scores[rows] - centre, fold_of)
    if len(rows) <= _FEW_CLIPS:
        held_out = _chosen_without_them(kernels, start, scores[rows] - centre, fold_of)
    roots = np.sqrt(shares[kind_of], dtype=np.float32)
    weights, bias = roots * (duals @ features), 0.0
    if len(rows) < len(clips):
        targets = (scores - centre)[:, None]
        head = solve_for_all(
            lambda batch: _centred(features_of(batch), *bounds) * scale * roots, clips, targets, penalty, len(scale)
        )
        weights, bias = head.weights[:, 0], head.bias.item()
    else:
        bias = float(duals.sum())
    return (
        WeightedRidge((weights * scale * roots).astype(np.float32), float(centre + bias), *bounds),
        rows,
        centre + held_out,
    )


def _centred(kinds: Kinds, means: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    features = np.hstack(list(kinds.values()), dtype=np.float32)
    if features.shape[1] != len(means):
        raise ValueError(f"The model takes {len(means)} features, but got {features.shape[1]}. Save it again.")
    return np.nan_to_num(features.clip(lows, highs) - means, copy=False)


def _choose(
    kernels: np.ndarray, shares: np.ndarray, targets: np.ndarray, fold_of: np.ndarray
) -> tuple[np.ndarray, float]:
    """The usual settings, changed one at a time for as long as that clearly helps."""

    def error(settings: tuple[np.ndarray, float]) -> float:
        held_out = _solve(np.tensordot(settings[0], kernels, 1), settings[1], targets, fold_of)[1]
        return float(np.mean((held_out - targets) ** 2))

    best = shares / shares.sum(), _PENALTY
    least = error(best)
    for _ in range(2):
        shares, penalty = best
        trials = [(shares, penalty * factor) for factor in _PENALTY_FACTORS]
        for kind in np.eye(len(shares), dtype=bool):
            trials += [(np.where(kind, shares * factor, shares), penalty) for factor in _WEIGHT_FACTORS]
        errors = list(map(error, trials))
        if min(errors) > _CLEARLY * least:
            break
        best, least = trials[np.argmin(errors)], min(errors)
    return best


def _chosen_without_them(
    kernels: np.ndarray, usual: np.ndarray, targets: np.ndarray, fold_of: np.ndarray
) -> np.ndarray:
    """Each clip's held-out estimate, under settings that its fold did not help to choose."""
    estimates = np.empty(len(targets))
    for part in np.unique(fold_of % _CHOICES):
        others = fold_of % _CHOICES != part
        shares, penalty = _choose(kernels[:, others][:, :, others], usual, targets[others], fold_of[others])
        estimates[~others] = _solve(np.tensordot(shares, kernels, 1), penalty, targets, fold_of)[1][~others]
    return estimates


def _solve(
    kernel: np.ndarray, penalty: float, targets: np.ndarray, fold_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The dual weights, and each clip's estimate without its fold. The constant lets each fold have an intercept."""
    from scipy.linalg import inv

    inverse = inv(kernel + 1 + penalty * np.eye(len(kernel)), check_finite=False)
    duals, held_out = inverse @ targets, targets.copy()
    for held in (fold_of == fold for fold in np.unique(fold_of)):
        held_out[held] -= np.linalg.solve(inverse[np.ix_(held, held)], duals[held])
    return duals, held_out
