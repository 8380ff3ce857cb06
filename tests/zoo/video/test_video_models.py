import json
import re
from dataclasses import replace

import numpy as np
import pytest
from filmed import figure, film, squats

from kinehub import Clips, load_dataset, read, save_dataset, zoo
from kinehub.analysis.agreements import marker_errors
from kinehub.analysis.evaluation.training import fit_and_test
from kinehub.loaders.paired.views import View, pair, piece
from kinehub.zoo.video.footage import Footage

SMALL = {
    "rank": 6,
    "latent": 16,
    "widths": (8, 8),
    "side": 16,
    "batch_size": 12,
    "steps": 200,
    "learning_rate": 0.01,
    "perceptual": 0,
    "warp": 0,
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Markers at 100 Hz with a gap and a lost point, and two videos at 30 fps that start at other times."""
    folder, clip = tmp_path_factory.mktemp("lab"), figure(squats(np.arange(800) / 100))
    views = {"a": View(film(folder / "a.mp4", 8.5, 5), 5), "b": View(film(folder / "b.mp4", 8, -4, bearing=0), -4)}
    clip.values[100:180, 0, 2], clip.values[:, 0, 9] = np.nan, np.nan
    clip = pair(clip, views)
    return folder, piece(clip, 0, 600, "train"), piece(clip, 600, 800, "test")


@pytest.fixture(scope="module", params=["pca-ridge", "rrae"])
def model(request, lab):
    return zoo.create(request.param, **SMALL if request.param == "rrae" else {}).fit(lab[1])


def test_held_out_markers_are_far_better_than_the_mean_pose(model, lab):
    _, train, test = lab
    predicted = model.predict(test)[0]
    assert (predicted.values.shape, predicted.fps, predicted.events) == (test.values.shape, 100, ())
    assert -model.score(test) < 0.15 * np.nanmean(np.abs(test.values - model.pose_))
    lost = np.isnan(model.predict(train)[0].values[:, 0, :, 0])
    assert lost[:11].all()  # before the second camera began
    assert lost[14:].sum(axis=0).tolist() == [0] * 9 + [586]  # the gap is predicted, the point never seen is not


def test_a_saved_model_knows_the_frames_that_it_learned_from(lab, tmp_path):
    _, train, test = lab
    model = zoo.load(zoo.create("pca-ridge").fit(piece(train, 100, 300, "middle")).save(tmp_path))
    assert np.flatnonzero(model.learned_frames(train)).tolist() == list(range(100, 300))
    assert not model.learned_frames(test).any()


def test_a_frame_does_not_depend_on_its_batch(model, lab):
    (pictures,) = Footage.of(lab[2], model.views_).chunks(model.scenes_)
    alone = [model._markers([view[frame : frame + 1] for view in pictures])[0] for frame in (0, 30)]
    assert np.array(alone) == pytest.approx(model._markers(pictures)[[0, 30]], abs=1e-5)


def test_saved_model_reads_bare_videos_and_flags_strange_ones(model, lab, tmp_path):
    folder, _, test = lab
    loaded = zoo.load(model.save(tmp_path / "model"))
    np.testing.assert_array_equal(loaded.predict(test)[0].values, model.predict(test)[0].values)
    with pytest.warns(UserWarning, match="Estimated an offset of -[89]"):
        bare = loaded.predict_videos({"b": folder / "b.mp4", "a": folder / "a.mp4"})
    assert marker_errors(replace(bare, start_time=bare.start_time - 5 / 30), test)["marker error (mm)"] < 5
    with pytest.warns(UserWarning, match="unlike the training data"):
        strange = loaded.predict_videos([film(tmp_path / "aside.mp4", 1, shift=0.2), folder / "b.mp4"], [0, 0])
    assert strange.events == (("unfamiliar", 0, 30),)
    with pytest.raises(ValueError, match="each of the views a, b"):
        loaded.predict_videos(folder / "a.mp4")
    with pytest.raises(ValueError, match="lacks b"):
        loaded.predict(replace(test, extra={"videos": test.extra["videos"][:1]}))


def test_bad_settings_and_data_are_refused(lab):
    with pytest.raises(ValueError, match="reduces nothing"):
        zoo.create("rrae", rank=16, batch_size=16).fit(lab[1])
    with pytest.raises(ValueError, match="has no video"):
        zoo.create("pca-ridge").fit(figure(np.zeros(50)))


def test_a_fit_that_fails_midway_leaves_the_model_untrained(lab):
    model = zoo.create("rrae", **SMALL | {"warp": 0.01})
    with pytest.raises(ValueError, match="Warping needs"):
        model.fit(replace(lab[2], up=None))
    assert not model.is_trained


def test_commands_record_the_error_and_write_markers(lab, cli, store, tmp_path):
    save_dataset({"train": lab[1], "test": lab[2]}, "filmed")
    assert "right knee sagittal error" in cli("train", "pca-ridge", "filmed", "--out", tmp_path / "model")
    assert "marker error" in (tmp_path / "model" / "README.md").read_text()
    cli("predict", tmp_path / "model", "filmed", "--split", "test", "--out", tmp_path / "markers.trc")
    assert marker_errors(read(tmp_path / "markers.trc"), lab[2])["marker error (mm)"] < 2


def test_card_names_videos_as_the_input(model):
    assert "- Input: a video of each view, in this order: a, b\n- Output: the joints listed below\n" in model.card()
    assert "Input: the joints" not in model.card()
    assert "- Input: the joints listed below" in zoo.load("quick.ui-prmd").card()


def test_evaluate_scores_a_regressor_and_cross_validates_its_architecture(model, lab, cli, store, tmp_path):
    _, train, test = lab
    save_dataset({"train": [piece(train, 0, 300, "first"), piece(train, 300, 600, "second")], "test": test}, "filmed")
    words = "evaluate", model.save(tmp_path / "model"), "filmed"
    error = json.loads(cli(*words, "--json"))["evaluations"][0]
    assert (error["value"], error["clips"]) == (pytest.approx(-1000 * model.score(test), rel=1e-3), 1)
    assert "--save keeps predicted labels" in cli(*words, "--save", "kept", fails=True)
    printed = cli("evaluate", "pca-ridge", "filmed", "--by", "clip", "--folds", 3)
    assert float(re.search(r"marker error \(mm\) +(\S+)", printed)[1]) < 5
    assert ("On 3 clips (3 folds by clip" in printed, "left out" in printed) == (True, False)


def test_frames_that_were_trained_on_are_left_out_of_the_errors(lab):
    model, new = zoo.create("pca-ridge"), piece(lab[1], 150, 600, "new")
    fit_and_test(model, Clips(piece(lab[1], 0, 150, "old")), {"test": Clips(lab[1])})
    error = model.evaluations_[0]
    assert error.protocol.endswith("left out 150 frames that it learned from")
    assert error.value == pytest.approx(-1000 * model.score(new), rel=0.02)


@pytest.mark.slow
def test_real_squats_are_familiar_and_the_walk_is_not(sources):
    splits = load_dataset("opencap-two-view")
    model = zoo.create("pca-ridge").fit(splits["train"])
    test, walk = (np.concatenate(model.novelty(splits[name])) > 1 for name in ("test", "walk"))
    assert (test.mean() < 0.05, walk.mean() > 0.9) == (True, True)


@pytest.mark.slow
def test_warping_and_the_perceptual_loss_train_on_real_video(sources, python):
    """The camera is the one fitted to the published video: 915 px of focal length, 3.2 m away, at 229° of bearing."""
    assert len(Clips(load_dataset("opencap-video", split="train"))) == 4
    printed = python(
        f"""
import numpy as np
from kinehub import load_dataset, zoo
from kinehub.zoo.video import rrae
find, cameras = rrae.find_camera, []
rrae.find_camera = lambda *arguments: cameras.append(find(*arguments)) or cameras[0]
clips = load_dataset("opencap-video", split="train").select([0, 1])
model = zoo.create("rrae", **{SMALL | {"perceptual": 0.02, "warp": 0.009, "side": 40, "steps": 100}}).fit(clips)
print(np.degrees(np.arctan2(*cameras[0].jacobian[1::-1, 0])), -model.score(clips.select([0])))
""",
        HF_HUB_OFFLINE="0",
    )
    bearing, error = map(float, printed.split())
    assert (bearing, error < 0.02) == (pytest.approx(360 - 229, abs=12), True)
