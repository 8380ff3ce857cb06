import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reaches import FPS, minimum_jerk
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from kinehub import Clip, Clips
from kinehub.transforms import Profile
from kinehub.transforms.signals import curves, from_speed


def tracks(*paths, fps=FPS, joints=("wrist",)):
    return Clips.from_arrays([np.reshape(path, (len(path), len(joints), 3)) for path in paths], joints=joints, fps=fps)


def circle(fps, seconds=1.0):
    angle = 5 * np.arange(round(seconds * fps) + 1) / fps
    return 0.3 * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])


@pytest.mark.parametrize("frames", [None, 40])
def test_a_circle_has_the_same_derivatives_at_any_rate_and_length(frames):
    for clip in Profile("wrist", frames=frames).transform(tracks(circle(60), circle(120, 2), fps=[60, 120])):
        np.testing.assert_allclose(clip.values[6:-6] / [1.5, 7.5, 37.5], 1, rtol=0.01)
        assert clip.duration in (pytest.approx(1), pytest.approx(2))


def test_a_minimum_jerk_reach_peaks_as_in_flash_and_hogan():
    clip = Profile("wrist", window=1).transform(tracks(np.outer(minimum_jerk(0.8, 0.4), [0.6, 0, 0.8])))[0]
    assert clip.speed.max() == pytest.approx(1.875 * 0.4 / 0.8, 1e-3)
    assert clip.acceleration.max() == pytest.approx(5.7735 * 0.4 / 0.8**2, 1e-2)
    assert clip.jerk[48] == pytest.approx(30 * 0.4 / 0.8**3, 1e-2)


def test_agrees_with_numpy_and_scipy_clip_by_clip():
    paths = [np.random.default_rng(length).normal(size=(length, 3)).astype(np.float32) for length in (9, 4, 30)]
    for path, clip in zip(paths, Profile("wrist").transform(tracks(*paths)), strict=True):
        for signal in clip.values.T:
            path = np.gradient(path.astype(float), 1 / FPS, axis=0, edge_order=2)
            norms = np.linalg.norm(path, axis=1)
            np.testing.assert_allclose(signal[2:-2], uniform_filter1d(norms, 5)[2:-2], rtol=1e-5)
            np.testing.assert_allclose(signal[:2], [norms[0], norms[:3].mean()], rtol=1e-5)


@given(st.lists(st.integers(2, 20), min_size=1, max_size=5), st.integers(2, 40))
def test_resampling_is_scipys_spline_cut_off_at_zero(lengths, frames):
    series = [np.random.default_rng(length).random((length, 3), np.float32) ** 3 for length in lengths]
    found = curves(Clips([Clip(values, ("wrist",), 30) for values in series]).batch(), "jerk", frames)
    splines = [CubicSpline(np.linspace(0, 1, len(values)), values[:, 2]) for values in series]
    np.testing.assert_allclose(found, [spline(np.linspace(0, 1, frames)).clip(0) for spline in splines], atol=1e-5)


def test_speed_alone_gives_no_acceleration_on_a_circle():
    assert from_speed(Profile("wrist").transform(tracks(circle(120))).batch()).values[5:-5, 1].max() < 0.01


def test_a_name_without_a_side_follows_the_side_that_moves():
    moving, still = circle(120), np.zeros((121, 3))
    clips = tracks(np.hstack([moving, still]), np.hstack([still, moving]), joints=("LWrist", "RWrist"))
    assert [round(clip.speed[60], 1) for clip in Profile("wrist").transform(clips)] == pytest.approx([1.5, 1.5])
    assert Profile("left_wrist").transform(clips)[1].speed.max() == 0


@pytest.mark.parametrize(
    ("profile", "path", "message"),
    [
        (Profile("elbow"), circle(30), "Expected the joints elbow"),
        (Profile(window=4), circle(30), "odd window"),
        (Profile(person=1), circle(30), "person below 1"),
        (Profile(), circle(30)[:3], "needs four frames"),
        (Profile(), np.where(np.arange(31)[:, None] == 7, np.nan, circle(30)), "FillGaps"),
    ],
)
def test_refusals(profile, path, message):
    with pytest.raises(ValueError, match=message):
        profile.transform(tracks(path))
