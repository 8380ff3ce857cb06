from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import legendre
from scipy.spatial.transform import Rotation

from kinehub import Clips
from kinehub.core.body.joints import locate
from kinehub.transforms import BodyFrame, FillGaps, Legendre, Resample, SelectJoints, Smooth, ToSkeleton

NAN = np.nan


def traces(*series, fps=10):
    return Clips.from_arrays([np.tile(np.reshape(s, (-1, 1, 1)), 3) for s in series], joints=["a"], fps=fps)


def values(clips):
    return [clip.positions[:, 0, 0, 0] for clip in clips]


@given(st.lists(st.lists(st.sampled_from([NAN, 0, 1, 5]), min_size=1, max_size=8), min_size=1, max_size=4))
def test_gaps_are_filled_as_numpy_interpolates(series):
    for original, filled in zip(map(np.array, series), values(FillGaps().transform(traces(*series))), strict=True):
        seen = np.flatnonzero(np.isfinite(original))
        expected = np.interp(np.arange(len(original)), seen, original[seen]) if len(seen) else original
        np.testing.assert_allclose(filled, expected, atol=1e-6)


def test_long_gaps_stay():
    filled = FillGaps(max_gap=0.15).transform(traces([0, NAN, 2, NAN, NAN, 5]))
    np.testing.assert_array_equal(values(filled)[0], [0, 1, 2, NAN, NAN, 5])


def test_smoothing_removes_the_fast_wave_without_delaying_the_slow():
    time = np.arange(300) / 100
    slow = np.sin(2 * np.pi * time)
    smooth = values(Smooth(6).transform(traces(slow + 0.3 * np.sin(2 * np.pi * 30 * time), fps=100)))[0]
    np.testing.assert_allclose(smooth[30:-30], slow[30:-30], atol=0.01)


def test_resampling_keeps_duration():
    clip = Resample(frames=5).transform(traces([0, 2, 8]))[0]
    assert (values([clip])[0].tolist(), clip.duration) == ([0, 1, 2, 5, 8], 0.2)
    assert values(Resample(fps=5).transform(traces([0, 2, 8, 9])))[0].tolist() == [0, 8]
    assert clip.history == ("Resample(fps=None, frames=5)",)


def test_joints_are_chosen_by_any_name(train):
    chosen = SelectJoints(["left_elbow", "pelvis"]).transform(train[:2])
    assert chosen.joints == ("left_forearm", "waist")
    np.testing.assert_array_equal(chosen[1].positions, train[1].positions[:, :, [8, 0]])
    np.testing.assert_array_equal(ToSkeleton().transform(train[0])[0].positions[:, :, 2], train[0].positions[:, :, 9])
    with pytest.raises(ValueError, match="Expected the joints nose"):
        ToSkeleton("coco").transform(train)


def test_body_frame_undoes_place_heading_and_size(train):
    moved = replace(train[0], values=train[0].values @ Rotation.from_euler("z", 2).as_matrix() * 1.3 + [4, 5, 6])
    one, other = BodyFrame().transform([train[0], moved])
    np.testing.assert_allclose(one.positions, other.positions, atol=1e-5)
    assert locate(one.positions, one.joints, "right_hip")[..., 0].mean() > 0.02


def test_levelling_undoes_a_tilted_camera_but_leaves_a_lying_person(train):
    tilted, lying = (
        replace(train[0], values=train[0].values @ Rotation.from_euler("x", a).as_matrix()) for a in (0.3, 1.5)
    )
    one, other, flat = BodyFrame(level=True).transform([train[0], tilted, lying])
    np.testing.assert_allclose(one.positions, other.positions, atol=1e-4)
    np.testing.assert_allclose(flat.positions, BodyFrame().transform(lying)[0].positions, atol=1e-6)


def test_legendre_equals_numpy(train):
    transform = Legendre(4).fit(train)
    for clip, row in zip(train[:5], transform.transform(train[:5]), strict=True):
        flat = clip.positions.reshape(len(clip.positions), -1)
        np.testing.assert_allclose(row, legendre.legfit(np.linspace(-1, 1, len(flat)), flat, 4).T.ravel(), atol=1e-5)
    assert transform.get_feature_names_out()[6] == "waist.y.P1"


def test_legendre_reconstructs_polynomials_and_short_clips():
    series = [np.arange(7.0) ** 2, [3.0, 1.0], [4.0]]
    for original, rebuilt in zip(series, values(Legendre(3).reconstruct(traces(*series))), strict=True):
        np.testing.assert_allclose(rebuilt, original, atol=1e-4)


def test_legendre_refuses_gaps_by_id():
    with pytest.raises(ValueError, match=r"have some: 1\. Apply FillGaps"):
        Legendre().transform(traces([1, 2], [1, NAN]))
