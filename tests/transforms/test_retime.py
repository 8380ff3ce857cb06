from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clip, Clips
from kinehub.core.clip import Event
from kinehub.transforms import Profile, Retime

TIME = np.linspace(0, 1, 101)
BELL = 30 * TIME**2 * (1 - TIME) ** 2  # the speed of least jerk


def profile(speed, label=None, fps=100):
    return Clip(np.tile(speed[:, None], 3).astype(np.float32), ("wrist",), fps, "m", id=str(label), label=label)


def arc(**fields):
    """A wrist that gathers speed along a quarter circle about a still shoulder, in two seconds."""
    angle = np.pi / 2 * np.linspace(0, 1, 61) ** 2
    wrist = np.column_stack([np.cos(angle), np.zeros(61), np.sin(angle)])
    points = np.stack([0 * wrist, wrist], axis=1)
    return Clip.from_array(points, joints=["right_shoulder", "right_wrist"], fps=30, unit="m", up="z", **fields)


def test_a_bell_of_speed_gives_the_movement_of_least_jerk_on_the_same_arc():
    clip = Retime(profile(BELL, "gentle"), duration="profile").transform(arc(label="raise"))[0]
    x, _, z = clip.positions[:, 0, 1].T
    np.testing.assert_allclose(np.arctan2(z, x), np.pi / 2 * (10 * TIME**3 - 15 * TIME**4 + 6 * TIME**5), atol=1e-3)
    np.testing.assert_allclose(np.hypot(x, z), 1, atol=1e-3)
    assert (clip.fps, clip.label, clip.extra["manner"]) == (100, "raise", "gentle")
    assert clip.history[-1].startswith("Retime(<gentle>, point='wrist'")


@pytest.mark.parametrize(
    ("settings", "seconds", "fps"),
    [
        ({"profile": profile(BELL), "duration": "clip"}, 2, 100),
        ({"profile": profile(BELL), "duration": 0.5, "fps": 60}, 0.5, 60),
        ({"profile": replace(profile(BELL, fps=20), unit="px")}, 5, 30),
        ({"profile": profile(BELL)}, 1.59, 100),  # a quarter circle at 0.99 m/s
        ({"profile": [0, 1, 0]}, 2, 30),
        ({"profile": replace(arc(), fps=60)}, 1, 60),
    ],
)
def test_duration_and_rate(settings, seconds, fps):
    clip = Retime(**settings).transform(arc())[0]
    assert (clip.duration, clip.fps) == pytest.approx((seconds, fps))


def test_each_body_takes_its_own_profile_whatever_its_neighbours(train):
    bodies = train[train.labels == "standing shoulder abduction"][:6]
    profiles = Clips([profile(BELL * (1.2 + np.sin(waves * TIME))) for waves in range(5, 35, 5)])
    retimed = Retime(profiles, duration=1).transform(bodies)
    for wanted, found in zip(profiles, Profile("wrist").transform(retimed), strict=True):
        assert np.corrcoef(wanted.speed, found.speed)[0, 1] > 0.97
    np.testing.assert_allclose(
        Retime(profiles[4], duration=1).transform(bodies[4])[0].values, retimed[4].values, atol=1e-5
    )


def test_a_profiles_pauses_appear_and_the_clips_vanish():
    x = np.array([0, 0, 1, 2, 2, 2, 2, 3, 4, 4], float)
    clip = Clip.from_array(np.column_stack([x, 0 * x])[:, None], joints=["wrist"], fps=1)
    found = Retime(profile(np.array([0, 0, 1, 0, 0, 1, 0, 0]), fps=1)).transform(clip)[0].positions[:, 0, 0, 0]
    np.testing.assert_allclose(found, [0, 0, 1, 2, 2, 3, 4, 4], atol=1e-5)


def test_the_body_does_not_jump_while_the_point_rests():
    wrist, knee = np.clip(3 * TIME - 2, 0, 1), np.clip(2 * TIME, 0, 1)
    points = np.stack([wrist, knee], axis=1)[:, :, None] * [1, 0]
    found = Retime(np.ones(101)).transform(Clip.from_array(points, joints=["wrist", "knee"], fps=100))[0]
    assert np.diff(found.positions[:, 0, 1, 0]).max() < 0.2


def test_gaps_events_and_columns_keep_in_step():
    clip = arc(events=(Event("halfway", 42, 43),), extra={"frame": list(np.arange(61.0))})
    clip.values[20:23, 0, 1] = np.nan
    found = Retime(profile(BELL), duration=1).transform(clip)[0]
    assert found.events[0].start == 49 and found.extra["frame"][50] == pytest.approx(60 / 2**0.5, abs=0.1)
    gap = np.array(found.extra["frame"])[np.isnan(found.positions[:, 0, 1, 0])]
    assert len(gap) and gap.min() > 19 and gap.max() < 23


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Expected speed profiles"),
        ({"profile": [0, 0]}, "no speed"),
        ({"profile": [1, -1, 2]}, "negative"),
        ({"profile": [profile(BELL)] * 2}, "one for each of the 1 clips"),
        ({"profile": BELL, "point": "shoulder"}, "missing or hardly moves"),
        ({"profile": BELL, "duration": "long"}, "profile, clip"),
        ({"profile": BELL, "duration": 1e9}, "1,000,000 frames"),
        ({"profile": replace(profile(BELL), unit="px"), "duration": "speed"}, "do not fit a path in m"),
        ({"profile": BELL, "fps": 0}, "fps"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        Retime(**settings).transform(arc())


@pytest.mark.parametrize("profile", ["gentle", ["gentle", "abrupt"], object()])
def test_a_label_or_a_model_is_no_profile(profile):
    clip = Clip.from_array([[[0, 0]], [[2, 0]], [[4, 0]]], joints=["wrist"], fps=1)
    with pytest.raises(ValueError, match="A generator gives profiles"):
        Retime(profile).transform(clip)
