"""A classifier of profiles by the time-series model that fits each."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_whole
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.signals import curves
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.features.logistic import fit_logistic
from kinehub.zoo.storage.frozen import Softmax

_FRAMES = 128
_LONG_ORDER = 12  # of the autoregression whose errors stand in for the innovations
_MOST_ORDER = 10


@dataclass(eq=False, repr=False, kw_only=True)
class Arima(Classifier):
    """An ARIMA model is fitted to one signal of each profile, stretched to 128 frames, and logistic regression reads
    its coefficients and the size of its innovations.

    Parameters
    ----------
    signal
        `speed`, `acceleration` or `jerk`.
    p, d, q
        The orders of the autoregression, the differencing and the moving average, each from 0 to 10.
    """

    signal: str = "acceleration"
    p: int = 3
    d: int = 1
    q: int = 1

    any_rate = True

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        for name in "pdq":
            require_whole(name, getattr(self, name), 0)
        if max(self.p, self.d, self.q) > _MOST_ORDER:
            raise ValueError(f"Expected orders of at most {_MOST_ORDER}, but got {self.p, self.d, self.q}.")
        self.head_ = fit_logistic(map_rows(self._features, clips, "Fitting profiles"), clips, codes)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return Softmax().apply(self.head_.apply(self._features(batch)))

    def _features(self, batch: Batch) -> np.ndarray:
        series = np.diff(curves(batch, self.signal, _FRAMES).astype(float), self.d)
        coefficients, innovations = fit_arma(series, self.p, self.q)
        return np.column_stack([coefficients, np.log(innovations + 1e-12)])


def fit_arma(series: np.ndarray, p: int, q: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its `p` autoregressive and `q` moving-average coefficients, and the standard deviation of its
    innovations, by the two regressions of Hannan and Rissanen.
    """
    series = series - series.mean(axis=1, keepdims=True)
    _, errors = _regress(_lags(series, _LONG_ORDER), series[:, _LONG_ORDER:])
    count = errors.shape[1] - q
    past = np.concatenate([_lags(series, p)[:, -count:], _lags(errors, q)], axis=2)
    coefficients, innovations = _regress(past, series[:, -count:])
    return coefficients, innovations.std(axis=1)


def _lags(series: np.ndarray, order: int) -> np.ndarray:
    """Rows × times from `order` on × the values before each, the latest first."""
    return sliding_window_view(series, order + 1, axis=1)[:, :, ::-1][:, :, 1:]


def _regress(past: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares for each row. The slight ridge settles series so smooth that their lags are collinear."""
    past = np.ascontiguousarray(past)
    ridge = (1e-9 * (present**2).sum(axis=1) + 1e-30)[:, None, None] * np.eye(past.shape[2])
    coefficients = np.linalg.solve(past.mT @ past + ridge, past.mT @ present[:, :, None])
    return coefficients[:, :, 0], present - (past @ coefficients)[:, :, 0]
