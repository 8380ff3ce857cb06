from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.zoo.features import ridge


def remade(clips, change, **metadata):
    metadata = {"joints": clips.joints, "fps": 30, "unit": "m", "up": "z"} | metadata
    arrays = [change(clip.positions) for clip in clips]
    return Clips.from_arrays(arrays, labels=clips.labels, subjects=clips.subjects, **metadata)


@pytest.fixture(scope="module", params=["quick", "posture-forest"])
def model(request, train):
    return zoo.create(request.param).fit(train)


@pytest.mark.parametrize("change", ["order", "place", "heading", "millimetres", "saved"])
def test_predictions_do_not_depend_on(change, model, test, tmp_path):
    other = {
        "order": lambda: remade(test, lambda points: points[:, :, ::-1], joints=test.joints[::-1]),
        "place": lambda: remade(test, lambda points: np.add(points, [3, -7, 1])),
        "heading": lambda: remade(test, lambda points: points @ Rotation.from_euler("z", 2).as_matrix()),
        "millimetres": lambda: remade(test, lambda points: points * 1000, unit="mm"),
        "saved": lambda: test,
    }[change]()
    second = zoo.load(model.save(tmp_path)) if change == "saved" else model
    np.testing.assert_array_equal(second.predict(other), model.predict(test))
    np.testing.assert_allclose(second.predict_proba(other), model.predict_proba(test), atol=0.011)


@pytest.mark.parametrize(
    ("change", "metadata"),
    [
        (lambda points: points[..., [0, 2]] * 300, {"unit": "px", "up": "y"}),
        (lambda points: np.concatenate([points, points[::-1] + 1], axis=1), {}),
        (lambda points: points, {"joints": [f"marker {number}" for number in range(22)], "unit": None, "up": None}),
        (lambda points: np.where(np.random.default_rng(0).random(points.shape) < 0.2, np.nan, points), {}),
    ],
    ids=["2D", "two people", "unknown names", "gaps"],
)
def test_quick_learns_any_skeleton(train, test, change, metadata):
    model = zoo.create("quick", mixtures=200).fit(remade(train, change, **metadata))
    assert model.score(remade(test, change, **metadata)) > 0.8


@pytest.mark.parametrize("mixtures", [18, 100])
def test_settings_of_large_sets_are_chosen_on_some_clips(train, test, monkeypatch, mixtures):
    monkeypatch.setattr(ridge, "_MOST_CLIPS", 80)
    assert zoo.create("quick", mixtures=mixtures).fit(train).score(test) > 0.9


def test_bad_clips_are_refused_by_name(model, test):
    with pytest.raises(ValueError, match=r"all NaN.*: synthetic-30"):
        model.predict(replace(test[0], values=test[0].values * np.nan))
    with pytest.raises(ValueError, match="Expected the joints right_toes"):
        model.predict(remade(test[:1], lambda points: points[:, :, :-1], joints=test.joints[:-1]))
    with pytest.raises(ValueError, match="two or more labels"):
        zoo.create("quick").fit(test[:1])


def test_a_cartwheel_is_unfamiliar(model, test):
    turns = Rotation.from_euler("y", np.linspace(0, 6.3, len(test[0].values))[:, None]).as_matrix()[:, None]
    assert analysis.label(model, replace(test[0], values=test[0].values @ turns))["predicted"][0] == "unfamiliar"
    assert model.unfamiliar(test).mean() < 0.15


@pytest.mark.parametrize(
    ("name", "target"),
    [("utd-mhad", 0.93), ("msr-action3d", 0.87), ("nw-ucla.cross-view-published", 0.91), ("utkinect-action3d", 0.97)],
)
@pytest.mark.slow
def test_accuracy_and_calibration_on_real_people(sources, name, target):
    data = load_dataset(name)
    result = analysis.evaluate(zoo.create("quick").fit(data["train"]), data["test"], keep_seen=True)  # as published
    assert result.accuracy >= target
    assert result.calibration_error <= 0.08


@pytest.mark.slow
def test_real_strangers_are_unfamiliar(sources):
    model, others = zoo.load("quick.ui-prmd"), Clips(list(load_dataset("utd-mhad").values()))
    for label in ("tennis serve", "jog in place"):
        assert model.unfamiliar(others[others.labels == label]).mean() > 0.5
    assert model.unfamiliar(load_dataset("ui-prmd", split="test")).mean() <= 0.1


@pytest.mark.slow
def test_varied_copies_help_with_one_example(sources, monkeypatch):
    train, test = (Clips(split) for split in load_dataset("utd-mhad").values())
    examples = train[np.unique(train.labels, return_index=True)[1]]
    with_copies = zoo.create("quick").fit(examples).score(test)
    monkeypatch.setattr("kinehub.zoo.classifiers.quick.FEW", 0)
    assert with_copies > zoo.create("quick").fit(examples).score(test) + 0.02


def test_a_clip_without_limbs_leaves_the_novelty_of_the_others_alone(train):
    familiarity, batch = zoo.create("quick", mixtures=10).fit(train[:40]).familiarity_, train[:3].batch()
    values = batch.values.copy()
    values[batch.offsets[1] : batch.offsets[2], :, 1:] = np.nan
    whole, mixed = (familiarity.novelty(each, np.zeros(3, int)) for each in (batch, batch.replace(values=values)))
    np.testing.assert_allclose(mixed[[0, 2]], whole[[0, 2]], atol=1e-4)
    assert mixed[1] > 1
