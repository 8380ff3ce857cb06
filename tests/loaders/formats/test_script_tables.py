"""Tables and arrays as people's own scripts save them."""

from io import BytesIO
from itertools import permutations

import numpy as np
import pytest
from scipy.io import savemat

from kinehub import write

RANDOM = np.random.default_rng(0)
BODY = (RANDOM.uniform(1, 2, (22, 3)) + RANDOM.normal(0, 0.002, (40, 22, 3)).cumsum(axis=0)).astype(np.float32)


def npy(array):
    file = BytesIO()
    np.save(file, array)
    return file.getvalue()


def mat(**arrays):
    file = BytesIO()
    savemat(file, arrays)
    return file.getvalue()


def text(rows, separator=","):
    return "".join(separator.join(f"{value:.6f}" for value in row) + "\n" for row in rows)


def units(clip):
    return {name: channel.unit for name, channel in clip.channels.items()}


@pytest.mark.parametrize("order", [*permutations(range(4))])
def test_one_person_may_lie_along_any_axis_of_an_array(load, order):
    clip = load("a.npy", npy(BODY[:, None].transpose(order)), fps=20)
    np.testing.assert_array_equal(clip.values[:, 0], BODY)


def test_a_skeleton_networks_array_with_an_absent_second_person(load):
    clip = load("a.npy", npy(np.stack([BODY, 0 * BODY], axis=-1).transpose(2, 0, 1, 3)), fps=30)
    np.testing.assert_array_equal(clip.values[:, 0], BODY)
    assert np.isnan(clip.values[:, 1]).all()


def test_a_row_for_each_point_with_no_frame_number(load):
    clip = load("a.csv", "x,y,z\n" + text(BODY.reshape(-1, 3)), fps=30)
    np.testing.assert_allclose(clip.values[:, 0], BODY, atol=1e-6)


@pytest.mark.parametrize("period", [12, 25])
def test_one_point_that_circles_is_no_body(load, period):
    turn = 2 * np.pi * np.arange(300) / period
    circle = np.column_stack([np.sin(turn), np.cos(turn), turn * 1e-4])
    assert load("a.csv", "x,y,z\n" + text(circle), fps=30).values.shape == (300, 1, 1, 3)


def test_spaces_between_decimal_commas(load):
    clip = load("a.txt", text(BODY.reshape(40, -1), " ").replace(".", ","), fps=30, joints=[*"abcdefghijklmnopqrstuv"])
    np.testing.assert_allclose(clip.values[:, 0], BODY, atol=1e-6)


def test_points_numbered_with_a_decimal_point(load):
    assert load("a.csv", "frame,joint,x,y\n0,0.0,1,2\n0,1.0,3,4\n", fps=30).joints == ("0", "1")


def test_nanoseconds_since_1970_give_a_whole_rate(load):
    rows = "".join(f"{1_700_000_000_000_000_000 + 10_000_000 * frame},1,2\n" for frame in range(4))
    assert load("a.csv", "timestamp,a_x,a_y\n" + rows).fps == 100


@pytest.mark.parametrize(
    ("header", "joints"),
    [
        ("LHEE.PosX,LHEE.PosY,FP1.ForX,FP1.ForY,FP1.CopX,FP1.CopY", ("LHEE",)),
        ("heel_x,heel_y,Fx,Fy,Mx,My", ("heel",)),
        ("Dx,Dy,Ex,Ey,Fx,Fy", ("D", "E", "F")),
    ],
)
def test_a_plates_columns_are_no_points(load, header, joints):
    assert load("a.csv", f"time,{header}\n0,1,2,3,4,5,6\n0.1,1,2,3,4,5,6\n").joints == joints


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("knee (°),hip (deg),EMG soleus (mV),side", {"knee": "deg", "hip": "deg", "EMG soleus": "mV"}),
        ("Fx,Fy,Fz,side", {"Fx": "", "Fy": "", "Fz": ""}),
        ("pelvis_tx,pelvis_ty,knee_angle_r,side", {"pelvis_tx": "", "pelvis_ty": "", "knee_angle_r": ""}),
    ],
)
def test_a_table_of_signals_is_a_clip_of_channels(load, tmp_path, header, expected):
    clip = load("a.csv", f"Trial 1\ntime_ms,{header}\n0,1,2,3,left\n10,4,5,6,left\n20,7,,9,left\n")
    assert clip.only_channels and clip.fps == 100 and units(clip) == expected
    assert [channel.values[0] for channel in clip.channels.values()] == [1, 2, 3]
    assert "columns left out: side" in clip.history
    with pytest.raises(ValueError, match="holds channels alone, so"):
        write(clip, tmp_path / "b.csv")


def test_numbers_over_time_that_name_no_signal_are_refused(load):
    with pytest.raises(ValueError, match="expected a header"):
        load("a.csv", "time,knee1,knee2\n0,1,2\n0.1,1,2\n")


def test_matlab_structures_with_names_of_points_or_of_columns(load):
    names = np.array([f"marker{letter}" for letter in "abcdefghijklmnopqrstuv"], object)
    clip = load("a.mat", mat(walk={"data": BODY.reshape(40, -1), "markerName": names, "freq": 60}))
    assert clip.joints == tuple(names) and clip.fps == 60
    np.testing.assert_array_equal(clip.values[:, 0], BODY)
    headings = np.array(["time", "knee_angle_r"], object)
    clip = load("b.mat", mat(ik={"data": [[0, 5], [0.01, 6], [0.02, 7]], "colheaders": headings}))
    assert clip.fps == 100 and clip.channels["knee_angle_r"].values.tolist() == [5, 6, 7]


def test_humanml3ds_features_are_named_as_such(load):
    with pytest.raises(ValueError, match="HumanML3D's features"):
        load("a.npy", npy(RANDOM.random((9, 263))), fps=20)


@pytest.mark.parametrize(
    ("name", "header", "knee", "unit"),
    [
        ("a.sto", "version=3", 1, "rad"),
        ("a.sto", "title", 1, "rad"),
        ("a.mot", "version=1", 1, "rad"),
        ("a.mot", "title", 1, "deg"),
        ("a.sto", "version=3", 60, "deg"),
        ("a.sto", "inDegrees=no", 60, "rad"),
        ("a.sto", "Angles are in degrees.", 1, "deg"),
    ],
)
def test_the_unit_of_angles_is_opensims_unless_they_pass_a_full_turn(load, name, header, knee, unit):
    clip = load(name, f"{header}\nendheader\ntime\tknee_angle_r\n0\t0\n0.01\t{knee}\n")
    assert units(clip) == {"knee_angle_r": unit}
