import json

import numpy as np
import pytest
from scipy import stats

from kinehub import perception
from kinehub.perception.answers import schedule


def test_the_papers_mean_and_spread_give_its_t_value():
    shares = 0.758 + 0.1974 * stats.zscore(np.repeat([0, 1], [20, 25]), ddof=1)
    test, error = perception.t_test(shares), 0.1974 / 45**0.5
    assert "75.80% (SD 19.74%" in str(test) and "t(44) = 8.77, p < 0.001, d = 1.31" in str(test)
    assert (test.low, test.high) == pytest.approx((0.758 - 2.0154 * error, 0.758 + 2.0154 * error), abs=1e-5)  # t table


# Who always says left scores 7 or 8 of 15, and the test then rejects exactly when 30 of the 45 score alike.
@pytest.mark.parametrize(("left", "rate"), [(0.5, 0.05), (0.8, 0.05), (1.0, 2 * stats.binom.sf(29, 45, 0.5))])
@pytest.mark.slow
def test_guessers_are_called_significant_about_one_time_in_twenty(left, rate):
    random = np.random.default_rng(0)
    orders = np.array([[side == "left" for _, side in schedule(15, random)] for _ in range(10_000)])
    targets = orders[random.integers(len(orders), size=(3000, 45))]
    scores = (targets == (random.random(targets.shape) < left)).mean(axis=2)
    assert np.mean([perception.t_test(study).p < 0.05 for study in scores]) == pytest.approx(rate, abs=0.012)


def test_every_schedule_shows_each_pair_once_on_balanced_sides():
    random = np.random.default_rng(0)
    orders = [schedule(15, random) for _ in range(300)]
    assert all(sorted(pair for pair, _ in order) == list(range(1, 16)) for order in orders)
    assert {sum(side == "left" for _, side in order) for order in orders} == {7, 8}
    assert len({order[0] for order in orders}) == 30


@pytest.mark.parametrize(
    ("effect", "wanted", "needed"), [(0.2, 0.8, 199), (0.5, 0.8, 34), (-0.8, 0.8, 15), (0.5, 0.95, 54)]
)
def test_sample_sizes_are_those_of_the_tables(effect, wanted, needed):
    assert perception.sample_size(effect, wanted) == needed
    critical, t = stats.t.ppf(0.975, needed - 1), stats.nct(needed - 1, abs(effect) * needed**0.5)
    assert perception.power(needed, effect) == pytest.approx(t.sf(critical) + t.cdf(-critical))


def test_power_command(cli):
    assert json.loads(cli("study", "power", "--accuracy", 0.6, "--sd", 0.2, "--json"))["participants"] == 34
    assert cli("study", "power", "--effect", 100).startswith("2 finished")
    assert "Divide percentages" in cli("study", "power", "--accuracy", 60, fails=True)
    assert "over a million" in cli("study", "power", "--accuracy", 0.5, fails=True)


def test_shares_that_differ_only_by_rounding_get_no_test():
    assert perception.t_test([0.1 + 0.2, 0.3]).p is None
