"""Transforms, models and figures find a body's points as the angles do."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from walker import JOINTS, walker

from kinehub import Clip, Clips, analysis
from kinehub.core.body.landmarks import Landmarks
from kinehub.core.body.points import body_points
from kinehub.plots.animation import sided_bones
from kinehub.transforms import BodyFrame, Profile, Segment, SelectJoints
from kinehub.zoo.storage.encoding import decode, encode


def pelvis_markers(**others):
    """A pelvis that sways ahead and back, in IOR's names."""
    still = {"L_IAS": [0, 0.12, 1], "R_IAS": [0, -0.12, 1], "L_IPS": [-0.16, 0.04, 1], "R_IPS": [-0.16, -0.04, 1]}
    still |= {"L_FAL": [0, 0.1, 0.08], "R_FAL": [0, -0.1, 0.08]} | others
    sway = np.outer(0.2 * np.cos(np.linspace(0, 6 * np.pi, 180)), [1, 0, 0])
    return Clip.from_array(sway[:, None] + list(still.values()), joints=list(still), fps=30, unit="m", up="z")


def prefixed(clip):
    return replace(clip, joints=tuple(f"Character1_{name}" for name in JOINTS))


@pytest.mark.parametrize("others", [{}, {"LHJC": [np.nan] * 3, "RHJC": [np.nan] * 3}])
def test_transforms_estimate_a_hip_that_is_absent_or_empty(others):
    clip = pelvis_markers(**others)
    hip = SelectJoints(["left_hip"]).transform(clip)[0]
    assert hip.values[:, 0, 0] == pytest.approx(Landmarks(clip)["left_hip"])
    assert hip.values[0, 0, 0] == pytest.approx([0.2 - 0.0483, 0.0865, 1 - 0.0829], abs=1e-4)  # Harrington et al.
    assert Profile("hip").transform(clip)[0].values == pytest.approx(
        Profile("L_IAS").transform(clip)[0].values, abs=1e-4
    )
    assert len(Segment("reaches", "left_hip").spans(clip)[0]) == len(Segment("reaches", "L_IAS").spans(clip)[0]) > 0


def test_a_prefixed_rig_is_framed_and_drawn_as_a_plain_one():
    clip = walker(seconds=2)
    clip = replace(clip, values=clip.values @ Rotation.from_euler("z", 2).as_matrix().astype(np.float32))
    assert BodyFrame().transform(prefixed(clip))[0].values == pytest.approx(BodyFrame().transform(clip)[0].values)
    assert sided_bones(prefixed(clip)) == sided_bones(clip)


@pytest.mark.parametrize("others", [("LeftFoot", "RightFoot", "LeftKnee", "RightKnee"), ("LASI", "RASI", "LKNE")])
def test_the_empty_points_of_another_marker_set_change_nothing(others):
    clip = walker(seconds=2)
    values = np.pad(clip.values, [(0, 0), (0, 0), (0, len(others)), (0, 0)], constant_values=np.nan)
    joined = replace(clip, values=values, joints=(*JOINTS, *others))
    assert analysis.joint_angles(joined).equals(analysis.joint_angles(clip))
    assert body_points(Clips(joined).batch(), JOINTS) == pytest.approx(clip.values)
    assert sided_bones(joined) == sided_bones(clip)


def test_a_frame_that_was_stored_before_further_names_were_known_keeps_to_the_basic_ones():
    stored = json.loads(json.dumps(encode(make_pipeline(BodyFrame(), StandardScaler()), "", {})))
    assert decode(stored, {})[0].all_names
    older = json.loads(json.dumps(stored).replace('"all_names": true, ', ""))
    assert not decode(older, {})[0].all_names
