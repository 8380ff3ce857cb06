"""What each control must keep, and what it must destroy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from kinehub import Clip, Clips
from kinehub.perception import CONTROLS, Lights, Screen, point_lights

SCREEN = Screen(960, 480, 30)


@pytest.fixture(scope="module")
def mover(train):
    """A real posture, in which all joints go once round small ellipses in step."""
    clip, turn = train[0], np.linspace(0, 2 * np.pi, 61)[:, None, None]
    sway = np.random.default_rng(0).uniform(0.01, 0.04, (len(clip.joints), 1)) * [1, 1, 0]
    lift = np.sin(turn) * [0, 0, 0.02]
    points = clip.values[0, 0] + np.cos(turn) * sway + lift
    return Clip.from_array(points, joints=clip.joints, fps=30, unit="m", up="z", id="mover")


def dots(clip, *controls, seed=0, **settings):
    lights = Lights(controls=controls, travel=True, **settings)
    return point_lights(clip, lights, screen=SCREEN, random_state=seed)[0].values[:, 0].astype(float)


def motion(points):
    return points - points.mean(axis=0)


def likeness_of_form(one, other):
    return np.corrcoef(pdist(one.mean(axis=0)), pdist(other.mean(axis=0)))[0, 1]


def synchrony(points):
    """How alike the dots' rising and falling is, from -1 to 1."""
    return np.corrcoef(points[:, :, 1].T)[np.triu_indices(points.shape[1], 1)].mean()


def test_viewpoints(train):
    def seen(**view):
        clip = point_lights(train[0], Lights(**view))[0]
        return dict(zip(clip.joints, clip.values[0, 0], strict=True))

    def shoulders(view):
        return view["left_shoulder"][0] - view["right_shoulder"][0]

    front, side, back, above = seen(azimuth=0), seen(azimuth=90), seen(azimuth=180), seen(azimuth=0, elevation=90)
    assert len(front) == 13 and front["head"][1] < front["left_hip"][1] < front["left_ankle"][1]
    assert shoulders(front) > 30 > abs(shoulders(side)) and shoulders(back) == pytest.approx(-shoulders(front), 1e-4)
    assert abs(above["head"][1] - above["left_ankle"][1]) < (front["left_ankle"][1] - front["head"][1]) / 4


def test_from_their_right_a_person_faces_right_and_from_above_what_is_ahead_is_lower():
    joints = ("left_hip", "right_hip", "left_shoulder", "right_shoulder", "ahead")
    pose = [(-0.2, 0, 1), (0.2, 0, 1), (-0.2, 0, 1.5), (0.2, 0, 1.5), (0, 0.5, 1)]
    clip = Clip.from_array([pose] * 3, joints=joints, fps=30, unit="m", up="z")
    side, above = dots(clip, azimuth=90)[0], dots(clip, azimuth=0, elevation=30)[0]
    assert side[4, 0] > side[0, 0] + 20 and above[4, 1] > above[0, 1] + 10


def test_inverted_keeps_form_and_speed_but_not_up(mover):
    plain, inverted = dots(mover), dots(mover, "inverted")
    np.testing.assert_allclose(inverted, plain * [1, -1] + [0, SCREEN.height], atol=1e-3)
    assert inverted[0, 0, 1] > inverted[0, -1, 1] and plain[0, 0, 1] < plain[0, -1, 1]


def test_scrambled_keeps_each_dots_motion_but_not_the_form(mover):
    plain, scrambled = dots(mover), dots(mover, "scrambled")
    np.testing.assert_allclose(motion(scrambled), motion(plain), atol=1e-3)
    assert (np.ptp(scrambled.mean(axis=0), axis=0) <= np.ptp(plain, axis=(0, 1))).all()
    assert likeness_of_form(plain, scrambled) < 0.4


def test_phase_scrambled_keeps_places_and_paths_but_not_coordination(mover):
    plain, shifted = dots(mover), dots(mover, "phase-scrambled")
    np.testing.assert_allclose(pdist(shifted.mean(axis=0)), pdist(plain.mean(axis=0)), atol=1e-2)
    for dot in range(13):
        before, after = motion(plain[:-1, dot]), motion(shifted[:-1, dot])
        assert min(np.abs(np.roll(before, shift, axis=0) - after).max() for shift in range(60)) < 1e-2
    assert synchrony(plain) > 0.99 and synchrony(shifted) < 0.3


def test_phase_scrambling_adds_no_jump_to_a_movement_that_does_not_return(train):
    half = replace(train[0], values=train[0].values[: len(train[0].values) // 2])
    plain, shifted = (np.sort(np.diff(dots(half, *names), axis=0), axis=0) for names in ([], ["phase-scrambled"]))
    np.testing.assert_allclose(shifted, plain, atol=1e-2)


def test_posture_only_keeps_the_form_but_no_motion(mover):
    plain, posture = dots(mover), dots(mover, "posture-only")
    np.testing.assert_allclose(pdist(posture[0]), pdist(plain.mean(axis=0)), atol=1e-2)
    assert np.ptp(posture, axis=0).max() == 0 and len(posture) == len(plain)


def test_motion_only_keeps_the_motion_but_no_form(mover):
    plain, moving = dots(mover), dots(mover, "motion-only")
    np.testing.assert_allclose(motion(moving), motion(plain), atol=1e-3)
    assert pdist(moving.mean(axis=0)).max() < 1e-2


def test_a_mask_keeps_the_figure_and_hides_it_among_dots_that_move_alike(mover):
    plain, masked = dots(mover), dots(mover, mask=80)
    np.testing.assert_array_equal(masked[:, :13], plain)
    noise = masked[:, 13:]
    own, others = (np.linalg.norm(np.diff(points, axis=0), axis=2).sum(axis=0) for points in (plain, noise))
    assert noise.shape[1] == 80 and np.abs(others[:, None] - own).min(axis=1).max() < 0.05
    assert (np.ptp(noise.mean(axis=0), axis=0) > 0.8 * np.array(SCREEN.size)).all() and synchrony(noise) < 0.1


def test_few_primitives_keep_the_posture_and_more_bring_back_the_motion(train):
    def shown(primitives):
        return point_lights(train[:12], Lights(primitives=primitives), screen=SCREEN).batch()

    plain, errors = shown(None), []
    for batch in map(shown, (1, 8)):
        assert likeness_of_form(batch.values[: batch.lengths[0], 0], plain.values[: plain.lengths[0], 0]) > 0.98
        moved, intended = (b.values - b.per_frame(b.mean(b.values)) for b in (batch, plain))
        errors.append(((moved - intended) ** 2).sum() / (intended**2).sum())
    assert errors[0] > 0.5 and errors[1] < 0.1


def test_a_seed_repeats_a_display_whatever_clips_are_beside_it(mover):
    lights, other = Lights(controls=("phase-scrambled",), mask=5, travel=True), replace(mover, id="other")
    alone = point_lights(mover, lights, screen=SCREEN)[0].values
    np.testing.assert_allclose(point_lights([other, mover], lights, screen=SCREEN)[1].values, alone, atol=0.01)
    assert np.abs(point_lights(mover, lights, screen=SCREEN, random_state=1)[0].values - alone).max() > 10


@pytest.mark.parametrize("control", CONTROLS)
def test_two_people_in_2d_with_unnamed_points_and_gaps(control):
    points = np.random.default_rng(0).normal(size=(2, 20, 2, 5, 2)).cumsum(axis=1) * 30
    points[1, :, 1] = points[0, :, 0, 4] = points[0, 5:8, 0, 0] = np.nan
    clips = Clips.from_arrays(points, joints=list("abcde"), fps=20, unit="px", up="-y")
    both, one = (clip.values for clip in point_lights(clips, Lights(controls=(control,), mask=3)))
    assert np.isfinite(both[..., 0]).sum(axis=2).tolist() == [[7, 5]] * 58
    assert np.isfinite(one[..., 0]).sum(axis=2).tolist() == [[8, 0]] * 58
    assert np.nanmin(both[:, :, :5]) > 0 and np.nanmax(both[:, :, :5]) < 480


def test_a_walker_is_held_in_place_only_when_alone(train):
    standing = np.repeat(train[0].values[:1], 9, axis=0)
    walking = standing + np.linspace([1, 0, 0], [2, 0, 0], 9, dtype=np.float32)[:, None, None]
    both, alone = (
        replace(train[0], values=np.concatenate([walking, other], axis=1), confidence=None)
        for other in (standing, standing * np.nan)
    )
    together, single = (
        np.ptp(clip.values[..., 0], axis=0) for clip in point_lights([both, replace(alone, id="alone")])
    )
    assert together[0].min() > 50 and together[1].max() < 0.01 and single[0].max() < 0.01


def test_bad_settings_are_refused(reaches):
    with pytest.raises(ValueError, match="Did you mean 'inverted'"):
        Lights(controls=["invert"])
    with pytest.raises(ValueError, match="at most 1000"):
        Lights(mask=10**9)
    with pytest.raises(ValueError, match="need skeletons"):
        point_lights(reaches)
