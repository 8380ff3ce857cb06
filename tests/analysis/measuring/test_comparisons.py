import numpy as np
import polars as pl
import pytest
from scipy import stats
from walker import walker

from kinehub.analysis import compare_curves, compare_measures, measure_cycles, reliability

# Student's sleep data: the extra hours of ten people under two drugs.
SLEEP = [[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0], [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]]
# Shrout and Fleiss (1979), table 2: six targets by four judges.
JUDGED = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])


def sleep(paired=True):
    rows = [(f"p{n if paired else (drug, n)}", drug, x) for drug in (0, 1) for n, x in enumerate(SLEEP[drug])]
    return pl.DataFrame(rows, ["subject", "label", "hours"], orient="row")


def cycles_of(a, b, paired):
    """From people × repetitions × points."""
    tables = []
    for label, values in {"a": a, "b": b}.items():
        person, _, point = np.indices(values.shape).reshape(3, -1)
        subject = person + (100 if label == "b" and not paired else 0)
        tables.append(pl.DataFrame({"subject": subject, "label": label, "percent": point, "knee": values.ravel()}))
    return pl.concat(tables)


def test_conditions_of_the_same_people_are_paired():
    row = compare_measures(sleep()).row(0, named=True)
    assert row["paired"]
    figures = [row[name] for name in ("difference", "t", "df", "p", "low", "high")]
    assert figures == pytest.approx([1.58, 4.0621, 9, 0.002833, 0.7001142, 2.4598858], rel=1e-3)  # as R prints them
    assert row["effect_size"] == pytest.approx(4.0621 / np.sqrt(10) * (1 - 3 / 35), rel=1e-3)
    shares = stats.nct.cdf(row["t"], 9, np.sqrt(10) * np.array([row["effect_low"], row["effect_high"]]))
    assert shares == pytest.approx([0.975, 0.025])


def test_groups_get_welchs_test():
    row = compare_measures(sleep(paired=False), levels=[1, 0]).row(0, named=True)
    figures = [row[name] for name in ("t", "df", "p", "low", "high", "effect_size")]
    assert figures == pytest.approx([-1.8608, 17.776, 0.07939, -3.3654832, 0.2054832, -0.797], rel=1e-3)


def test_repetitions_do_not_count_as_people():
    assert compare_measures(pl.concat([sleep()] * 30))["p"][0] == pytest.approx(0.002833, rel=1e-3)


def test_many_measures_are_corrected_for():
    noise = np.random.default_rng(0).normal(size=(3, 20))
    table = sleep().with_columns(**{f"m{n}": pl.col("hours") + n * noise[n - 1] for n in (1, 2, 3)})
    holm, fdr = (compare_measures(table, correction=name).sort("p") for name in ("holm", "fdr"))
    assert holm["p_adjusted"][:2].to_list() == pytest.approx([4 * holm["p"][0], 3 * holm["p"][1]])
    assert fdr["p_adjusted"].to_numpy() == pytest.approx(stats.false_discovery_control(fdr["p"].to_numpy()))


def test_a_missing_condition_and_a_constant_measure_are_named():
    with pytest.warns(UserWarning, match="p9 has no 1"):
        assert compare_measures(sleep()[:-1])["people_a"][0] == 9
    with pytest.warns(UserWarning, match=r"height \(does not vary"):
        result = compare_measures(sleep().with_columns(height=0.1 + 0.2))
    assert result["p_adjusted"].to_list() == [result["p"][0], None]


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (sleep(), {"levels": [0, 2]}, "Unknown label '2'"),
        (sleep()[:10], {}, "2 to 12 groups or conditions in the column label, but got 0"),
        (sleep(), {"by": "lable"}, "Did you mean 'label'"),
        (sleep(False)[9:], {}, "at least 2 people in each group, but 0 has"),
        (sleep()[[0, 0, 10, 10]], {}, "at least 2 people with both"),
        (sleep(False), {"paired": True}, "has no 1"),
        (sleep()[[0, 1, 2, 12, 13, 14]], {}, "p2 is in both"),
        (sleep().with_columns(sparc=1, point=pl.Series(["left_wrist", "pelvis"] * 10)), {}, "got pelvis, wrist"),
        (sleep().with_columns(hours=1), {}, "does not vary"),
        (sleep().with_columns(subject=None), {}, "who moved"),
        (sleep().with_columns(length_unit=pl.Series(["m", "px"] * 10)), {}, "length_unit is m, px"),
    ],
)
def test_a_design_that_cannot_be_tested_is_refused(table, settings, message):
    with pytest.raises(ValueError, match=message):
        compare_measures(table, **settings)


def test_reliability_of_shrout_and_fleiss_example():
    person, judge = np.indices(JUDGED.shape).reshape(2, -1)
    table = pl.DataFrame({"subject": person, "session": judge, "score": JUDGED.ravel()})
    row = reliability(table).row(0, named=True)
    assert (row["icc"], row["icc_low"], row["icc_high"]) == pytest.approx((0.29, 0.019, 0.76), abs=0.002)
    assert row["sdc"] == pytest.approx(1.96 * np.sqrt(2 * JUDGED.var(axis=1, ddof=1).mean()))
    with pytest.warns(UserWarning, match="0 has no session 0"):
        assert reliability(table[1:])["people"][0] == 5
    with pytest.raises(ValueError, match="at least 3 people"):
        reliability(table[:8])
    assert reliability(table.with_columns(score="subject"))["icc", "icc_low", "sdc"].row(0) == pytest.approx((1, 1, 0))


@pytest.mark.parametrize(("paired", "sizes"), [(True, (7, 7)), (False, (5, 6))])
@pytest.mark.parametrize("has_gap", [False, True])
def test_curves_agree_with_scipys_permutation_test(paired, sizes, has_gap):
    random = np.random.default_rng(1)
    a, b = (random.normal(size=(size, 3, 12)) for size in sizes)
    b[:, :, 4:7] += 3
    if has_gap:
        a[0, :, 5] = np.nan
    result = compare_curves(cycles_of(a, b, paired))
    a, b = a.mean(axis=1), b.mean(axis=1)

    def t_of(first, second):
        return (stats.ttest_rel if paired else stats.ttest_ind)(second, first, nan_policy="omit").statistic

    assert result.tests["t"].to_numpy() == pytest.approx(t_of(a, b))
    assert result.stretches["curve", "start", "end"].rows() == [("knee", 4, 6)]
    assert "Knee is higher in b than in a from 4 to 6 %" in result.describe()
    assert result.curves.filter(level="b")["sd"].to_numpy() == pytest.approx(b.std(axis=0, ddof=1))
    if not has_gap:
        both = np.vstack([a, b])

        def largest(first, second, axis):
            test = stats.ttest_rel if paired else stats.ttest_ind
            return np.abs(test(both[second.astype(int)], both[first.astype(int)], axis=-2).statistic).max(axis=-1)

        people, kind = np.split(np.arange(len(both)), [len(a)]), "samples" if paired else "independent"
        null = stats.permutation_test(people, largest, permutation_type=kind, vectorized=True).null_distribution
        wanted = (null[:, None] >= np.abs(t_of(a, b)) - 1e-9).mean(axis=0)
        assert result.tests["p_adjusted"].to_numpy() == pytest.approx(wanted)


@pytest.mark.slow
def test_many_strides_of_few_people_find_no_more_than_chance():
    random, found = np.random.default_rng(0), 0
    for _ in range(150):
        a, b = random.normal(size=(2, 6, 1, 8)).cumsum(axis=3) + random.normal(0, 0.2, (2, 6, 20, 8))
        found += len(compare_curves(cycles_of(a, b, paired=False)).stretches) > 0
    assert 2 <= found <= 14


def test_too_few_people_and_constant_curves_are_said_to_be_so():
    a, b = np.random.default_rng(0).normal(size=(2, 4, 2, 5))
    with pytest.warns(UserWarning, match="least possible is 0.12"):
        assert "too few people" in compare_curves(cycles_of(a, b + 100, paired=True)).describe()
    with pytest.raises(ValueError, match="constant"):
        compare_curves(cycles_of(0 * a, 0 * b, paired=True))


def test_the_strides_of_both_sides_give_one_curve():
    cycles = measure_cycles(walker(subject="ann"), "heel", segment="strides")
    left, right = (
        cycles.filter(side=side).group_by("percent").agg(pl.mean("knee_flexion", "speed")).sort("percent")
        for side in ("left", "right")
    )
    assert left["knee_flexion"].to_numpy() == pytest.approx(right["knee_flexion"].to_numpy(), abs=2)
    assert left["speed"][30] < 0.05 < 2 < left["speed"][80]
