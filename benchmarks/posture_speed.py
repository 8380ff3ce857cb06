"""TMP against the optimiser of Farahmandi and Blohm, and Legendre against a least-squares call per clip.

All on UTD-MHAD centred on the pelvis, in processor time. Run with OMP_NUM_THREADS=1. The baseline takes minutes.
"""

import time

import numpy as np
import torch
from scipy.signal import resample

from kinehub import load_dataset
from kinehub.analysis.primitives import search_primitives
from kinehub.transforms import TMP, BodyFrame, Legendre, legendre
from kinehub.transforms.tmp_solver import JITTER, Kernel

PRIMITIVES, POINTS, NOISE = 5, 35, 0.03


def timed(function, repeats=5):
    """The median seconds, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return float(np.median(seconds)), result


def first_guess(segments):
    """An uncentred SVD of a random half of the segments, resampled to the grid."""
    random = np.random.default_rng(42)
    chosen = random.permutation(len(segments))[: len(segments) // 2]
    padded = (np.pad(segments[row], [(0, 0), (segments[row].shape[1] // 2,) * 2], "edge") for row in chosen)
    gridded = np.vstack([resample(x, 2 * POINTS, axis=1)[:, POINTS // 2 :][:, :POINTS] for x in padded])
    left, sizes, right = np.linalg.svd(gridded, full_matrices=False)
    known = left[:, :PRIMITIVES].reshape(len(chosen), -1, PRIMITIVES)
    weights = known.mean(axis=0) + random.normal(0, 0.1, (len(segments), *known.shape[1:]))
    weights[chosen] = known
    return sizes[:PRIMITIVES, None] * right[:PRIMITIVES], weights


def paper_fit(segments, kernel):
    """100 Adam steps and 30 L-BFGS steps, a segment at a time. Returns the log posterior and the pooled VAF."""
    covariance = kernel.against_grid(np.arange(POINTS)) + JITTER * np.eye(POINTS)
    precision = np.linalg.inv(covariance)
    resamplers = {n: torch.tensor(kernel.at_frames(n) @ precision).T for n in {x.shape[1] for x in segments}}
    curves, weights = first_guess(segments)
    curves, weights = torch.tensor(curves, requires_grad=True), [torch.tensor(w, requires_grad=True) for w in weights]
    data, precision, parameters = list(map(torch.tensor, segments)), torch.tensor(precision), [curves, *weights]

    def energy():
        errors = sum(((x - w @ curves @ resamplers[x.shape[1]]) ** 2).sum() for x, w in zip(data, weights, strict=True))
        priors = sum((w**2).sum() for w in weights) + (curves @ precision * curves).sum()
        return errors / (2 * NOISE**2) + priors / 2, errors

    def closure():
        adam.zero_grad()
        (loss := energy()[0]).backward()
        return loss

    def gradient():
        return torch.cat([parameter.grad.ravel() for parameter in parameters]).norm()

    adam, lbfgs = torch.optim.Adam(parameters, 1e-3), torch.optim.LBFGS(parameters, 1, max_iter=20, history_size=100)
    closure()
    first = gradient()
    for optimizer in [adam] * 100 + [lbfgs] * 30:
        optimizer.step(closure)
        if gradient() < 5e-4 * first:
            break
    loss, errors = (value.item() for value in energy())
    samples, unknowns = sum(x.size for x in segments), sum(parameter.numel() for parameter in parameters)
    constants = samples * np.log(2 * np.pi * NOISE**2) + unknowns * np.log(2 * np.pi)
    constants += PRIMITIVES * np.linalg.slogdet(covariance)[1]
    return -loss - constants / 2, 1 - errors / samples / np.mean([x.var(axis=1) for x in segments])


def compare_legendre(clips, degree):
    arrays = [clip.values.reshape(len(clip.values), -1) for clip in clips]

    def afresh():
        legendre._projection.cache_clear()
        return Legendre(degree).transform(clips)

    slow, expected = timed(lambda: [np.linalg.lstsq(legendre.basis(len(x), degree), x)[0].T.ravel() for x in arrays])
    first, (fast, found) = timed(afresh)[0], timed(lambda: Legendre(degree).transform(clips), 15)
    print(
        f"Legendre({degree}): {1000 * fast:.1f} ms ({1000 * first:.1f} ms on the first call); lstsq per clip "
        f"{1000 * slow:.0f} ms; {slow / fast:.0f} times as fast;"
        f" largest difference {np.abs(found - expected).max():.0e}"
    )


if __name__ == "__main__":
    clips = BodyFrame("frame", heading=False, size=False).transform(list(load_dataset("utd-mhad").values()))
    for degree in (0, 5, 9):
        compare_legendre(clips, degree)
    fast, model = timed(lambda: TMP(PRIMITIVES, POINTS).fit(clips))
    search = timed(lambda: search_primitives(clips))[0]
    print(f"TMP: {fast:.3f} s, set-up included; log posterior {model.log_posterior_:,.0f}; VAF {model.vaf_:.3f}")
    segments = [clip.values.reshape(len(clip.values), -1).T.astype(float) for clip in clips]
    slow, (log_posterior, vaf) = timed(lambda: paper_fit(segments, Kernel(POINTS, model.variance_, model.width_)), 1)
    print(f"The paper's optimiser: {slow:.1f} s; log posterior {log_posterior:,.0f}; VAF {vaf:.3f}")
    print(
        f"TMP is {slow / fast:,.0f} times as fast. The 7 × 7 search: {search:.2f} s, {search / slow:.3f} of that fit."
    )
