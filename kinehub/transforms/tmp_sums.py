"""All that temporal movement primitives need to know of a dataset: sums per clip length, which can be merged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.chebyshev import chebpts1, chebvander

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_batches

_POLYNOMIALS_PER_POINT = 3  # they span a kernel one grid step wide to within 1e-8


@dataclass(frozen=True)
class Sums:
    """Sums over clips X (channels × frames). `a + b` is the sums of both sets of clips.

    They do not depend on the kernel, so one pass serves every number of primitives and every width.
    """

    size: int  # the number of polynomials that stand for a long clip
    products: dict[int, np.ndarray]  # XᵀX for each length, with X as its first frame and the changes from that
    channels: dict[int, int]  # the number of rows of all X, for each length
    squares: float
    variation: float  # each channel's variance in time, summed
    kernels: dict[int, np.ndarray]  # for each number of points: summed variance, summed width, clips with a width

    @classmethod
    def of(cls, clips: Clips, points: Sequence[int]) -> "Sums":
        """One pass over the clips, for grids of these sizes."""
        return reduce(add, map_batches(partial(cls._of_batch, points), clips, "TMP"))

    @classmethod
    def _of_batch(cls, points: Sequence[int], batch: Batch) -> "Sums":
        values = batch.without_gaps("TMP").reshape(len(batch.values), -1)
        size, squares, variation = _POLYNOMIALS_PER_POINT * max(*points, 20), 0.0, 0.0
        products, channels = {}, {}
        # Each clip on each grid, followed by a row of zeros for its autocovariance to run into.
        gridded, done = {count: np.zeros((len(batch), values.shape[1] + 1, count), np.float32) for count in points}, 0
        for rows, frames in batch.by_length():
            length, clips = frames.shape[1], values.take(frames.T, axis=0)
            for count, grid in gridded.items():
                np.matmul(clips.transpose(1, 2, 0), _to_grid(length, count), out=grid[done : done + len(rows), :-1])
            columns, done = clips.reshape(length, -1), done + len(rows)
            # With the first posture kept apart, single precision is enough for all but long clips.
            columns = columns.astype(np.float32 if length <= 2 * size else float, copy=False)
            first = columns[0].copy()
            columns -= first
            moved, totals = np.vecdot(columns, columns).sum(dtype=float), np.ones(length, first.dtype) @ columns
            if length > 2 * size:  # a row per polynomial in place of one per frame: enough for any smooth curve
                columns = chebvander(np.linspace(-1, 1, length, endpoint=False), size - 1).T @ columns
            stacked = np.vstack([first, columns])
            products[length], channels[length] = (stacked @ stacked.T).astype(float), len(first)
            squares += moved + 2 * float(totals @ first) + length * products[length][0, 0]
            variation += moved / length - float(totals @ totals) / length**2
        kernels = {count: _kernel_sums(grid) for count, grid in gridded.items()}
        return cls(size, products, channels, float(squares), float(variation), kernels)

    def __add__(self, other: "Sums") -> "Sums":
        if self.kernels.keys() != other.kernels.keys():
            raise ValueError(f"Expected sums for the points {list(self.kernels)}, but got {list(other.kernels)}.")

        def merged(name: str) -> dict:
            own, others = getattr(self, name), getattr(other, name)
            return own | others | {key: own[key] + others[key] for key in own.keys() & others.keys()}

        squares, variation = self.squares + other.squares, self.variation + other.variation
        return Sums(self.size, merged("products"), merged("channels"), squares, variation, merged("kernels"))

    @property
    def samples(self) -> int:
        return sum(length * count for length, count in self.channels.items())

    def kernel(self, points: int) -> tuple[float, float]:
        """The variance and width that the paper's rule gives."""
        variance, width, clips = self.kernels[points]
        return variance / sum(self.channels.values()), width / clips if clips else points / 4

    def series(self, curves: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Polynomials × curves: the Chebyshev series of smooth curves, given as a function of the share of a clip."""
        nodes = chebpts1(self.size)
        series = chebvander(nodes, self.size - 1).T @ curves((nodes + 1) / 2) * (2 / self.size)
        series[0] /= 2
        return series

    def scatter(self, curves: np.ndarray, series: np.ndarray) -> np.ndarray:
        """RᵀXᵀXR over the clips of one length, for curves R given both ways: frames × curves, and as a `series`."""
        stacked = np.vstack([curves.sum(axis=0), series if len(curves) > 2 * self.size else curves])
        return stacked.T @ self.products[len(curves)] @ stacked


def _to_grid(frames: int, points: int) -> np.ndarray:
    """Frames × points: hold each end for half the clip, Fourier-resample to twice the grid, and keep the middle."""
    pad = frames // 2
    total, band = frames + 2 * pad, min(points, (frames + 2 * pad) // 2)
    steps = 2 * points * np.arange(total)[:, None] - total * np.arange(points // 2, points // 2 + points)
    angles = (steps.astype(np.float32) + 1e-6) * (np.pi / (2 * points * total))
    if 2 * band == total:  # the Dirichlet kernel, in which the highest frequency of an even length counts once
        padded = np.sin(total * angles) / (total * np.tan(angles))
    else:
        padded = np.sin((2 * band + 1) * angles) / (total * np.sin(angles))
    padded[pad] += padded[:pad].sum(axis=0)
    padded[pad + frames - 1] += padded[pad + frames :].sum(axis=0)
    return padded[pad : pad + frames]


def _kernel_sums(grid: np.ndarray) -> np.ndarray:
    """A clip's width is the spread of the positive part of its autocovariance, with its channels end to end."""
    clips, _, points = grid.shape
    reach, flat = points // 2, grid.reshape(clips, -1)[:, :-points]
    shifted = sliding_window_view(grid.reshape(clips, -1), flat.shape[1], axis=1)[:, : reach + 1]
    products = np.vecdot(shifted, flat[:, None]).astype(float)
    means = (grid @ np.full(points, 1 / points, np.float32))[:, :-1].astype(float)
    lags = np.abs(np.arange(-reach, reach))
    mass = np.maximum(products / flat.shape[1] - means.mean(axis=1, keepdims=True) ** 2, 0)[:, lags]
    mass = mass[mass.any(axis=1)]
    variance = products[:, 0].sum() / points - np.vdot(means, means)
    return np.array([variance, np.sqrt(mass @ lags**2 / mass.sum(axis=1)).sum(), len(mass)])
