from dataclasses import replace

import numpy as np
import pytest
from graded import raises
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kinehub import Clips, analysis, zoo
from kinehub.transforms import Legendre, Profile, Resample, SelectJoints
from kinehub.zoo.base.calibration import Calibration
from kinehub.zoo.features import weighted_ridge

BOTH = pytest.mark.parametrize("architecture", ["quick-regressor", "transfer-regressor"])


@pytest.fixture(scope="module")
def known():
    return raises()


@pytest.fixture(scope="module")
def new():
    return raises(seed=1)


def small(architecture="quick-regressor", **settings):
    return zoo.create(architecture, **({"mixtures": 40} if architecture == "quick-regressor" else {}), **settings)


@BOTH
@pytest.mark.parametrize("target", ["degrees", "seconds", "size"])
def test_range_duration_and_true_size_are_learned_for_new_people(known, new, architecture, target):
    assert small(architecture, target=target).fit(known).score(new) > 0.95


@BOTH
def test_a_score_that_tells_the_sides_apart_is_learned(known, new, architecture):
    def signed(clips):
        return clips.column("degrees") * np.where(clips.column("side") == "left", -1, 1)

    assert small(architecture).fit(known, signed(known)).score(new, signed(new)) > 0.95


@BOTH
def test_a_saved_model_answers_alike_at_another_rate_and_flags_other_movements(
    known, new, train, architecture, tmp_path
):
    model = small(architecture, target="degrees").fit(known)
    loaded = zoo.load(model.save(tmp_path / "model"))
    np.testing.assert_array_equal(loaded.assess(new), model.assess(new))
    assert abs(loaded.predict(Resample(fps=50).transform(new)) - model.predict(new)).mean() < 2
    assert "Output: degrees, which ran from" in loaded.card()
    assert analysis.estimate(loaded, new)["unfamiliar"].mean() < 0.1
    assert loaded.unfamiliar(train[train.labels == "deep squat"]).all()
    with pytest.raises(ValueError, match="State the unit"):
        loaded.predict(replace(new[0], unit=None))


def test_profiles_channels_and_one_point_keep_their_amplitudes(known, new):
    def as_channel(clips):
        heights = (100 * clip.values[:, :, :1, 2:] for clip in clips)
        return Clips(
            replace(c, values=h, joints=("height",), unit=None, up=None) for c, h in zip(clips, heights, strict=True)
        )

    def right_wrist(clips):
        return SelectJoints(["right_wrist"]).transform(clips[clips.column("side") == "right"])

    for view, target in ((Profile("wrist").transform, "seconds"), (as_channel, "size"), (right_wrist, "degrees")):
        assert small(target=target).fit(view(known)).score(view(new)) > 0.85, target


def test_clips_beyond_those_that_choose_the_settings_are_learned_from(known, new, monkeypatch):
    whole = small(target="degrees").fit(known).predict(new)
    monkeypatch.setattr(weighted_ridge, "_MOST_CLIPS", 30)
    assert abs(small(target="degrees").fit(known).predict(new) - whole).mean() < 2


def test_scores_as_people_type_them_are_numbers(known):
    scores = known.column("degrees").round(1)
    typed = [f" {score}".replace(".", ",") for score in scores]
    typed[:3] = ["", "NA", "-"]
    with pytest.warns(UserWarning, match="no typed: raise0-0, raise0-1, raise0-2"):
        model = small(target="typed").fit(known.with_columns(typed=typed))
    np.testing.assert_array_equal(model.predict(known), small().fit(known[3:], scores[3:]).predict(known))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (None, "--target.*Columns of numbers: degrees, seconds, size, rating"),
        ("ratng", "Did you mean 'rating'"),
        ("side", "'side' of raise0-0: expected a number"),
        ("flat", "whose scores differ"),
        ("blank", "no number for any"),
    ],
)
def test_a_target_that_cannot_be_learned_is_explained(known, target, message):
    with pytest.raises(ValueError, match=message):
        small(target=target).fit(known.with_columns(flat=2.0, blank=""))


@pytest.mark.parametrize("people", [3, 20])
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_hold_their_share_of_new_peoples_scores(people, level):
    random, groups, shares = np.random.default_rng(0), np.arange(people).repeat(8), []
    for _ in range(200):
        errors = random.normal(size=people)[groups] + random.normal(size=len(groups))
        calibration = Calibration.learn(np.zeros(len(groups)), errors, groups, "subject", True)
        shares.append(np.mean(abs(random.normal(0, 2**0.5, 200)) < calibration.intervals(np.zeros(1), level)[0, 1]))
    assert np.mean(shares) == pytest.approx(level + 0.02, abs=0.05)


def test_grades_stay_on_their_scale_and_in_order(known, new):
    def grade(clips):
        return np.digitize(clips.column("rating"), [70, 130]) * 2

    predicted, low, high = small().fit(known, grade(known)).assess(new).T
    assert ((low >= 0) & (low <= predicted) & (predicted <= high) & (high <= 4)).all()
    assert np.median(abs(predicted - grade(new))) < 0.05
    assert np.corrcoef(predicted, new.column("degrees"))[0, 1] > 0.85


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "head",
    [
        Ridge(),
        PLSRegression(),
        ExtraTreesRegressor(3, random_state=0),
        MLPRegressor(hidden_layer_sizes=4, max_iter=5, random_state=0),
    ],
)
def test_a_saved_pipeline_predicts_what_scikit_learn_does(known, new, head, tmp_path):
    pipeline = make_pipeline(Legendre(2), StandardScaler(), clone(head)).fit(known, known.column("degrees"))
    for model in (zoo.from_pipeline(pipeline), zoo.from_pipeline(clone(pipeline), target="degrees").fit(known)):
        predicted, low, high = zoo.load(model.save(tmp_path / "model")).assess(new).T
        np.testing.assert_allclose(predicted, pipeline.predict(new), atol=0.05)
        assert (low < high).all()


def test_scikit_learns_tools_take_it(known):
    scores = cross_val_score(small(), known, known.column("degrees"), groups=known.subjects, cv=GroupKFold(2))
    assert scores.min() > 0.9
