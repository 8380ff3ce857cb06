from dataclasses import replace

import numpy as np
import pytest
from walkers import JOINTS, walk

from kinehub import Clip, Clips, read, write, zoo
from kinehub.transforms import SelectJoints

WALK = Clip.from_array(walk(1.8, 0.6, 2, heading=2), joints=JOINTS, fps=30, unit="m", up="z")


def error_of(clip, path):
    """The largest distance, in metres, between the clip and what its file gives back."""
    write(clip, path, overwrite=True)
    back = read(path, unit="m")
    assert (back.up, back.fps) == ("z", pytest.approx(clip.fps))
    found = back.positions[:, :, [back.joints.index(joint.replace(" ", "_")) for joint in clip.joints]]
    return np.linalg.norm(found - clip.positions, axis=3).max()


def test_samples_read_back_from_rotations_alone(tmp_path, test):
    samples = Clips(zoo.load("flow.everyday").sample(3, ["run", "bend down", "jumping jack"], 0))
    for clip, most in [*((clip, 1e-4) for clip in (WALK, *samples)), *((clip, 0.005) for clip in test[:10])]:
        assert error_of(clip, tmp_path / "a.bvh") < most
        assert (tmp_path / "a.bvh").read_text().count("Xposition") == 1


def test_the_rest_pose_is_a_t_that_faces_ahead(tmp_path):
    write(WALK, tmp_path / "a.bvh")
    header, _, rows = (tmp_path / "a.bvh").read_text().partition("MOTION")
    zeros = " ".join("0" for _ in rows.splitlines()[-1].split())
    (tmp_path / "rest.bvh").write_text(f"{header}MOTION\nFrames: 2\nFrame Time: 0.1\n{zeros}\n{zeros}\n")
    rest = read(tmp_path / "rest.bvh", unit="m", up="y")
    points = dict(zip(rest.joints, rest.positions[0, 0], strict=True))
    assert points["left_wrist"] == pytest.approx([0.74, 0, 0.5], abs=1e-3)
    assert points["right_ankle"] == pytest.approx([-0.1, 0, -0.94], abs=1e-3)


def test_bones_that_stretch_are_kept_by_positions(tmp_path):
    noisy = replace(WALK, values=WALK.values + np.random.default_rng(0).normal(0, 0.01, WALK.values.shape).astype("f"))
    with pytest.warns(UserWarning, match="change their length"):
        assert error_of(noisy, tmp_path / "a.bvh") < 1e-4


def test_points_without_known_bones_are_joined(tmp_path):
    limbs = SelectJoints(list(JOINTS[2:])).transform(WALK)[0]
    assert error_of(limbs, tmp_path / "a.bvh") < 1e-4
    write(replace(WALK, joints=tuple(f"point {index}" for index in range(len(JOINTS)))), tmp_path / "b.bvh")
    back = read(tmp_path / "b.bvh", unit="m", up="y")
    np.testing.assert_allclose(back.positions[:, :, back.joints.index("point_13")], WALK.positions[:, :, 13], atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"values": WALK.values * np.where(np.arange(len(JOINTS)) == 1, np.nan, 1)[:, None]}, "some in neck"),
        ({"values": WALK.values.repeat(2, axis=1)}, "one skeleton"),
        ({"unit": None}, "Give unit="),
    ],
)
def test_what_it_cannot_hold_is_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        write(replace(WALK, **changes), tmp_path / "a.bvh")
    assert not list(tmp_path.iterdir())
