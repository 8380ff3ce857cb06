import numpy as np
import pytest
from scipy import optimize, special, stats

from kinehub.analysis import fit_psychometric, psychometric_curve

LEVELS = np.linspace(0, 1, 7)


def test_intervals_hold_the_truth_about_nineteen_times_in_twenty():
    random = np.random.default_rng(0)
    thresholds, slopes = random.uniform(0.3, 0.7, (600, 1)), random.uniform(1.5, 4, (600, 1))
    chances = 0.02 + 0.96 * special.expit(4 * slopes * (LEVELS - thresholds))
    fits = fit_psychometric(LEVELS, random.binomial(10, chances), 10)
    assert not fits["threshold"].has_nulls() and abs((fits["threshold"] - thresholds[:, 0]).mean()) < 0.01
    for name, truth in (("threshold", thresholds[:, 0]), ("slope", slopes[:, 0])):
        low, high = fits[f"{name}_low", f"{name}_high"].to_numpy().T
        assert 0.92 < ((low < truth) & (high > truth)).mean() < 0.99


def test_many_trials_give_the_maximum_likelihood_in_any_unit():
    levels, chosen = np.array([100, 150, 220, 260, 300, 400]), np.array([6, 14, 69, 131, 173, 195])

    def misfit(guess):
        return -stats.binom.logpmf(chosen, 200, psychometric_curve(levels, guess[0], guess[1] / 1000, guess[2])).sum()

    best = optimize.minimize(misfit, [250, 5, 0.02], method="Nelder-Mead").x
    fit = fit_psychometric(levels, chosen, 200).row(0, named=True)
    assert fit["threshold"] == pytest.approx(best[0], abs=1) and fit["slope"] == pytest.approx(best[1] / 1000, 0.04)


def test_answers_without_overlap_put_the_threshold_between_their_levels():
    fit = fit_psychometric(LEVELS, [0, 0, 0, 10, 10, 10, 10], 10).row(0, named=True)
    assert LEVELS[2] < fit["threshold_low"] < fit["threshold_high"] < LEVELS[3] and fit["slope_low"] > 3


@pytest.mark.parametrize("chosen", [[5] * 7, [0] * 7, [10] * 7, [10, 9, 8, 5, 2, 1, 0], [0, 0, 0, 0, 0, 1, 3]])
def test_answers_that_do_not_rise_through_one_half_get_no_threshold(chosen):
    assert set(fit_psychometric(LEVELS, chosen, 10).row(0)) == {None}


@pytest.mark.parametrize(
    ("levels", "chosen", "message"),
    [
        ([0, 1], [1, 2], "3 to 101"),
        ([0, 1, np.nan], [1, 2, 3], "finite"),
        ([0, 1, 2], [1, 2], "each of 3 levels"),
        ([0, 1, 2], [0.1, 0.5, 0.9], "not shares"),
        ([0, 1, 2], [1, 2, 11], "number of trials"),
    ],
)
def test_bad_counts_are_refused(levels, chosen, message):
    with pytest.raises(ValueError, match=message):
        fit_psychometric(levels, chosen, 10)
