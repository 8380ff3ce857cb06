import json
from dataclasses import replace

import numpy as np
import pytest
from hub.forgery import forged
from reaches import reaches
from walkers import GAITS, JOINTS, steps_of, stretching, track, walk, walks

from kinehub import Clips, load_dataset, read, zoo
from kinehub.core.body.hierarchy import parents_of
from kinehub.transforms import SelectJoints
from kinehub.zoo.generators.bodies.feet import legs_of, planted
from kinehub.zoo.generators.bodies.rhythm import cycles_done, period_of
from kinehub.zoo.storage.folders import SHIPPED

WALKS = walks()


def changed(clips, change, **facts):
    return Clips([replace(clip, values=change(clip.values).astype("f"), **facts) for clip in clips])


def fitted(clips):
    return zoo.create("flow", epochs=2).fit(clips)


@pytest.fixture(scope="module")
def gaits():
    return fitted(WALKS)


@pytest.fixture(scope="module")
def everyday():
    return zoo.load("flow.everyday")


@pytest.mark.parametrize("architecture", ["flow", "gaussian", "tmp"])
def test_long_walks_keep_their_rhythm_and_steps(architecture, gaits, tmp_path):
    model = gaits if architecture == "flow" else zoo.create(architecture).fit(WALKS)
    model = zoo.load(model.save(tmp_path / "saved"))
    for label, steps in GAITS.items():
        clips = Clips(model.sample(8, label, 0))
        assert np.mean(list(map(steps_of, clips)), axis=0) == pytest.approx(steps, rel=0.05)
        assert max(map(stretching, clips)) < 1e-4


def test_gaussian_makes_rhythms_beside_single_movements():
    steps = Clips([replace(clip, values=clip.values[:20], label="step") for clip in WALKS[:6]])
    stroll, step = Clips(zoo.create("gaussian").fit([WALKS[:6], steps]).average(["stroll", "step"]))
    assert steps_of(stroll) == pytest.approx(GAITS["stroll"], rel=0.05)
    assert len(step.values) == 20


@pytest.mark.parametrize("architecture", ["gaussian", "tmp"])
def test_rhythms_that_cannot_be_kept_are_refused(architecture):
    filmed = changed(WALKS, lambda values: values[..., 1:] * [100, -100], unit="px", up="-y")
    with pytest.raises(ValueError, match=r"hurry, stroll repeat a cycle.*got 2D skeletons.*Segment"):
        zoo.create(architecture).fit(filmed)


@pytest.mark.parametrize("seconds", [2, 40])
def test_a_cycle_fills_any_duration_on_planted_feet(gaits, seconds):
    (clip,) = Clips(gaits.sample(1, "stroll", 0, seconds=seconds))
    ankle = track(clip, "left_ankle")
    assert len(ankle) == 30 * seconds + 1
    assert steps_of(clip) == pytest.approx(GAITS["stroll"], rel=0.1)
    assert np.mean(np.linalg.norm(np.diff(ankle[:, :2], axis=0), axis=1) < 1e-3) > 0.45
    assert np.median(ankle[:, 2]) == pytest.approx(0.08, abs=0.02)


def test_a_single_movement_is_slowed_to_fill_its_duration(everyday):
    quick, slow = (Clips(everyday.sample(1, "squat", 0, seconds=seconds))[0] for seconds in (2, 6))
    np.testing.assert_allclose(slow.positions[::3], quick.positions, atol=0.05)


def test_a_continuum_passes_evenly_between_its_labels_in_one_body(gaits):
    clips = Clips(gaits.continuum(1, "stroll", "hurry", steps=3, seconds=8))
    assert list(clips.column("weight")) == [0, 0.5, 1]
    assert list(clips.labels) == ["stroll", "stroll", "hurry"]
    assert clips.column("blend")[1] == "stroll 0.5, hurry 0.5"
    first, middle, last = map(steps_of, clips)
    assert middle == pytest.approx(np.mean([first, last], axis=0), rel=0.05)
    assert last == pytest.approx(GAITS["hurry"], rel=0.1)
    thighs = [np.linalg.norm(track(clip, "left_hip")[0] - track(clip, "left_knee")[0]) for clip in clips]
    assert np.ptp(thighs) < 1e-5
    again = Clips(gaits.sample(1, {"stroll": 3, "hurry": 3}, 0, seconds=8))[0]
    np.testing.assert_array_equal(again.positions, clips[1].positions)


def test_a_tilted_camera_and_gaps_do_not_reach_the_samples():
    def spoil(values):
        values = values @ [[1, 0, 0], [0, np.cos(0.2), np.sin(0.2)], [0, -np.sin(0.2), np.cos(0.2)]] + 2
        values[40:43, :, 4] = np.nan
        return values

    clips = Clips.from_arrays([walk(1.5, 0.5, phase=p) for p in (0, 0.4, 0.9)], joints=JOINTS, fps=30, unit="m", up="z")
    (clip,) = Clips(fitted(changed(clips, spoil, label="walk")).sample(1, random_state=0))
    trunk = (track(clip, "neck") - track(clip, "pelvis")).mean(axis=0)
    assert np.degrees(np.arctan2(trunk[1], trunk[2])) == pytest.approx(0, abs=2)
    assert track(clip, "pelvis")[:, 2] == pytest.approx(0.88, abs=0.03)


@pytest.mark.parametrize("joints", [JOINTS[:8], JOINTS[2:], JOINTS[4:5]])
def test_parts_of_a_body_can_be_made(joints):
    samples = Clips(fitted(SelectJoints(list(joints)).transform(WALKS[:4])).sample(2, random_state=0))
    assert samples.joints == joints
    assert np.isfinite(samples.batch().values).all()


def test_each_side_is_made_but_not_both_at_once(everyday):
    clips = Clips(everyday.sample(30, "raise arm sideways", 0))
    lifts = np.array([[np.ptp(track(clip, f"{side}_wrist")[:, 2]) for side in ("left", "right")] for clip in clips])
    assert set(lifts.argmax(axis=1)) == {0, 1}
    assert (lifts.min(axis=1) < 0.3 * lifts.max(axis=1)).all()


def test_everyday_makes_the_general_classifiers_movements(everyday):
    judge, samples = zoo.load("transfer.everyday"), Clips(everyday.sample(48, random_state=0))
    assert set(everyday.classes_) == set(judge.classes_) - {"unfamiliar"}
    assert judge.score(samples) > 0.9
    assert max(map(stretching, samples)) < 1e-4
    lowest = {clip.label: clip.positions[:, 0, :, 2].min(axis=1) for clip in samples}
    assert all(-1e-3 < heights.min() < 0.1 for heights in lowest.values())
    assert lowest["jump"].max() > 0.13 > lowest["squat"].max()


def test_planting_removes_drift_and_floating_but_keeps_a_flight():
    standing = np.repeat(walk(1.5, 0.5)[:1], 90, axis=0)
    time = np.linspace(0, 1, 90)
    flight = np.maximum(0.3 - 4.9 * (3 * time - 1.5) ** 2, 0)
    points = standing + np.column_stack([0.15 * time, 0 * time, 0.5 + flight])[:, None]
    fixed = planted(points, legs_of(JOINTS, parents_of(JOINTS, (), points)), 30)
    ankle = fixed[:, JOINTS.index("left_ankle")]
    assert np.ptp(ankle[:35], axis=0).max() < 0.005
    assert ankle[[0, 45], 2] == pytest.approx([0.08, 0.38], abs=0.015)


def test_a_rhythm_is_found_and_followed_but_one_movement_has_none():
    time = np.arange(300) / 30
    cycles = time + 0.01 * time**2
    wave = np.column_stack([np.sin(2 * np.pi * cycles), np.cos(2 * np.pi * cycles)])
    period = period_of(wave, 30)
    assert period == pytest.approx(30 / 1.1, rel=0.03)
    assert np.ptp(cycles_done(wave, period) - cycles) < 0.08
    assert period_of(np.exp(-((time[:, None] - 5) ** 2)), 30) is None


def test_the_demo_stands_on_the_floor_and_its_feet_stay(train):
    for clip in train[np.isin(train.labels, ["deep squat", "standing shoulder abduction"])]:
        assert abs(clip.positions[:, 0, :, 2].min(axis=1)).max() < 0.05
        assert np.ptp(track(clip, "left_ankle")[:, :2], axis=0).max() < 0.03


def test_the_released_demo_still_loads_by_its_revision(train):
    earlier = Clips(load_dataset("demo-exercises@455b9545450e", split="train"))
    assert list(earlier.lengths) == list(train.lengths)
    assert earlier[0].positions[..., 2].min() < -0.5


def wandering():
    steps = np.random.default_rng(0).normal(size=(3, 900, len(JOINTS), 3))
    moves = np.stack([np.roll(steps, shift, axis=1) for shift in range(12)]).mean(axis=0)
    return Clips.from_arrays(
        walk(1.5, 0.5)[0] + moves / 2, joints=JOINTS, fps=30, unit="m", up="z", labels=["dance"] * 3
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.sample(1, {"stroll": 1, "hury": 1}), "Did you mean 'hurry'"),
        (lambda model: model.sample(1, {"stroll": -1, "hurry": 2}), "weights of 0 or more"),
        (lambda model: model.sample(1, {"stroll": "half"}), "weights of 0 or more"),
        (lambda model: model.sample(1, {}), "weights of 0 or more"),
        (lambda model: model.sample(1, seconds=0), "seconds above 0"),
        (lambda model: model.sample(1, seconds=1e9), "at most 3,600 seconds"),
        (lambda model: model.continuum(1, "hurry", "hurry"), "two different labels"),
        (lambda model: zoo.create("flow", init=model).fit(reaches()), "they know skeletons"),
        (lambda _: zoo.load("gaussian.ui-prmd").sample(1, seconds=2), "Use a flow trained on skeletons"),
        (lambda _: fitted(changed(WALKS, lambda values: values, up=None)), "Give up="),
        (lambda _: fitted(changed(WALKS, lambda values: values[..., :2], up="-y")), "got 2D skeletons"),
        (lambda _: fitted(changed(WALKS, lambda values: values[:2])), "needs three frames"),
        (lambda _: fitted(wandering()), "'dance' hold many different movements"),
    ],
)
def test_refusals(gaits, call, message):
    with pytest.raises(ValueError, match=message):
        call(gaits)


@pytest.mark.parametrize("array", ["repertoire_.ways.0.mean", "repertoire_.rig.parents"])
def test_a_damaged_repertoire_is_refused(tmp_path, array):
    with pytest.raises(ValueError, match="disagrees with its other arrays"):
        zoo.load(forged(SHIPPED / "flow.everyday", tmp_path / "forged", array, lambda values: values[1:]))


def test_the_command_saves_a_continuum_and_writes_files(cli, store, tmp_path):
    blend = ["generate", "flow.everyday", "-n", 2, "--label", "walk", "--towards", "run", "--seconds", 2]
    cli(*blend, "--steps", 3, "--name", "gaits")
    assert list(load_dataset("gaits", split="train")["weight"]) == [0, 0, 0.5, 0.5, 1, 1]
    printed = json.loads(cli(*blend, "--weight", 0.7, "--out", tmp_path / "avatar", "--files", "bvh", "--json"))
    assert printed["files"][0] == "synthetic-0_walk_0.3_run_0.7.bvh"
    assert len(read(tmp_path / "avatar" / printed["files"][0]).values) == 61
    assert "either --weight or --steps" in cli(*blend, "--name", "gaits", fails=True)
    assert "exists already" in cli(*blend, "--steps", 2, "--out", tmp_path / "avatar", "--files", "bvh", fails=True)
    assert "Unknown format" in cli(*blend, "--steps", 2, "--out", tmp_path / "other", "--files", "fbx", fails=True)
