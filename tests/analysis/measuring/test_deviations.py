from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinehub import Channel, Clip, plots
from kinehub.analysis import deviations


def squat(seed, bump=0.0, pace=1.0, frames=90, **fields):
    """Three angles, with `bump` degrees on the ankle from 55 to 85 %."""
    random, time = np.random.default_rng(seed), np.linspace(0, 1, frames)
    bend = np.sin(np.pi * time**pace) ** 2
    angles = {name: depth * bend + random.normal() for name, depth in {"hip": 80, "knee": 100, "ankle": 25}.items()}
    angles["ankle"] += bump * np.cos(np.clip((time - 0.7) / 0.3, -0.5, 0.5) * np.pi)
    return Clip.from_channels({name: Channel(values, 30, "deg") for name, values in angles.items()}, **fields)


REFERENCE = [squat(seed) for seed in range(8)]


def test_the_angle_the_stretch_and_the_size_are_named():
    row = deviations(squat(20, bump=-15), REFERENCE).row(0, named=True)
    assert (row["deviates"], row["angle"], row["references"]) == (True, "ankle", 8)
    assert (row["start"], row["end"], row["difference"]) == pytest.approx((60, 80, -15), abs=3)
    assert row["description"].startswith("Ankle is up to 1")
    every = deviations(squat(20, bump=-15), REFERENCE, every_angle=True)
    assert every["deviates"].to_list() == [True, False, False]


def test_another_pace_is_no_deviation():
    assert not deviations([squat(20, frames=200), squat(21, pace=1.25)], REFERENCE)["deviates"].any()


def test_a_reference_is_judged_by_the_others():
    clips = [*REFERENCE, squat(20, bump=25)]
    assert deviations(clips, clips)["z"][-1] == pytest.approx(deviations(clips[-1], REFERENCE)["z"][0], rel=0.05)


def test_one_reference_is_given_an_assumed_spread():
    table = deviations([squat(20), squat(21, bump=30)], REFERENCE[0])
    assert table["deviates"].to_list() == [False, True]
    assert "assumed spread" in table["description"][0]


def test_clips_are_matched_with_references_of_their_label_and_person():
    kinds = [("deep", "ann", 20), ("deep", "bob", 0), ("flat", "ann", -20)]
    references = [squat(n, bump, label=label, subject=who) for label, who, bump in kinds for n in range(4)]
    clips = [squat(9, 20, label="deep", subject=who) for who in ("ann", "bob", "cat")] + [squat(9, label="new", id="x")]
    with pytest.warns(UserWarning, match="Not judged.*: x"):
        table = deviations(clips, references)
    assert table["deviates", "references"].rows() == [(False, 4), (True, 4), (False, 8), (None, None)]
    with pytest.raises(ValueError, match=r"label \(new\), but they have deep, flat"):
        deviations(clips[-1], references)


def test_clips_without_angles_are_refused():
    dot = Clip.from_array(np.zeros((9, 1, 3)), joints=["wrist"], fps=30)
    with pytest.raises(ValueError, match="the clips have none"):
        deviations(dot, REFERENCE)


def test_a_bend_planted_in_a_skeletons_elbow_is_named_and_drawn(train):
    clips = train[(train.labels == "deep squat") & (train.subjects == train.subjects[0])]
    clip, values = clips[0], clips[0].positions.copy()
    shoulder, elbow, wrist = (values[:, 0, clip.joints.index(f"left_{n}")] for n in ("upper_arm", "forearm", "hand"))
    axis = np.cross(elbow - shoulder, wrist - elbow)
    turn = np.radians(40) * np.sin(np.linspace(0, np.pi, len(values)))[:, None] ** 4
    wrist[:] = elbow + Rotation.from_rotvec(turn * axis / np.linalg.norm(axis, axis=1)[:, None]).apply(wrist - elbow)
    bent = replace(clip, values=values)
    assert deviations(bent, clips[1:])["angle"][0] == "left_elbow_flexion"
    assert plots.deviation(bent, clips[1:]).layout.annotations[0].text == "left elbow flexion"
