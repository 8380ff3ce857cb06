import numpy as np
import pytest

from kinehub.core.body.joints import bones, locate, standard_names
from kinehub.core.body.vocabulary import KINECT_V1, KINECT_V2, SKELETONS


@pytest.mark.parametrize(
    ("names", "points"),
    [
        ("Hip RHip LWrist Thorax", "pelvis right_hip left_wrist neck"),
        ("mixamorig:LeftShoulder mixamorig:LeftArm mixamorig:LeftHand", "left_collar left_shoulder left_wrist"),
        ("Ann:LSHO Ann:RKNE Ann:LASI", "left_shoulder right_knee left_asis"),
        ("LEFT_WRIST LEFT_FOOT_INDEX LEFT_ANKLE", "left_wrist left_foot left_ankle"),
        ("left_hand left_wrist paw", "left_hand left_wrist paw"),
        # Motive's bones
        ("LShoulder LUArm LFArm LHand", "left_collar left_shoulder left_elbow left_wrist"),
        ("LThigh LShin LFoot LToe", "left_hip left_knee left_ankle left_foot"),
        # The same words in marker sets: Qualisys's, Cortex's and Vicon's
        ("LShoulderTop LArm WaistLFront WaistLBack", "left_shoulder LArm left_asis left_psis"),
        ("WaistRFront RThigh RKneeOut RShin", "right_asis RThigh right_knee RShin"),
        ("LHand LWristThumb LWristPinky", "left_hand left_radial_wrist left_ulnar_wrist"),
        ("LFrontWaist LThigh ARMl", "left_asis LThigh ARMl"),
        ("LFWT LFOOT LANK", "left_asis left_foot left_ankle"),
    ],
)
def test_usual_names_are_recognised(names, points):
    assert standard_names(names.split()) == tuple(points.split())


@pytest.mark.parametrize(
    ("joints", "parents"),
    [
        (KINECT_V1, [-1, 0, 1, 2, 2, 4, 5, 6, 2, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18]),
        (KINECT_V2[:21], [-1, 0, 20, 2, 20, 4, 5, 6, 20, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18, 1]),
        (SKELETONS["h36m"], [-1, 0, 1, 2, 0, 4, 5, 0, 7, 8, 9, 8, 11, 12, 8, 14, 15]),
    ],
)
def test_bones_are_the_makers(joints, parents):
    assert set(bones(joints)) == {(parent, child) for child, parent in enumerate(parents) if parent >= 0}


def test_the_pelvis_lies_between_the_hips():
    assert locate(np.array([[[[0.0, 0, 1], [2, 4, 1]]]]), ("LHip", "RHip"), "pelvis").tolist() == [[[1, 2, 1]]]
