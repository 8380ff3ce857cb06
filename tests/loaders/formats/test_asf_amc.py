import numpy as np
import pytest
from packed_files import damaged
from scipy.spatial.transform import Rotation

from kinehub import read
from kinehub.loaders.formats.asf_amc import parse

SKELETON = b"""# a leg, in half inches
:version 1.10
:units
  length 2
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    id 1
    name Shin
    direction 0 -1 0
    length 30
    axis 0 0 0 XYZ
    dof rx
    limits (0 170)
  end
  begin
    id 2
    name Thigh
    direction 0.6 -0.8 0
    length 40
    axis 10 -25 20 XYZ
    dof rx ry rz
    limits (-160 20)
           (-70 70)
           (-60 70)
  end
:hierarchy
  begin
    root Thigh
    Thigh Shin
  end
"""
MOTION = b""":FULLY-SPECIFIED
:DEGREES
1
root 0 80 0 0 0 0
Thigh 0 0 0
Shin 90
2
root 2 78 4 15 40 -5
Thigh -30 12 8
Shin 45
"""
HALF_INCH = 0.0127


def turn(*degrees):
    return Rotation.from_euler("xyz", degrees, degrees=True)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_bones_turn_about_their_own_axes(newline):
    leg = parse(MOTION.replace(b"\n", newline), "leg.amc", SKELETON.replace(b"\n", newline))
    assert (leg.joints, leg.bones) == (["root", "shin", "shin_end"], [("root", "shin"), ("shin", "shin_end")])
    np.testing.assert_allclose(leg.points[0, 0] / HALF_INCH, [[0, 80, 0], [24, 48, 0], [24, 48, -30]], atol=1e-9)
    thigh = turn(15, 40, -5) * turn(10, -25, 20) * turn(-30, 12, 8) * turn(10, -25, 20).inv()
    chain = np.cumsum([[2, 78, 4], thigh.apply([24, -32, 0]), (thigh * turn(45, 0, 0)).apply([0, -30, 0])], axis=0)
    np.testing.assert_allclose(leg.points[1, 0] / HALF_INCH, chain)


def test_a_motion_finds_its_skeleton_by_name(tmp_path):
    (tmp_path / "1.asf").write_bytes(SKELETON.replace(b"length 40", b"length 10"))
    (tmp_path / "12.asf").write_bytes(SKELETON)
    for name in ("12_01.amc", "13_01.amc"):
        (tmp_path / name).write_bytes(MOTION)
    knee = read(tmp_path / "12_01.amc", fps=120, up="z").values[0, 0, 1]
    np.testing.assert_allclose(knee / HALF_INCH, [24, 48, 0], atol=1e-4)
    with pytest.raises(ValueError, match="needs its skeleton"):
        read(tmp_path / "13_01.amc", fps=120)


def test_damaged_pairs_give_finite_points_or_an_error_that_names_them():
    for motion, skeleton in zip(damaged(MOTION, seed=0), damaged(SKELETON, seed=0), strict=True):
        for pair in ((motion, SKELETON), (MOTION, skeleton)):
            try:
                assert np.isfinite(parse(pair[0], "leg.amc", pair[1]).points).all()
            except ValueError as error:
                assert "leg.amc" in str(error)


def test_angles_may_be_radians():
    radians = f":RADIANS\n1\nroot 0 80 0 0 0 0\nThigh 0 0 0\nShin {np.pi / 2}\n".encode()
    np.testing.assert_allclose(parse(radians, "a", SKELETON).points, parse(MOTION, "b", SKELETON).points[:1])


@pytest.mark.parametrize(
    ("motion", "skeleton", "message"),
    [
        (MOTION[:-9], SKELETON, "rx for shin in each of 2 frames"),
        (MOTION.replace(b"12 8", b"12 x"), SKELETON, "rx ry rz for thigh"),
        (MOTION.replace(b"12 8", b"12 inf"), SKELETON, "rx ry rz for thigh"),
        (b"", SKELETON, "expected an AMC file"),
        (MOTION, SKELETON[:300], "no whole ASF file"),
        (MOTION, SKELETON.replace(b"Thigh Shin", b"Thigh Thigh"), "no whole ASF file"),
        (MOTION, SKELETON.replace(b"length 2", b"length 0"), "no whole ASF file"),
    ],
    ids=["cut off", "a word", "infinite", "empty", "cut-off skeleton", "circular skeleton", "no unit"],
)
def test_damage_is_refused_by_name(motion, skeleton, message):
    with pytest.raises(ValueError, match=f"leg.amc.*{message}"):
        parse(motion, "leg.amc", skeleton)
