"""How well psychometric fits recover simulated observers, and their speed beside psignifit."""

import time

import numpy as np
from psignifit import psignifit
from scipy import special, stats

from kinehub.analysis import fit_psychometric
from kinehub.perception.statistics import mean_interval

LEVELS = np.linspace(0, 1, 7)
SHAPES = {"logistic": lambda x: special.expit(4 * x), "normal": lambda x: stats.norm.cdf(np.sqrt(2 * np.pi) * x)}


def observers(count, repeats, shape="logistic", seed=1):
    """Their thresholds, their slopes, and their answers for the target at each level."""
    random = np.random.default_rng(seed)
    thresholds, slopes = random.normal(0.45, 0.1, (count, 1)), 2.5 * random.lognormal(0, 0.4, (count, 1))
    lapses = random.uniform(0, 0.05, (count, 1))
    chances = lapses + (1 - 2 * lapses) * SHAPES[shape](slopes * (LEVELS - thresholds))
    return thresholds[:, 0], slopes[:, 0], random.binomial(repeats, chances)


def held(fits, name, truth):
    return ((fits[f"{name}_low"] <= truth) & (fits[f"{name}_high"] >= truth)).mean()


for repeats, shape in ((4, "logistic"), (10, "logistic"), (40, "logistic"), (10, "normal")):
    thresholds, slopes, chosen = observers(6000, repeats, shape)
    fits = fit_psychometric(LEVELS, chosen, repeats)
    errors = (fits["threshold"] - thresholds).drop_nulls().to_numpy()
    groups = [mean_interval(group["threshold"].drop_nulls().to_numpy()) for group in fits.iter_slices(12)]
    print(
        f"7 levels × {repeats}, {shape} observers: {len(errors) / len(fits):.1%} fitted; threshold's bias "
        f"{errors.mean():+.4f}, RMS error {np.sqrt(np.mean(errors**2)):.3f}; intervals hold "
        f"{held(fits, 'threshold', thresholds):.1%} of thresholds, {held(fits, 'slope', slopes):.1%} of slopes, and "
        f"the mean threshold in {np.mean([low <= 0.45 <= high for _, low, high in groups]):.1%} of groups of 12"
    )
guesses = np.random.default_rng(0).binomial(10, 0.5, (2000, 7))
print(f"guessers who get a threshold: {fit_psychometric(LEVELS, guesses, 10)['threshold'].count() / 2000:.1%}")

chosen = observers(8, 10)[2]
start = time.process_time()
ours = [fit_psychometric(LEVELS, row, 10)["threshold"][0] for row in chosen]
singly = time.process_time() - start
fit_psychometric(LEVELS, chosen, 10)
middle = time.process_time()
options = {"experiment_type": "equal asymptote", "sigmoid": "logistic", "fixed_parameters": {"eta": 0}}
theirs = [psignifit(np.column_stack([LEVELS, row, [10] * 7]), **options) for row in chosen]
peer = time.process_time() - middle
gap = max(abs(own - fit.parameter_estimate["threshold"]) for own, fit in zip(ours, theirs, strict=True))
print(
    f"8 observers: {singly:.3f} s one by one, {middle - start - singly:.3f} s together; psignifit {peer:.2f} s; "
    f"thresholds differ by at most {gap:.3f}"
)
