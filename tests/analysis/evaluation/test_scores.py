import json

import numpy as np
import polars as pl
import pytest
from graded import raises
from scipy.stats import spearmanr, ttest_rel
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.pipeline import make_pipeline

from kinehub import Clips, analysis, plots, save_dataset, write, zoo
from kinehub.transforms import Legendre


@pytest.fixture(scope="module")
def clips():
    return raises(6, 5)


@pytest.fixture(scope="module")
def result(clips):
    return analysis.cross_validate(small(), clips, folds=3, target="rating")


def small(**settings):
    return zoo.create("quick-regressor", mixtures=20, **settings)


def test_figures_equal_those_of_other_libraries(clips, result):
    actual = clips.column("rating")
    medians = [np.median(actual[result.folds != fold]) for fold in result.folds]
    assert result.mae == pytest.approx(mean_absolute_error(actual, result.predicted))
    assert result.spearman == pytest.approx(spearmanr(actual, result.predicted).statistic)
    assert result.baseline_mae == pytest.approx(mean_absolute_error(actual, medians))
    assert (result.protocol, result.mae < result.baseline_mae / 2) == ("3 folds by subject", True)
    assert result.predictions.group_by("subject").agg(pl.n_unique("fold"))["fold"].max() == 1
    assert sum(len(trace.x) for trace in plots.predicted_scores(result).data[1:]) == len(clips)


def test_scores_of_people_that_the_movement_does_not_tell_cannot_be_predicted(clips):
    names, person = np.unique(clips.subjects, return_inverse=True)
    scores = np.random.default_rng(0).normal(size=len(names))[person]
    result = analysis.cross_validate(small(), clips, folds=3, y=scores)
    assert result.mae > 0.8 * result.baseline_mae


def test_results_reopen_with_or_without_intervals_and_compare(clips, result, store):
    plain = analysis.cross_validate(make_pipeline(Legendre(0), Ridge()), clips, folds=3, target="rating")
    assert plain.summary()["coverage"] is None
    for name, each in (("quick", result), ("plain", plain)):
        each.save(name)
        assert analysis.load_result(name).summary() == each.summary()
        assert analysis.load_result(name).predictions.equals(each.predictions)
    comparison = analysis.compare(plain, result)
    assert comparison.gain == pytest.approx(plain.mae - result.mae)
    assert comparison.p_value_by_subject == pytest.approx(
        ttest_rel(plain.by_subject["mae"], result.by_subject["mae"]).pvalue
    )


def test_learned_and_unscored_clips_are_left_out(clips):
    ratings = np.where(np.arange(len(clips)) == 29, np.nan, clips.column("rating"))
    model = small(target="rating").fit(clips[:15])
    result = analysis.evaluate(model, clips.with_columns(rating=ratings))
    assert result.protocol == "held-out people; left out 15 clips that it learned from; left out 1 clip with no rating"
    assert (len(result.ids), result.left_out, result.baseline[0]) == (14, 16, np.median(ratings[:15]))
    with pytest.raises(ValueError, match="learned from all"):
        analysis.evaluate(model, clips[:15])
    tuned = analysis.cross_validate(
        zoo.create("transfer-regressor", init=zoo.create("transfer-regressor").fit(clips[:15], ratings[:15])),
        clips,
        folds=2,
        target="degrees",
    )
    assert list(tuned.ids) == list(clips.ids[15:])


def test_a_classifier_learns_any_column_and_remembers_it(clips, tmp_path):
    graded = clips.with_columns(high=[None, *(clips.column("degrees")[1:] > 100).astype(float)])
    with pytest.warns(UserWarning, match="no high"):
        model = zoo.create("quick", mixtures=20).fit(graded[:20], target="high")
    loaded = zoo.load(model.save(tmp_path / "model"))
    result = analysis.evaluate(loaded, graded)
    assert (list(loaded.classes_), result.target, result.accuracy >= 0.8) == (["0", "1"], "high", True)
    assert "target='high'" in loaded.card()
    assert analysis.cross_validate(model, graded, folds=2).left_out == 1
    assert not model.fit(graded, graded.column("side")).target_
    with pytest.raises(ValueError, match="quick-regressor"):
        model.fit(graded, target="rating")


@pytest.mark.slow
def test_the_shell_trains_scores_ranks_and_predicts(clips, cli, store, tmp_path):
    save_dataset({"train": clips[:20], "test": clips[20:]}, "raises")
    few = ("--set", "mixtures=20")
    assert "mean absolute error" in cli(
        "train", "quick-regressor", "raises", "--target", "rating", *few, "--name", "mine"
    )
    assert "--target rating" in zoo.load("mine").command_
    assert "guessing the median" in cli("evaluate", "mine", "raises")
    figures = json.loads(
        cli("evaluate", "quick-regressor", "raises", "--target", "rating", *few, "--save", "folds", "--json")
    )
    assert (figures["clips"], len(figures["by_subject"])) == (30, 6)
    assert "Accuracy 100.0%" in cli("evaluate", "quick", "raises", "--target", "side", *few, "--save", "sides")
    assert "over 2 people" in cli("compare", "mine", "transfer-regressor", "raises")
    assert "one of each" in cli("compare", "folds", "sides", fails=True)
    assert "Columns of numbers" in cli("train", "quick-regressor", "raises", "--name", "other", fails=True)

    saved = analysis.saved_results()[0]
    assert analysis.leaderboard("raises", analysis.results_on("raises", saved)).is_empty()
    board = analysis.leaderboard("raises", analysis.results_on("raises", saved, "rating"))
    assert board["model", "origin"].rows() == [("folds", "saved result"), ("mine", "model card")]
    assert board["mae"].to_list() == pytest.approx([figures["mae"], analysis.score("mine", "raises").result.mae])

    write(clips[25], tmp_path / "new.trc")
    (row,) = json.loads(cli("predict", "mine", tmp_path / "new.trc", "--json", "--out", tmp_path / "scores.html"))
    assert row["predicted"] == pytest.approx(zoo.load("mine").predict(clips[25])[0], abs=0.5)
    assert row["low"] < row["predicted"] < row["high"]
    assert "predicted" in cli("predict", "mine", tmp_path / "new.trc", "--segment", "repetitions")
    cli("predict", "mine", "raises", "--out", tmp_path / "scores.csv")
    assert pl.read_csv(tmp_path / "scores.csv")["id"].to_list() == list(Clips(clips).ids)
