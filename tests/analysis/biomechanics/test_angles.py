import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinehub import Clip, Clips, write
from kinehub.analysis import joint_angles

SIDES = {"left": 1, "right": -1}  # along y, for a person who faces +x
JOINTS = ("hip", "knee", "ankle", "heel", "foot", "shoulder", "elbow", "wrist")
SKELETON = {f"{{side}}_{joint}": joint for joint in JOINTS}
PELVIS = {"{S}ASI": "asis", "SACR": "sacrum"}
FEET = {"{S}HEE": "heel", "{S}TOE": "foot"}
MARKER_SETS = {
    "lateral markers": PELVIS | FEET | {"{S}KNE": "knee_out", "{S}ANK": "ankle_out"},
    "Plug-in Gait": PELVIS | FEET | {"{S}THI": "thigh", "{S}KNE": "knee_out", "{S}TIB": "shank", "{S}ANK": "ankle_out"},
    "OpenSim": PELVIS | {"{S}LFC": "knee_out", "{S}MFC": "knee_in", "{S}LMAL": "ankle_out", "{S}MMAL": "ankle_in"},
    "Qualisys": {"Waist{S}Front": "asis", "WaistBack": "sacrum", "{S}KneeOut": "knee_out", "{S}AnkleOut": "ankle_out"},
    "Helen Hayes": {"{S}.ASIS": "asis", "V.Sacral": "sacrum", "{S}.Knee": "knee_out", "{S}.Knee.Medial": "knee_in"}
    | {"{S}.Ankle": "ankle_out"},
    "IOR": {"{S}_IAS": "asis", "{S}_IPS": "psis", "{S}_FLE": "knee_out", "{S}_FAL": "ankle_out"},
    "HBM": {"{S}ASIS": "asis", "{S}PSIS": "psis", "{S}LEK": "knee_out", "{S}LM": "ankle_out"},
}


def ball(angles, out):
    """Flexion, abduction and inward rotation, each about the axis that the last has moved."""
    flexion, abduction, rotation = angles
    return Rotation.from_euler("YXZ", [-flexion, out * abduction, -out * rotation], degrees=True)


def hinge(degrees):
    return Rotation.from_euler("y", degrees, degrees=True)


def pose(out, hip=(0, 0, 0), knee=0, ankle=0, shoulder=(0, 0, 0), elbow=0, pelvis=(0, 0, 0)):
    """One side's joints and markers. The pelvis's markers lie where Harrington's regression gives these hips."""
    thigh, arm = ball(hip, out), ball(shoulder, out)
    shank = thigh * hinge(knee)
    foot = shank * hinge(-ankle)
    at = {"asis": [0, 0.12 * out, 0], "psis": [-0.16, 0.04 * out, 0], "sacrum": [-0.16, 0, 0]}
    at |= {"hip": np.array([-0.0483, 0.0865 * out, -0.0829]), "shoulder": np.array([-0.0483, 0.18 * out, 0.42])}
    for name, start, segment, (ahead, aside, up) in [
        ("knee", "hip", thigh, (0, 0, -0.43)),
        ("ankle", "knee", shank, (0, 0, -0.42)),
        ("thigh", "knee", thigh, (0, 0.11, 0.15)),
        ("thigh_front", "knee", thigh, (0.07, 0, 0.2)),
        ("knee_out", "knee", thigh, (0, 0.055, 0)),
        ("knee_in", "knee", thigh, (0, -0.055, 0)),
        ("shank", "ankle", shank, (0, 0.09, 0.15)),
        ("ankle_out", "ankle", shank, (0, 0.038, 0)),
        ("ankle_in", "ankle", shank, (0, -0.038, 0)),
        ("heel", "ankle", foot, (-0.06, 0, -0.05)),
        ("foot", "ankle", foot, (0.14, 0, -0.05)),
        ("elbow", "shoulder", arm, (0, 0, -0.3)),
        ("wrist", "elbow", arm * hinge(-elbow), (0, 0, -0.26)),
    ]:
        at[name] = at[start] + segment.apply([ahead, aside * out, up])
    tilt, obliquity, rotation = pelvis
    whole = Rotation.from_euler("ZXY", [rotation, obliquity, tilt], degrees=True)
    return {name: whole.apply(point) + np.array([0, 0, 1.01]) for name, point in at.items()}


def person(*frames, names=SKELETON, **fields):
    tracks = {}
    for side, out in SIDES.items():
        poses = [pose(out, **frame) for frame in frames]
        for name, point in names.items():
            tracks[name.format(side=side, S=side[0].upper())] = [each[point] for each in poses]
    values = np.stack(list(tracks.values()), axis=1)
    return Clip.from_array(values, joints=list(tracks), fps=30, unit="m", up="z", **fields)


def squat(names=SKELETON):
    frames = [{"hip": (0.7 * knee, 5, 0), "knee": knee, "ankle": 0.3 * knee} for knee in np.linspace(0, 129, 20)]
    return person(*frames, names=names)


def swapped(clip, *pairs):
    names = dict(pairs) | {second: first for first, second in pairs}
    return replace(clip, joints=tuple(names.get(name, name) for name in clip.joints))


def picture(clip, axis, sign):
    return replace(clip, values=clip.values[..., [axis, 2]] * np.float32([300 * sign, -300]), unit="px", up="-y")


def assert_last(angles, tolerance=0.05, **expected):
    for name, degrees in expected.items():
        for column in [name] if name in angles.columns else [f"{side}_{name}" for side in SIDES]:
            assert angles[column][-1] == pytest.approx(degrees, abs=tolerance), column


def test_a_skeleton_gives_back_the_cardan_angles_that_posed_it():
    clip = person({"hip": (40, 15, 20), "knee": 70, "ankle": 12, "shoulder": (60, 25, 10), "elbow": 80})
    angles = joint_angles(clip)
    assert_last(angles, hip_flexion=40, hip_abduction=15, hip_rotation=20, ankle_flexion=12)
    assert_last(angles, shoulder_flexion=60, shoulder_abduction=25, elbow_flexion=80)
    assert_last(angles, 0.5, knee_flexion=70)


@pytest.mark.parametrize("name", ["Plug-in Gait", "OpenSim"])
def test_markers_give_back_the_cardan_angles_that_posed_them(name):
    clip = person({"hip": (40, 15, -20), "knee": 10, "pelvis": (12, 5, 30)}, names=MARKER_SETS[name])
    angles = joint_angles(clip, "lab")
    assert_last(angles, 0.2, hip_flexion=40, hip_abduction=15, hip_rotation=-20, knee_flexion=10)
    assert_last(angles, pelvis_tilt=12, pelvis_obliquity=5, pelvis_rotation=30)


@pytest.mark.parametrize("name", MARKER_SETS)
def test_a_straight_leg_has_no_valgus(name):
    assert_last(joint_angles(person({}, names=MARKER_SETS[name])), 1, knee_frontal=0, knee_flexion=0, hip_abduction=0)


def test_a_static_trial_supplies_the_markers_that_were_taken_off():
    worn = PELVIS | {"{S}TH1": "thigh", "{S}TH2": "thigh_front", "{S}LMAL": "ankle_out", "{S}MMAL": "ankle_in"}
    static = person({}, names=worn | MARKER_SETS["OpenSim"])
    moving = person({"hip": (30, 10, 25), "knee": 15}, names=worn)
    assert_last(joint_angles(moving, static=static), 0.2, hip_flexion=30, hip_rotation=25, knee_flexion=15)


def test_without_a_heel_the_foot_is_flat_where_the_ankle_is_lowest():
    names = {name: point for name, point in SKELETON.items() if point != "heel"}
    clip = person({}, {}, {"hip": (60, 0, 0), "knee": 60, "ankle": -25}, names=names)
    assert joint_angles(clip)["left_ankle_flexion"].to_list() == pytest.approx([0, 0, -25], abs=0.05)


@pytest.mark.parametrize(("joint", "most"), [("hip", 110), ("shoulder", 170)])
def test_a_limb_raised_sideways_is_abducted_and_not_flexed(joint, most):
    degrees = np.linspace(0, most, 12)
    angles = joint_angles(person(*({joint: (0, each, 0)} for each in degrees)))
    assert angles[f"right_{joint}_abduction"].to_list() == pytest.approx(degrees, abs=0.05)
    assert angles[f"right_{joint}_flexion"].abs().max() < 0.05
    assert angles["right_knee_flexion"].abs().max() < 0.05


def test_angles_are_null_where_they_mean_nothing():
    angles = joint_angles(person({"hip": (20, 0, 0), "knee": 5}, {"hip": (90, 0, 0), "knee": 90}))
    assert angles["left_knee_transverse"].to_list() == [None, None]
    assert angles["left_hip_rotation"][0] is None and angles["left_knee_frontal"][1] is None


@pytest.mark.parametrize("facing", [1, -1])
def test_a_picture_gives_the_angles_of_its_plane(facing):
    bent = person({"hip": (40, 0, 0), "knee": 70, "ankle": 10, "shoulder": (-30, 0, 0), "elbow": 50})
    side = joint_angles(picture(bent, 0, facing))
    assert_last(side, hip_flexion=40, knee_flexion=70, ankle_flexion=10, shoulder_flexion=-30, elbow_flexion=50)
    front = joint_angles(picture(person({"hip": (0, 25, 0), "shoulder": (0, 120, 0)}), 1, facing))
    assert_last(front, hip_abduction=25, shoulder_abduction=120, knee_frontal=0, pelvis_obliquity=0)
    assert "left_hip_abduction" not in side.columns and "left_knee_flexion" not in front.columns


def test_many_clips_share_a_table_with_their_own_columns():
    clips = Clips([person({"knee": knee}, id=f"c{knee}", subject="s", extra={"shoe": "flat"}) for knee in (10, 20)])
    table = joint_angles(clips)
    assert table.columns[:5] == ["id", "subject", "label", "shoe", "time"]
    assert dict(table["id", "left_knee_flexion"].rows()) == pytest.approx({"c10": 10, "c20": 20}, abs=0.05)


@pytest.mark.parametrize("names", [SKELETON, MARKER_SETS["Plug-in Gait"]])
def test_mirrored_axes_are_put_right(names):
    clip = squat(names)
    with pytest.warns(UserWarning, match="mirrored"):
        angles = joint_angles(replace(clip, values=clip.values * np.float32([1, -1, 1])))
    assert_last(angles, 0.3, knee_flexion=129, hip_flexion=90.3, hip_abduction=5)


@pytest.mark.parametrize("parts", [["hip"], ["knee"], ["ankle"], ["shoulder"], ["hip", "shoulder"], JOINTS[:5]])
def test_swapped_sides_are_put_right(parts):
    with pytest.warns(UserWarning, match=f"swapped for: {parts[0]}"):
        angles = joint_angles(swapped(squat(), *((f"left_{part}", f"right_{part}") for part in parts)))
    assert angles.equals(joint_angles(squat()))


def test_swapped_pelvis_markers_are_put_right():
    clip = squat(MARKER_SETS["Plug-in Gait"])
    with pytest.warns(UserWarning, match="swapped for: asis"):
        assert joint_angles(swapped(clip, ("LASI", "RASI"))).equals(joint_angles(clip))


def test_a_sound_body_draws_no_warning():
    with warnings.catch_warnings(action="error"):
        joint_angles(squat())


def test_feet_that_point_backwards_are_left_out():
    clip = swapped(squat(), *((f"{side}_heel", f"{side}_foot") for side in SIDES))
    with pytest.warns(UserWarning, match="heels and toes"):
        assert "left_ankle_flexion" not in joint_angles(clip).columns


def test_an_impossible_body_is_refused_with_the_cause():
    with pytest.raises(ValueError, match="thigh measures"):
        joint_angles(person({}, names=SKELETON | {"{side}_knee": "shank"}))
    with pytest.raises(ValueError, match="ASIS and PSIS"):
        joint_angles(swapped(squat(MARKER_SETS["HBM"]), ("LASIS", "LPSIS"), ("RASIS", "RPSIS")))


def test_an_angle_that_cannot_be_had_is_named_with_its_point():
    clip = squat()
    clip.values[:, :, clip.joints.index("left_wrist")] = np.nan
    with pytest.warns(UserWarning, match="No left_elbow_flexion, for want of left_wrist"):
        assert "left_elbow_flexion" not in joint_angles(clip).columns


def test_info_shows_how_a_file_was_understood(cli, tmp_path):
    write(squat(MARKER_SETS["Helen Hayes"]), tmp_path / "squat.trc")
    assert "midway between L.Knee and L.Knee.Medial" in cli("info", tmp_path / "squat.trc")
    shown = json.loads(cli("info", tmp_path / "squat.trc", "--json"))
    assert "Harrington" in {each["point"]: each["taken_from"] for each in shown["points"]}["left_hip"]
    assert {"angle": "left_ankle_flexion", "lacking": "left_foot"} in shown["missing_angles"]
