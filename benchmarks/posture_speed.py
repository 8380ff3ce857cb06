"""TMP against the optimiser of Farahmandi and Blohm, and Legendre against a least-squares call per clip.

All on UTD-MHAD centred on the pelvis, in processor time. Run with OMP_NUM_THREADS=1. It takes about a minute.
"""

import time

import numpy as np
import torch
from scipy.signal import resample
from scipy.stats import multivariate_normal, norm

from kinehub import load_dataset
from kinehub.analysis.features.primitives import search_primitives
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


def prior(kernel, segments):
    """The covariance on the grid, its inverse, and points × frames for each length of segment."""
    covariance = kernel.against_grid(np.arange(POINTS)) + JITTER * np.eye(POINTS)
    precision = np.linalg.inv(covariance)
    return covariance, precision, {n: (kernel.at_frames(n) @ precision).T for n in {x.shape[1] for x in segments}}


def paper_fit(segments, kernel):
    """100 Adam steps and 30 L-BFGS steps, a segment at a time, under the authors' rule for stopping early.

    Returns the curves, the weights and the number of steps taken.
    """
    _, precision, resamplers = prior(kernel, segments)
    resamplers = {n: torch.tensor(resampler) for n, resampler in resamplers.items()}
    curves, weights = first_guess(segments)
    curves, weights = torch.tensor(curves, requires_grad=True), [torch.tensor(w, requires_grad=True) for w in weights]
    data, precision, parameters = list(map(torch.tensor, segments)), torch.tensor(precision), [curves, *weights]

    def closure():
        adam.zero_grad()
        errors = sum(((x - w @ curves @ resamplers[x.shape[1]]) ** 2).sum() for x, w in zip(data, weights, strict=True))
        priors = sum((w**2).sum() for w in weights) + (curves @ precision * curves).sum()
        (loss := errors / (2 * NOISE**2) + priors / 2).backward()
        return loss

    adam, lbfgs = torch.optim.Adam(parameters, 1e-3), torch.optim.LBFGS(parameters, 1, max_iter=20, history_size=100)
    gradients = []
    for optimizer in [adam] * 100 + [lbfgs] * 30:
        optimizer.step(closure)
        gradients.append(torch.cat([parameter.grad.ravel() for parameter in parameters]).norm())
        if gradients[-1] < 5e-4 * gradients[0]:
            break
    return curves.detach().numpy(), torch.stack(weights).detach().numpy(), len(gradients)


def quality(segments, kernel, curves, weights):
    """The log posterior and the pooled VAF of either fit, from its own curves and weights."""
    covariance, _, resamplers = prior(kernel, segments)
    errors = np.hstack([x - w @ curves @ resamplers[x.shape[1]] for x, w in zip(segments, weights, strict=True)])
    log_posterior = norm.logpdf(errors, scale=NOISE).sum() + norm.logpdf(weights).sum()
    log_posterior += multivariate_normal(cov=covariance).logpdf(curves).sum()
    vaf = 1 - np.mean(errors**2) / np.mean([x.var(axis=1) for x in segments])
    return f"log posterior {log_posterior:,.0f}; VAF {vaf:.3f}"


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
    fast, model = timed(lambda: TMP(PRIMITIVES, POINTS).fit(clips), 15)
    encoding, weights = timed(lambda: model.transform(clips))
    search = timed(lambda: search_primitives(clips))[0]
    segments = [clip.values.reshape(len(clip.values), -1).T.astype(float) for clip in clips]
    kernel = Kernel(POINTS, model.variance_, model.width_)
    found = quality(segments, kernel, model.primitives_, weights.reshape(len(clips), -1, PRIMITIVES).astype(float))
    print(f"TMP: {fast:.4f} s, set-up included, and {encoding:.4f} s to encode the clips; {found}")
    paper_fit(segments[:2], kernel)  # torch imports much on an optimiser's first step, which is not the method's cost
    slow, (*fit, steps) = timed(lambda: paper_fit(segments, kernel), 1)
    print(f"The paper's optimiser: {slow:.1f} s for {steps} steps; {quality(segments, kernel, *fit)}")
    print(
        f"TMP is {slow / fast:,.0f} times as fast. The 7 × 7 search: {search:.2f} s, {search / slow:.3f} of that fit."
    )
