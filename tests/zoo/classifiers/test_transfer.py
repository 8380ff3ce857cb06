import json
from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clips, analysis, load_dataset, write, zoo
from kinehub.core.body.joints import mirrored
from kinehub.core.body.points import body_points
from kinehub.core.body.vocabulary import paired
from kinehub.loaders.sources import Files
from kinehub.transforms import ToSkeleton
from kinehub.zoo.encoders.pooling import read_mapping

ABDUCTION = "standing shoulder abduction"


def one_of_each(clips):
    return clips[np.unique(clips.labels, return_index=True)[1]]


def mirror_images(clips):
    return Clips([replace(clip, values=mirrored(clip.values, clip.joints)) for clip in clips])


@pytest.fixture(scope="module")
def model(train):
    return zoo.create("transfer").fit(one_of_each(train))


def test_one_example_is_enough_on_either_side_and_in_another_skeleton(model, test):
    for clips in (test, mirror_images(test), ToSkeleton("h36m").transform(test)):
        assert model.score(clips) > 0.85
    pictures = [replace(clip, values=clip.values[..., [0, 2]] * np.float32([1, -1]), up="-y") for clip in test]
    assert model.score(pictures) > 0.7


def test_classes_that_differ_only_in_side_stay_apart(train, test):
    def sided(clips):
        both = Clips([clips[clips.labels == ABDUCTION], mirror_images(clips[clips.labels == ABDUCTION])])
        lifts = [np.ptp(body_points(clip.batch(), paired("wrist"))[:, 0, :, 2], axis=0) for clip in both.parts(1)]
        return both.with_columns(label=np.array(["left", "right"])[np.argmax(lifts, axis=1)])

    model = zoo.create("transfer").fit(one_of_each(sided(train)))
    assert model.score(sided(test)) == 1
    assert model.predict_proba(sided(test)).max(axis=1).mean() > 0.95


def test_a_saved_one_needs_no_other_weights(model, test, tmp_path, monkeypatch):
    model.save(tmp_path / "saved")
    monkeypatch.setattr("kinehub.zoo.base.resemblance.everyday_network", None)
    monkeypatch.setattr("kinehub.zoo.classifiers.transfer.load", None)
    for found, expected in zip(zoo.load(tmp_path / "saved").assess(test), model.assess(test), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_counterexamples_are_no_class(train, test):
    labels = np.where(train.labels == "standing shoulder scaption", "unfamiliar", train.labels)
    model = zoo.create("transfer", copies=300).fit(train, labels)
    given = analysis.label(model, test)["predicted"].to_numpy()
    assert len(model.classes_) == 9
    assert np.mean(given[test.labels == "standing shoulder scaption"] == "unfamiliar") > 0.9
    assert np.mean(given[test.labels == ABDUCTION] == ABDUCTION) > 0.9


def test_bad_settings_are_named(train):
    with pytest.raises(ValueError, match="Did you mean 'deep squat'"):
        zoo.create("transfer", free_arms="deep squats").fit(one_of_each(train))
    with pytest.raises(ValueError, match="Expected init to be an encoder"):
        zoo.create("transfer", init="quick.ui-prmd").fit(one_of_each(train))


@pytest.mark.slow
def test_a_table_of_common_labels_trains_and_tunes_one_classifier(store, cli, tmp_path, test):
    table = tmp_path / "common.csv"
    table.write_text(f"Dataset;Label;As\ndemo-exercises;Deep Squat;legs\ndemo-exercises;{ABDUCTION};arm\n")
    settings = "--most", 5, "--set", "steps=5", "--set", "copies=100"
    assert "on 10 clips" in cli("train", "transfer", "demo-exercises", "--labels", table, *settings, "--name", "two")
    model = zoo.load("two")
    assert set(model.predict(test[test.labels == "deep squat"])) == {"legs"}
    assert "Deep Squat → legs" in model.card()
    assert str(tmp_path) not in model.card()
    with pytest.warns(UserWarning):
        assert analysis.evaluate(model, load_dataset("demo-exercises"), split="train").left_out == 10
    table.write_text("dataset,label,as\ndemo-exercises,deep squad,legs\n")
    assert "deep squad" in cli("train", "transfer", "demo-exercises", "--labels", table, "--name", "two", fails=True)


def test_the_general_classifier_has_the_labels_of_its_table():
    common = {label for labels in read_mapping("everyday").values() for label in labels.values()}
    assert set(zoo.load("transfer.everyday").classes_) == common - {"unfamiliar"}


def test_predict_needs_no_model_and_finds_a_person_who_comes_late(cli, test, tmp_path):
    squat = test[test.labels == "deep squat"][0]
    late = np.pad(squat.values, [(90, 90), (0, 0), (0, 0), (0, 0)], constant_values=np.nan)
    write(replace(squat, values=late), tmp_path / "late.trc")
    for words in ((), ("quick.ui-prmd",)):
        (row,) = json.loads(cli("predict", *words, tmp_path / "late.trc", "--json"))
        assert "squat" in row["predicted"]
        assert (row["start"], row["end"]) == pytest.approx((3, 3 + len(squat.values) / 30))


@pytest.mark.slow
def test_other_laboratories_markers_get_their_labels(sources, cli, tmp_path):
    def labels(name):
        rows = json.loads(cli("predict", tmp_path / name, "--json"))
        return [row["predicted"] for row in rows if row["confidence"]]

    folders = [sources / name for name in ("opencap-video", "opencap-markers", "gait-lab")]
    with Files(folders, r"\w+\.(?:trc|c3d)") as files:
        for name in files:
            (tmp_path / name).write_bytes(files[name])
    assert set(labels("squats1.trc")) == {"squat"}
    assert labels("STS1.trc") == ["stand up", "sit down"] * 5
    assert labels("DJ1.trc") == labels("DJ3.trc") == ["jump"]
    for path in tmp_path.glob("*.c3d"):
        assert set(labels(path.name)) == {"run" if path.stem == "JA1Gait35" else "walk"}
