from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score, log_loss
from sklearn.pipeline import make_pipeline

from kinehub import Clips, analysis, plots
from kinehub.analysis.features.feature_folds import FeatureFolds
from kinehub.transforms import TMP, Legendre
from kinehub.zoo.classifiers.feature_heads import make_head

JOINTS = ("a", "b", "c", "d")


def synthetic(motion, telling=slice(None), count=120):
    """Four classes by six people. Only the posture of the `telling` joints depends on the class."""
    random, labels = np.random.default_rng(0), np.arange(count) % 4
    postures = np.zeros((4, 4, 3))
    postures[:, telling] = random.normal(0, 1, (4, 4, 3))[:, telling] * 3.0 ** np.arange(-3, 1)[:, None, None]
    arrays = [postures[label] + motion(random, 20 + row // 4) for row, label in enumerate(labels)]
    subjects = np.arange(count) // 4 % 6
    return Clips.from_arrays(arrays, joints=JOINTS, fps=30, unit="m", up="z", labels=labels, subjects=subjects)


def wandering(random, frames):
    return random.normal(0, 0.002, (frames, 4, 3)).cumsum(axis=0)


def still(random, frames):
    return np.zeros((frames, 4, 3)) + random.normal(0, 1e-3, (4, 3))


def drifting(random, frames):
    """The same in every clip, so that only rounding errors could tell the classes apart."""
    return still(random, 20) + np.linspace(0, 0.3, 20)[:, None, None]


@pytest.mark.parametrize("motion", [wandering, still, drifting])
def test_without_posture_accuracy_is_chance_at_every_degree(motion):
    table = analysis.accuracy_by_degree(synthetic(motion), folds=2, trees=8)
    assert table["degree"].unique().to_list() == list(range(10))
    assert table.filter(posture=True)["accuracy"].min() > 0.75
    assert table.filter(posture=False)["accuracy"].max() < 0.25 + 3 * np.sqrt(0.25 * 0.75 / 120)


def test_without_posture_motion_still_counts(train):
    table = analysis.accuracy_by_degree(train, [2], folds=2, trees=10)
    assert table.filter(posture=False)["accuracy"].item() > 0.7


def test_comparison_equals_cross_validating_each_pipeline():
    clips = synthetic(lambda random, frames: 30 * wandering(random, frames))
    used = {"posture": Legendre(0), "primitives": TMP(2, 10)}
    compared = analysis.compare_representations(clips, used, ["logistic", "svm"], folds=3)
    expected = analysis.cross_validate(make_pipeline(TMP(2, 10), make_head("logistic")), clips, folds=3)
    found = compared.results["primitives", "logistic"]
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-4)
    np.testing.assert_array_equal(found.folds, expected.folds)
    row = compared.table.filter(representation="primitives", head="logistic").row(0, named=True)
    assert row["aic"] == pytest.approx(2 * 24 + 2 * log_loss(clips.labels, found.probabilities, normalize=False), 0.01)
    assert row["f1"] == pytest.approx(expected.summary()["f1"]) and compared.table["delta_aic"].min() == 0
    assert compared.table.filter(head="svm")["aic"].null_count() == 2 and len(compared.by_fold) == 12
    fold = compared.by_fold.filter(representation="primitives", head="logistic", fold=1)
    assert fold["f1"].item() == pytest.approx(
        f1_score(found.labels[found.folds == 1], found.predicted[found.folds == 1], average="macro")
    )


class Remembering(Legendre):
    """Learns from its clips without saying so in its tags."""

    def _fit(self, clips):
        self.seen_ = clips.ids

    def transform(self, data):
        return np.column_stack([super().transform(data), np.isin(Clips(data).ids, self.seen_)])


def test_a_representation_sees_only_its_folds_training_clips():
    folded = FeatureFolds(synthetic(still), "subject", 3)
    for matrix, (train, _) in zip(folded.features(Remembering(0))[0], folded.splits, strict=True):
        np.testing.assert_array_equal(np.flatnonzero(matrix[:, -1]), train)


def test_the_one_telling_joint_is_found():
    clips = synthetic(wandering, telling=[2])
    selection = analysis.select_joints(clips, TMP(2, 10), joints=1, folds=3, sweep=[1e-4], trees=10)
    assert selection.joints.row(0)[::2] == ("c", 1.0) and selection.features["feature"][0].startswith("c.")
    assert selection.included.accuracy > 0.95 and selection.excluded.accuracy < 0.4
    assert selection.sweep["features"][0] == 0 < selection.sweep["features"][1]


def test_deviations_are_class_means_less_their_mean():
    clips = synthetic(still)
    table = analysis.weight_deviations(clips, Legendre(0).fit(clips), ["b.y.P0"])
    means = np.array([clips[clips.labels == label].batch().values[:, 0, 1, 1].mean() for label in "0123"])
    np.testing.assert_allclose(table["deviation"], means - means.mean(), atol=1e-3)


def test_reconstruction_errors_follow_the_papers_equations(train):
    values = train[0].values.copy()
    values[:, :, 3] = np.nan
    clips = Clips([replace(train[0], values=values), train[1], replace(train[2], values=train[2].values[:1])])
    table = analysis.reconstruction_errors(clips, Legendre(2))
    for clip, fitted, row in zip(clips[:2], Legendre(2).reconstruct(clips), table.iter_rows(), strict=False):
        error = clip.values - fitted.values
        vaf = 1 - np.nansum(error**2) / np.nansum((clip.values - clip.values.mean(axis=0)) ** 2)
        velocity = np.sqrt(np.nanmean(np.gradient(error, 1 / clip.fps, axis=0) ** 2))
        assert row[2:] == pytest.approx((vaf, np.nanmean(np.linalg.norm(error, axis=3)), velocity), rel=1e-4)
    assert table.row(2)[2:] == (None, 0, 0)
    assert analysis.errors_by_class(analysis.reconstruction_errors(train, Legendre(0)))["vaf"].abs().max() < 1e-5


@pytest.mark.parametrize("method", ["pca", "lda", "t-sne"])
def test_maps_keep_classes_together(method):
    clips = synthetic(still)
    table = analysis.feature_map(clips, Legendre(0).transform(clips), method, most=60)
    distances = np.linalg.norm((points := table["x", "y"].to_numpy()) - points[:, None], axis=2) + 1e9 * np.eye(60)
    assert table["label"].to_list() == list(clips.labels[table["row"]]) == table["label"][distances.argmin(1)].to_list()


def test_four_postures_span_three_dimensions():
    clips = synthetic(still)
    table = analysis.explained_variance(clips, Legendre(0).transform(clips))
    assert table.filter(pl.col("components") == 3)["explained"].to_list() == pytest.approx([1, 1], abs=1e-3)


def test_the_search_equals_separate_fits(train):
    table = analysis.search_primitives(train, [2, 12], [10, 25])
    assert sorted(table["primitives", "points"].rows()) == [(2, 10), (2, 25), (12, 25)]
    for row in table.iter_rows(named=True):
        assert row["log_evidence"] == pytest.approx(TMP(row["primitives"], row["points"]).fit(train).log_evidence_)


def test_a_squats_posture_is_its_lowest(train):
    squat = analysis.class_postures(train)[0]
    heights = analysis.typical_clips(train)[0].positions[:, 0, 0, 2]
    assert squat.label == "deep squat" and squat.positions[0, 0, 0, 2] == pytest.approx(heights.min(), abs=0.03)


def test_a_gap_does_not_pass_for_motion_in_the_traces():
    values = np.ones((20, 4, 3))
    values[:, 1:, 0] += np.linspace(0, 0.1, 20)[:, None] * [3, 2, 1]
    values[5:10, 0] = np.nan
    clip = Clips.from_arrays([values], joints=JOINTS, fps=30)[0]
    assert [title.text for title in plots.joint_traces(clip, {}).layout.annotations] == ["b", "c", "d"]


def test_a_posture_keeps_a_column_of_frames_in_step(train):
    clips = [replace(clip, extra={"frame": list(range(len(clip.values)))}) for clip in train[:2]]
    for posture in analysis.class_postures(clips):
        (frame,), source = posture.extra["frame"], next(clip for clip in clips if clip.id == posture.id)
        np.testing.assert_array_equal(posture.values[0], source.values[frame])
