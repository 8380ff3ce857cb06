import numpy as np
import pytest

from kinehub import Clips
from kinehub.core.body.joints import standard_names
from kinehub.core.body.points import body_points
from kinehub.transforms import ToSkeleton

# A person who faces +y. The pelvis is 0.24 m wide and 0.16 m deep.
MARKERS = {
    "LASI": (-0.12, 0.08, 1.0),
    "RASI": (0.12, 0.08, 1.0),
    "SACR": (0.0, -0.08, 1.0),
    "LKNE": (-0.14, 0.03, 0.5),
    "LANK": (-0.12, 0.03, 0.08),
    "LWRA": (-0.3, 0.04, 0.9),
    "LWRB": (-0.3, -0.02, 0.9),
    "LFHD": (-0.06, 0.08, 1.7),
    "RBHD": (0.06, -0.08, 1.6),
}
LEFT_HIP = (-0.0865, 0.0317, 0.9171)  # by Harrington's equations


def clips_of(*poses, coordinates=(0, 1, 2)):
    arrays = [np.array([[*pose.values()]] * 3)[..., coordinates] for pose in poses]
    return Clips.from_arrays(arrays, joints=list(poses[0]), fps=30, unit="m")


@pytest.mark.parametrize(
    ("names", "points"),
    [
        ("LASI LLFC LMFC LLMAL LACR LLEL", "left_asis left_knee left_medial_knee left_ankle left_shoulder left_elbow"),
        ("WaistLFront WaistBack LKneeIn", "left_asis sacrum left_medial_knee"),
        ("L.Knee L.Knee.Medial L.Thigh V.Sacral", "left_knee left_medial_knee L.Thigh sacrum"),
        ("LANK LMED", "left_ankle left_medial_ankle"),
        ("L_IAS R_IPS L_FLE L_FAL L_FCC", "left_asis right_psis left_knee left_ankle left_heel"),
        ("LLEK LMEK RLM RMM LMT2", "left_knee left_medial_knee right_ankle right_medial_ankle left_foot"),
        ("LeftUpperLeg LeftLowerLeg LeftFoot LeftToe", "left_hip left_knee left_ankle left_foot"),
        ("pLeftASI pLeftKneeLatEpicondyle pSacrum", "left_asis left_knee sacrum"),
        ("m_avg_Pelvis m_avg_L_Hip m_avg_R_Ankle m_avg_R_Foot", "pelvis left_hip right_ankle right_foot"),
        ("thigh_l calf_l foot_l ball_l", "left_hip left_knee left_ankle left_foot"),
        ("Bip01_L_Thigh Bip01_L_Calf Bip01_L_Foot Bip01_L_Toe0", "left_hip left_knee left_ankle left_foot"),
        (
            "left_upper_arm left_shoulder left_elbow left_forearm",
            "left_upper_arm left_shoulder left_elbow left_forearm",
        ),
    ],
)
def test_the_names_of_marker_sets_and_rigs_are_recognised(names, points):
    assert standard_names(names.split()) == tuple(points.split())


def test_points_are_found_estimated_or_nan():
    found = body_points(clips_of(MARKERS).batch(), ["left_knee", "left_hip", "left_wrist", "head", "right_knee"])
    expected = [MARKERS["LKNE"], LEFT_HIP, (-0.3, 0.01, 0.9), (0, 0, 1.65), (np.nan,) * 3]
    np.testing.assert_allclose(found[0, 0], expected, atol=1e-4)


def test_hips_lie_below_the_pelvis_in_mirrored_axes_and_in_a_picture():
    mirrored = body_points(clips_of(MARKERS, coordinates=(1, 0, 2)).batch(), ["left_hip"])
    np.testing.assert_allclose(mirrored[0, 0, 0, [1, 0, 2]], LEFT_HIP, atol=1e-4)
    from_the_side = body_points(clips_of(MARKERS, coordinates=(1, 2)).batch(), ["left_hip"])
    np.testing.assert_allclose(from_the_side[0, 0, 0], LEFT_HIP[1:], atol=0.01)


def test_an_empty_column_hides_nothing_in_the_clip_that_has_it():
    full = MARKERS | {"LHJC": (0, 0, 0.9), "LKJC": (0, 0, 0.5)}
    empty = MARKERS | {"LHJC": (np.nan,) * 3, "LKJC": (np.nan,) * 3}
    converted = ToSkeleton(["left_hip", "left_knee"]).transform(clips_of(full, empty))
    np.testing.assert_allclose(converted[0].positions[0, 0], [full["LHJC"], full["LKJC"]], atol=1e-4)
    np.testing.assert_allclose(converted[1].positions[0, 0], [LEFT_HIP, MARKERS["LKNE"]], atol=1e-4)
