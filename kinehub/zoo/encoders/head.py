"""A ridge classifier on the encoder's features of some examples and of their varied copies."""

import numpy as np
from scipy.linalg import solve

from kinehub.core.folds import assign_folds
from kinehub.core.progress import progress
from kinehub.zoo.encoders.examples import Examples
from kinehub.zoo.encoders.trained import EncoderNetwork
from kinehub.zoo.features.ridge import calibrate
from kinehub.zoo.storage.frozen import Affine

_MOST_COPIES = 30  # of one piece
_COPIES_AT_ONCE = 128
_PENALTY = 4.0  # on features of unit mean length
_USUAL_SHARPNESS = 10.0  # the factor from scores to log odds, where no person can be held out to set it
_FOLDS = 3


def fit_head(
    network: EncoderNetwork, examples: Examples, people: np.ndarray, copies: int, random: np.random.Generator
) -> Affine:
    """The map from features to log odds. `people` numbers the person of each piece."""
    count = len(examples.codes)
    copied = examples.draw(min(copies, _MOST_COPIES * count), random)
    runs = np.array_split(copied, -(-len(copied) // _COPIES_AT_ONCE))
    varied = [network.features(examples.copies(rows, random)) for rows in progress(runs, "Varying examples")]
    features = np.concatenate([network.features(examples.pieces), *varied])
    rows = np.concatenate([np.arange(count), copied])

    mean = features.mean(axis=0)
    features -= mean
    scale = 1 / (np.sqrt(np.vdot(features, features) / len(features)) + 1e-9)
    # Copies are drawn by weight already.
    roots = np.sqrt(np.append(examples.weights / examples.weights.mean(), np.ones(len(copied))), dtype=np.float32)
    features *= scale * roots[:, None]
    targets = np.eye(examples.codes.max() + 1, dtype=np.float32)[examples.codes[rows]]
    shares = targets.mean(axis=0)
    targets = (targets - shares) * roots[:, None]
    gram = features.T @ features + _PENALTY * np.eye(len(mean), dtype=np.float32)
    moments = features.T @ targets

    fold_of, scores, codes = assign_folds(people, _FOLDS), [], []
    for held in (fold_of == fold for fold in np.unique(fold_of)):
        tested = np.flatnonzero(held & np.isin(examples.codes, examples.codes[~held]))
        if len(tested):
            left_out = features[held[rows]]
            weights = _solved(gram - left_out.T @ left_out, moments - left_out.T @ targets[held[rows]])
            scores.append(features[tested] / roots[tested, None] @ weights + shares)
            codes.append(examples.codes[tested])
    sharpness = calibrate(np.concatenate(scores), np.concatenate(codes))[1] if scores else _USUAL_SHARPNESS
    sharpness = min(sharpness, 2 * _USUAL_SHARPNESS)  # a few people without a mistake do not prove certainty
    weights = (sharpness * scale * _solved(gram, moments)).astype(np.float32)
    return Affine(weights, sharpness * shares - mean @ weights)


def _solved(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    return solve(gram, moments, assume_a="pos", check_finite=False)
