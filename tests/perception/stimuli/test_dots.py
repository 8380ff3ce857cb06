from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from kinehub import Clip, perception
from kinehub.perception import Screen, bezier_path


def tracked(path):
    """The centre of brightness in each decoded frame, and each frame's time."""
    with av.open(str(path)) as container:
        frames = [(frame.to_ndarray(format="gray"), frame.pts * frame.time_base) for frame in container.decode(video=0)]
    pictures = np.array([picture for picture, _ in frames], np.float32)
    across, down = pictures.sum(axis=1), pictures.sum(axis=2)
    centres = [sums @ (np.arange(sums.shape[1]) + 0.5) / sums.sum(axis=1) for sums in (across, down)]
    return np.column_stack(centres), [time for _, time in frames]


def test_worked_example():
    expected = [(0, 0), (0.0846, 0.0775), (0.3862, 0.2370), (0.8231, 0.1456), (1, 0)]
    np.testing.assert_allclose(bezier_path([1, 3, 4, 2], (0, 0), (1, 0), 0.5), expected, atol=6e-5)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=6), st.floats(-1, 1))
def test_steps_cover_the_curve_in_proportion_to_speed(speeds, curvature):
    points = bezier_path(speeds, (3, 1), (3, 5), curvature)
    assert points[0].tolist() == [3, 1] and points[-1].tolist() == [3, 5]
    u = (points[:, 1] - 1) / 4
    np.testing.assert_allclose(3 - points[:, 0], 8 * curvature * u * (1 - u), atol=1e-9)
    arcs = np.array([quad(lambda t: np.hypot(1, 2 * curvature * (1 - 2 * t)), 0, end)[0] for end in u])
    np.testing.assert_allclose(np.diff(arcs) / arcs[-1], np.divide(speeds, sum(speeds)), atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0],), "not all zero"), (([1, -1],), "negative"), (([1, np.nan],), "finite"), (([],), "speeds"),
        (([1], (0, 0), (0, 0)), "different points"), (([1], (0, 0), (1, 0), 1.5), "curvature"),
    ],
)  # fmt: skip
def test_bad_paths_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        bezier_path(*arguments)


def test_a_change_of_rate_keeps_the_distance_covered():
    ramp = Clip(np.tile(np.linspace(0, 1, 8, dtype=np.float32)[:, None], 3), ("wrist",), 7)
    dot = perception.moving_dots(ramp, curvature=0)[0]
    np.testing.assert_allclose(dot.values[:, 0, 0, 0], 60 + 360 * np.linspace(0, 1, 61) ** 2, atol=1e-3)


def test_durations(reaches):
    natural = perception.moving_dots(reaches)
    assert np.abs((natural.lengths - 1) / 60 - (reaches.lengths - 1) / 100).max() <= 0.5 / 60 + 1e-9
    assert len(set(perception.moving_dots(reaches, duration="equal").lengths)) == 1
    assert set(perception.moving_dots(reaches, duration=2).lengths) == {121}


@pytest.mark.parametrize(
    ("screen", "rate", "curvature"), [(Screen(), 60, 1), (Screen(160, 90, 30000 / 1001), Fraction(30000, 1001), -0.4)]
)
def test_the_decoded_dot_follows_its_path(reaches, tmp_path, screen, rate, curvature):
    dot = perception.moving_dots(reaches[0], curvature, 1.2, screen)[0]
    centres, times = tracked(perception.write_video(dot, tmp_path / "dot.mp4", screen))
    path, half = dot.values[:, 0, 0], 0.375 * screen.height
    assert times == [Fraction(frame) / rate for frame in range(len(path))]
    assert np.linalg.norm(centres - path, axis=1).max() < 0.5
    ends = [[screen.width / 2 + sign * half, screen.height / 2] for sign in (-1, 1)]
    assert path[[0, -1]].tolist() == ends
    np.testing.assert_allclose(centres[[0, -1]], ends, atol=0.1)
    assert (path[:, 1].mean() < screen.height / 2) == (curvature > 0)


def test_motion_finer_than_a_pixel_shows(tmp_path):
    path = np.column_stack([np.linspace(40, 41, 6), np.full(6, 40)])
    dot = Clip.from_array(path[:, None], joints=["dot"], fps=60, unit="px")
    centres, _ = tracked(perception.write_video(dot, tmp_path / "dot.mp4", Screen(80, 80, radius=6)))
    np.testing.assert_allclose(centres, path, atol=0.08)


def test_what_cannot_be_shown_is_refused(reaches, train, tmp_path):
    still = Clip(np.zeros((9, 3), np.float32), ("wrist",), 60, id="still")
    with pytest.raises(ValueError, match=r"no speed.*still"):
        perception.moving_dots(still)
    with pytest.raises(ValueError, match="Profile"):
        perception.moving_dots(train)
    with pytest.raises(ValueError, match="moving_dots"):
        perception.write_video(reaches[0], tmp_path / "dot.mp4")
    with pytest.raises(ValueError, match="even"):
        Screen(481, 480)
    assert list(tmp_path.iterdir()) == []
