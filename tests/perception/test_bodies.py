"""Studies that give a body the timing of speed profiles, and stick figures."""

from dataclasses import asdict, replace

import av
import numpy as np
import polars as pl
import pytest
from walker import walker

from kinehub import Clip, Clips, perception, save_dataset, write, zoo
from kinehub.perception import Lights, Screen
from kinehub.perception.stimuli.displays import make_stimuli

RAISE = "standing shoulder abduction"


def test_a_pair_shows_one_path_with_two_timings(reaches, train, design, tmp_path):
    design = replace(design, body_label=RAISE, duration=0.5, pairs=2)
    study = perception.make_study(tmp_path, reaches[:8], design, body=train)
    table = pl.read_csv(tmp_path / "coordinates.csv").filter(pl.col("dot").str.ends_with("wrist"))
    for number in range(3):
        assert len({shown.clip.partition(" timed as ")[0] for shown in study.pair(number)}) == 1
        early, late = (table.filter(video=s.video)["x", "y"].to_numpy().reshape(31, -1) for s in study.pair(number))
        np.testing.assert_allclose(early[[0, -1]], late[[0, -1]], atol=0.002)
        peaks = [np.linalg.norm(np.diff(path, axis=0), axis=1).argmax() for path in (early, late)]
        assert peaks[0] < 15 < peaks[1]
    assert f"those of {RAISE!r}, retimed to give the wrist" in " ".join(study.describe())


@pytest.mark.slow
def test_a_continuum_on_one_recorded_body_is_made_again_from_its_manifest(reaches, train, store, cli, tmp_path):
    save_dataset(reaches, "reaches")
    write(train[train.labels == RAISE][0], tmp_path / "raise.trc")
    options = ["--from", "reaches", "--body", tmp_path / "raise.trc", "--sticks", "--continuum", 3, "--repeats", 1]
    assert "3 videos of stick figures" in cli("study", "make", tmp_path / "one", *options, "--size", 64, "--rate", 20)
    cli("study", "make", tmp_path / "two", "--like", tmp_path / "one")
    assert (tmp_path / "one/manifest.json").read_text() == (tmp_path / "two/manifest.json").read_text()


@pytest.mark.parametrize("sticks", [True, False])
def test_sticks_are_drawn_between_the_dots_only_when_asked_for(train, tmp_path, sticks):
    screen, body = Screen(320, 320, 10), replace(train[0], bones=(("left_hip", "left_knee"),))
    display = perception.point_lights(body, Lights(azimuth=0, sticks=sticks), 0.2, screen)[0]
    with av.open(str(perception.write_video(display, tmp_path / "figure.mp4", screen))) as video:
        picture = next(video.decode(video=0)).to_ndarray(format="gray")
    dots = dict(zip(display.joints, display.values[0, 0], strict=True))

    def is_lit_between(one, other):
        x, y = (dots[one] + dots[other]) / 2
        return picture[int(y), int(x)] > 128

    assert is_lit_between("left_hip", "left_knee") == is_lit_between("right_elbow", "right_wrist") == sticks
    assert not is_lit_between("left_knee", "right_knee")


def test_points_without_bones_make_no_stick_figure():
    points = Clip.from_array(np.random.default_rng(0).random((5, 3, 2)), joints=["p", "q", "r"], fps=10, up="-y")
    with pytest.raises(ValueError, match="needs bones"):
        perception.point_lights(points, Lights(sticks=True))


@pytest.mark.parametrize(
    ("changes", "has_body", "message"),
    [
        ({}, True, "Name one with --body-label"),
        ({"body_label": "reach"}, True, "Unknown label"),
        ({"body_label": RAISE, "curvature": 0.5}, True, "takes no curvature"),
        ({"body_label": RAISE}, False, "need a body"),
        ({"lights": Lights(sticks=True)}, False, "Name a --body"),
    ],
)
def test_what_does_not_suit_a_body_is_refused(reaches, train, design, tmp_path, changes, has_body, message):
    with pytest.raises(ValueError, match=message):
        perception.make_study(tmp_path, reaches, replace(design, **changes), body=train if has_body else None)


def runs_and_walks():
    """Runners lean ahead by 15°, and make two strides a second where walkers make one."""
    clips = []
    for number in range(6):
        label, period, seconds = ("run", 0.5, 1.5 + number / 10) if number % 2 else ("walk", 1.0, 4)
        clip = walker(seconds, 50, period=period)
        hips = clip.values[:, :, [clip.joints.index(f"{side}_hip") for side in ("left", "right")]]
        neck = hips.mean(axis=2, keepdims=True) + np.array([0.38 * (label == "run"), 0, 0.5], np.float32)
        values, joints = np.concatenate([clip.values, neck], axis=2), (*clip.joints, "neck")
        clips.append(replace(clip, values=values, joints=joints, label=label, id=str(number)))
    return Clips(clips)


def step_rate_and_rise(display):
    hip, left, right = (
        display.values[:, 0, display.joints.index(n)] for n in ("left_hip", "left_ankle", "right_ankle")
    )
    crossings = np.flatnonzero(np.diff(left[:, 0] > right[:, 0]))
    return display.fps / np.diff(crossings).mean(), abs(hip[-1, 1] - hip[0, 1]) / np.ptp(display.values[0, ..., 1])


@pytest.mark.parametrize("against", [(), ("scrambled",)])
def test_recorded_walks_and_runs_keep_their_step_rate_and_stay_level(against):
    clips, design = runs_and_walks(), perception.Design(pairs=2, lights=Lights(azimuth=90), against=against)
    displays = make_stimuli(clips, design).displays
    assert len(set(displays.lengths)) == 1
    for display in displays[displays.labels != "scrambled"]:
        rate, rise = step_rate_and_rise(display)
        assert rate == pytest.approx(4 if int(display.id) % 2 else 2, rel=0.05)
        assert rise < 0.1
    with pytest.warns(UserWarning, match="changes their rhythm"):
        make_stimuli(clips, replace(design, duration=5))


def test_an_earlier_manifest_still_stretches_its_walks():
    fields = asdict(perception.Design(("run", "walk"), pairs=2, lights=Lights(azimuth=90)))
    del fields["keeps_gait"]
    rate, rise = step_rate_and_rise(make_stimuli(runs_and_walks(), perception.Design.from_dict(fields)).displays[0])
    assert rate < 3
    assert rise > 0.3


@pytest.mark.slow
def test_a_continuum_of_blended_skeletons_quickens_from_walk_to_run():
    design = perception.Design(("run", "walk"), continuum=3, repeats=2, duration=3, lights=Lights(azimuth=90))
    made = make_stimuli(zoo.load("flow.everyday"), design)
    assert made.levels.tolist() == [1, 0, 0.5, 1, 0, 0.5, 1]
    assert set(made.displays.lengths) == {181}
    rates, rises = np.array([step_rate_and_rise(display) for display in made.displays[1:]]).T
    assert (np.diff(rates.reshape(2, 3)) > 0.1).all()
    assert rises.max() < 0.15
