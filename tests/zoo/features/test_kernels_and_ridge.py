import numpy as np
import pytest
from scipy.ndimage import correlate1d
from sklearn.linear_model import Ridge

from kinehub.transforms import Legendre
from kinehub.zoo.features import ridge
from kinehub.zoo.features.kernels import Kernels


def test_kernels_equal_scipy():
    series = np.random.default_rng(0).normal(size=(3, 32, 5)).astype("f")
    kernels = Kernels.draw(series, 6, np.random.default_rng(1))
    features = kernels.apply(series).reshape(3, 2, 6, 4)
    for mixture, kernel in np.ndindex(6, 4):
        taps = np.zeros(8 * kernels.spacing[mixture, kernel] + 1)
        taps[:: kernels.spacing[mixture, kernel]] = kernels.taps[mixture, kernel]
        response = correlate1d(series[..., kernels.channels[mixture]] @ kernels.shares[mixture], taps, mode="nearest")
        expected = [response.max(axis=1), (response > kernels.levels[mixture, kernel]).sum(axis=1)]
        np.testing.assert_allclose(features[:, :, mixture, kernel].T, expected, atol=1e-4)


@pytest.mark.parametrize("solve", [ridge._solve_by_clip, ridge._solve_by_feature])
def test_both_solvers_equal_scikit_learn(train, solve):
    features, targets = Legendre(0).transform(train), np.eye(3)[np.arange(len(train)) % 3] - 1 / 3
    head = solve(Legendre(0).apply, train, targets, 2.0)
    np.testing.assert_allclose(head.apply(features), Ridge(2.0).fit(features, targets).predict(features), atol=1e-4)
