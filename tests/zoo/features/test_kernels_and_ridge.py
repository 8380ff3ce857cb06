import numpy as np
import pytest
from scipy.ndimage import correlate1d
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from kinehub.core.folds import assign_folds, groups_of
from kinehub.transforms import Legendre
from kinehub.zoo.features import ridge
from kinehub.zoo.features.kernels import Kernels


@pytest.mark.parametrize("stride", [1, 2])
def test_kernels_equal_scipy(stride):
    series = np.random.default_rng(0).normal(size=(3, 32, 5)).astype("f")
    kernels = Kernels.draw(series, 6, np.random.default_rng(1), stride)
    features = kernels.apply(series).reshape(3, 2, 6, 4)
    for mixture, kernel in np.ndindex(6, 4):
        taps = np.zeros(8 * kernels.spacing[mixture, kernel] + 1)
        taps[:: kernels.spacing[mixture, kernel]] = kernels.taps[mixture, kernel]
        response = correlate1d(series[..., kernels.channels[mixture]] @ kernels.shares[mixture], taps, mode="nearest")
        response = response[:, stride // 2 :: stride]
        expected = [response.max(axis=1), (response > kernels.levels[mixture, kernel]).sum(axis=1)]
        np.testing.assert_allclose(features[:, :, mixture, kernel].T, expected, atol=1e-4)


@pytest.mark.parametrize("solve", [ridge._solve_by_clip, ridge._solve_by_feature])
def test_both_solvers_equal_scikit_learn(train, solve):
    features, targets = Legendre(0).transform(train), np.eye(3)[np.arange(len(train)) % 3] - 1 / 3
    head = solve(Legendre(0).apply, train, targets, 2.0)
    np.testing.assert_allclose(head.apply(features), Ridge(2.0).fit(features, targets).predict(features), atol=1e-4)


@pytest.mark.parametrize("most_tried", [1000, 60])
def test_confidence_is_set_on_held_out_people(train, monkeypatch, most_tried):
    monkeypatch.setattr(ridge, "_MOST_TRIED", most_tried)
    calls, calibrate = [], ridge.calibrate
    monkeypatch.setattr(ridge, "calibrate", lambda *given: calls.append(given[0]) or calibrate(*given))
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.1]))
    monkeypatch.setattr(ridge, "_USUAL_PENALTY", 0)
    codes = np.unique(train.labels, return_inverse=True)[1]
    ridge.fit_ridge(Legendre(1).apply, train, codes)

    features, targets = StandardScaler().fit_transform(Legendre(1).transform(train)), np.eye(codes.max() + 1)[codes]
    features = np.column_stack([features, np.full(len(features), features.shape[1] ** 0.5)])
    fold_of = assign_folds(groups_of(train)[0], 10)
    last, targets = fold_of == fold_of.max(), targets - targets.mean(axis=0)
    others = Ridge(0.1 * (features.shape[1] - 1), fit_intercept=False).fit(features[~last], targets[~last])
    np.testing.assert_allclose(calls[-1][-last.sum() :], others.predict(features[last]), atol=2e-3)


def test_calibration_finds_the_least_loss():
    random = np.random.default_rng(0)
    codes = random.integers(5, size=200)
    scores = np.eye(5)[codes] + random.normal(0, 0.5, (200, 5))
    losses = [log_loss(codes, softmax(factor * scores, axis=1)) for factor in ridge._SHARPNESS]
    assert ridge.calibrate(scores, codes) == pytest.approx((min(losses), ridge._SHARPNESS[np.argmin(losses)]))
