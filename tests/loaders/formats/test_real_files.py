"""Real files of each format, against the values that separately written readers found in them."""

import json
import re
import warnings
from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clips, read, write
from kinehub.core.body.joints import identify, locate
from kinehub.core.body.point_orders import MEDIAPIPE
from kinehub.loaders.parsing.recording import MissingRate
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files
from kinehub.loaders.tidying.body import is_mirrored

WITH_A_STRAY = ("mmpose_json/walk2.json", "openpose_json/input")  # in their fullest frames
pytestmark = pytest.mark.filterwarnings("ignore::kinehub.loaders.parsing.recording.RecordingWarning")
METRES = {"mm": 0.001, "m": 1, "px": 1, None: 1}


def places(clip, entry, probe):
    """The persons that a probe may mean, and its joint."""
    name, persons = probe["point"], list(range(clip.values.shape[1]))
    if name is None or "pose_landmarks" in entry["file"] or "Walk1" in entry["file"]:
        return persons, probe["point_index"]
    if match := re.match(r"Human(\d):", name):
        persons = [int(match[1]) - 1]
    elif entry["format"] == "dlc_csv":
        persons = [probe.get("person", 0)]
    return persons, clip.joints.index(name if name in clip.joints else name.partition(":")[2])


@pytest.mark.parametrize("number", range(40))
def test_a_recording_matches_the_expected_values(formats, number):
    entry = json.loads((formats / "expected.json").read_text())[number]
    path, details = formats / entry["file"], entry["details"]
    rate = entry["rate"] or details.get("conventional_rate")
    if rate is None:
        with pytest.raises(MissingRate, match="--fps"):
            read(path)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        clip = read(path, fps=None if rate else 25, up="z" if entry["dims"] == 3 else "-y")
    assert any("promises" in str(warning.message) for warning in said) == ("declared_frames" in details)
    assert clip.fps == pytest.approx(rate or 25, rel=1e-6)

    rows = np.arange(entry["frames"])
    if "last_frame_number" in details:  # skipped frames are filled
        printed = {int(match[1]) for match in re.finditer(r"^(\d+),", path.read_text(), re.MULTILINE)}
        rows = np.array(sorted(printed)) - details["first_frame_number"]
        assert np.isnan(np.delete(clip.values, rows, axis=0)).all()
    frames, persons, joints, dims = clip.values.shape
    assert (len(rows), frames, dims) == (entry["frames"], rows[-1] + 1, entry["dims"])
    assert joints * (persons if "2persons" in path.name else 1) == entry["points"] - details.get(
        "non_position_points", 0
    )
    most = details.get("max_people", persons) - (entry["file"] in WITH_A_STRAY)
    assert (~np.isnan(clip.values[..., 0])).any(axis=2).sum(axis=1).max() == most

    scale = METRES[entry["unit"] or details.get("conventional_unit")]
    signs = [-1, 1, 1] if entry["format"] == "mmpose_json" and dims == 3 else 1
    for probe in entry["probes"]:
        who, joint = places(clip, entry, probe)
        found = clip.values[rows[probe["frame"]], who, joint]
        if probe["coords"] is None:
            assert np.isnan(found).all(axis=1).any()
        else:
            error = abs(found - np.multiply(probe["coords"], signs) * scale).max(axis=1)
            assert np.nanmin(error) < 1e-5 * np.nanmax(abs(clip.values))
    assert Clips(clip)[0].joints == clip.joints


@pytest.mark.parametrize(
    ("file", "up"),
    [
        ("c3d/gait-pig.c3d", "z"), ("c3d/ART-Human_2persons_integer.c3d", "z"), ("trc/subject01_walk1.trc", "y"),
        ("trc/test_file_03.trc", "y"), ("bvh/bvh_test2.bvh", "y"), ("bvh/bvh_test3.bvh", "z"),
        ("qualisys_tsv/swing_3D.tsv", "-z"), ("c3d/racing_full.c3d", "unknown"), ("c3d/Optotrak.c3d", "unknown"),
    ],
)  # fmt: skip
def test_the_vertical_is_inferred_and_shown(formats, file, up):
    assert [step.split(",")[0] for step in read(formats / file).history if "vertical" in step] == [f"vertical {up}"]


def test_the_walker_keeps_one_identity_among_stray_detections(formats):
    clip = read(formats / "mmpose_json/walk2.json", fps=30)
    walker = clip.values[:112, 0, 11]  # after that, no score is above 0.2
    assert clip.values.shape[1] == 2  # a doubtful figure in the background lasts for 44 frames
    assert np.linalg.norm(np.diff(walker, axis=0), axis=1).max() < 100  # pixels; the strays are further off
    assert np.ptp(walker[:, 0]) > 1000


def test_one_person_stays_one_beside_a_loose_limb_and_a_stray(formats):
    clip = read(formats / "openpose_json/input", fps=30)
    assert clip.values.shape[:2] == (401, 1)
    assert np.isfinite(clip.values[[149, 150, 345, 346], 0, :, 0]).sum(axis=1).tolist() == [20, 23, 24, 22]


def test_joints_of_pose_tables_are_known_by_name(formats):
    assert read(formats / "long_csv/pose_landmarks.csv", fps=30).joints == MEDIAPIPE
    joints = read(formats / "wide_csv/freemocap_squat.csv", fps=30).joints
    assert joints[identify(joints)["left_ankle"]] == "body_left_ankle"


@pytest.mark.parametrize("suffix", [".c3d", ".trc", ".csv"])
@pytest.mark.parametrize("file", ["c3d/task.c3d", "c3d/ART-Human_2persons_integer.c3d"])
def test_real_clips_survive_writing(formats, tmp_path, file, suffix):
    clip = read(formats / file)
    clip = replace(clip, values=clip.values[:200], events=tuple(event for event in clip.events if event.end <= 200))
    write(clip, tmp_path / f"copy{suffix}")
    copy = read(tmp_path / f"copy{suffix}")
    np.testing.assert_allclose(copy.values, clip.values, atol=1e-6)
    assert (copy.joints, copy.fps, copy.start_time, copy.up) == (clip.joints, clip.fps, clip.start_time, "z")
    assert suffix != ".c3d" or copy.events == clip.events


def test_plug_in_gait_keeps_joint_centres_events_and_start_time(sources):
    with Files([sources / "plugin-gait"], r"S4-AMGait03\.c3d") as files:
        clip = parse(files["S4-AMGait03.c3d"], "S4-AMGait03.c3d")
    assert {"LFEP", "LFEO", "LTIO"} <= set(clip.joints) and "LKneeAngles" not in clip.joints
    assert (len(clip.values), clip.start_time) == (215, 1.51)
    strikes = [clip.start_time + event.start / clip.fps for event in clip.events if event.label == "Right Foot Strike"]
    assert strikes == pytest.approx([1.801, 2.880], abs=0.005)


def test_movi_samples(sources):
    with Files([sources / "movi-samples"], r"[^/]*(?:Subject_15[^/]*|Subject_1\.csv)") as files:
        clips = {name: parse(files[name], name, fps=None if name.endswith(".bvh") else 30) for name in files}
    lifted, table = clips["sample_Subject_15_3d.json"], clips["sample_Subject_15_3d.csv"]
    assert (lifted.values.shape, lifted.anchor, table.anchor) == ((300, 1, 17, 3), "body", "body")
    np.testing.assert_allclose(lifted.values[0, 0, :2], [[0, 0, 0.720960], [-0.105658, -0.012593, 0.724375]], atol=1e-6)
    np.testing.assert_allclose(table.values, lifted.values, atol=1e-6)
    assert not is_mirrored(lifted.values, lifted.joints) and is_mirrored(lifted.values * [-1, 1, 1], lifted.joints)
    assert clips["sample_Subject_15_3d.bvh"].values.shape[1:] == (1, 17, 3)
    assert clips["sample_Subject_15_3d.bvh"].fps == pytest.approx(120, rel=1e-3)
    flat, tracked = clips["sample_Subject_15 (1).json"], clips["F_PG1_Subject_1.csv"]
    assert locate(flat.values, flat.joints, "nose")[0, 0] == pytest.approx([890.161, 184.729], abs=1e-3)
    assert (tracked.values.shape, tracked.joints[0], tracked.unit) == ((3441, 1, 14, 2), "ankle1", "px")
    assert [*tracked.values[0, 0, 0], tracked.confidence[0, 0, 0]] == pytest.approx([401.28595, 495.00467, 0.974986])
