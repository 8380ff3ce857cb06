"""The faults that users of other readers report, and further traps."""

import json
import re
import struct
from dataclasses import replace

import numpy as np
import pytest
from small_files import FILES, MARKERS, METRES, NAMES, POINTS, bvh, c3d, people, rows, same, trc

from kinehub import Clips, load_dataset, read, save_dataset, write
from kinehub.core.body.joints import locate
from kinehub.core.body.point_orders import MEDIAPIPE
from kinehub.core.body.vocabulary import SKELETONS
from kinehub.core.clip import Event
from kinehub.loaders.formats.mediapipe import mediapipe_clip
from kinehub.loaders.formats.mmpose import H36M, mmpose_clip
from kinehub.loaders.parsing.recording import MissingRate, RecordingWarning
from kinehub.loaders.recordings import is_recording
from kinehub.transforms import ToSkeleton

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", MARKERS)
def test_every_format_gives_the_same_clip(load, name):
    clip = load(name, FILES[name])
    same(clip.values, METRES)
    assert (clip.joints, clip.fps, clip.unit, clip.up) == (NAMES, 50, "m", "z")


def test_a_long_c3d_is_read_to_its_end(load, tmp_path):
    long = np.tile(POINTS, (5000, 1, 1))
    clip = load("long.c3d", c3d(long, extra=[("LONG_FRAMES", 4, [], struct.pack("<f", 70000))]))
    same(clip.values[:, 0], long / 1000)
    for last in (65535, 70000 % 65536):
        with pytest.warns(RecordingWarning, match=f"promises {last} frames, but the file holds 70000"):
            assert len(load("uncounted.c3d", c3d(long, last=last)).values) == 70000
    write(clip, tmp_path / "copy.c3d")
    same(read(tmp_path / "copy.c3d").values, clip.values)


def test_names_continue_past_one_parameter(load, tmp_path):
    names, points = tuple(f"M{n}" for n in range(600)), np.arange(1.0, 3601).reshape(2, 600, 3)
    write(load("many.c3d", c3d(points, names)), tmp_path / "copy.c3d")
    assert read(tmp_path / "copy.c3d").joints == names
    with pytest.warns(RecordingWarning, match="only 255 of its 600"):
        assert load("few.c3d", c3d(points, names[:255])).joints[-1] == "point 600"


def test_model_outputs_are_no_points(load):
    clip = load("a.c3d", c3d(POINTS[:, [0, 0, 1]], ("Head", "Bend", "LAnkle"), [("ANGLES", -1, [4, 1], b"Bend")]))
    same(clip.values, METRES)
    assert list(clip.channels) == ["Bend.x", "Bend.y", "Bend.z"]


def test_a_count_may_be_a_float(load):
    assert len(load("a.c3d", c3d(extra=[("FRAMES", 4, [], struct.pack("<f", 14))], last=0)).values) == 14


@pytest.mark.parametrize("name", ["qualisys.tsv", "small.trc", "wide.csv", "long.csv", "motive.csv", "vicon.csv"])
def test_a_moving_point_at_the_origin_is_a_gap(load, name):
    content = re.sub(rb"110.250(.)213.500.80.750", rb"0\g<1>0\g<1>0", FILES[name])
    expected = load(name, FILES[name], fps=50).values.copy()
    expected[3, 0, 1] = np.nan
    np.testing.assert_array_equal(load(name, content, fps=50).values, expected)


@pytest.mark.parametrize("sentinel", ["-9999", "-999.0", "9999.99", "9999999", "-99999.9"])
@pytest.mark.parametrize("name", [name for name in MARKERS if not name.endswith(".c3d")])
def test_a_sentinel_in_every_coordinate_is_a_gap(load, name, sentinel):
    clip = load(name, re.sub(r"110\.250(.)213\.500.80\.750", r"\g<1>".join([sentinel] * 3), MARKERS[name]))
    expected = METRES.copy()
    expected[3, 0, 1] = np.nan
    same(clip.values, expected)
    assert f"points at {sentinel.removesuffix('.0')} taken as gaps" in clip.history


def test_a_sentinel_is_neither_interpolated_nor_taken_from_real_positions(load):
    text = "time,a_x,a_y\n0,999,999\n0.1,-9999,5\n0.2,-1,-1\n0.3,1,2\n0.44,-9999,-9999\n0.5,1,2\n"
    same(load("a.csv", text).values[:, 0, 0, 0], [999, -9999, -1, 1, np.nan, 1])
    same(load("a.csv", text, unit="px").values[:3, 0, 0, 0], [999, -9999, np.nan])


def test_empty_trc_cells_keep_their_place(load):
    text = trc().replace("101.250\t200.500\t1599.750", "\t\t").replace("\t110.250\t212.500\t80.750", "")
    expected = METRES.copy()
    expected[1, 0, 0] = expected[2, 0, 1] = np.nan
    same(load("a.trc", text).values, expected)


def test_trc_headers_vary(load):
    for text in (trc(names="Head\tLAnkle"), trc(count=5), trc().replace("X1\tY1\tZ1", "X0\tY0\tZ0")):
        same(load("a.trc", text).values, METRES)
    with pytest.raises(ValueError, match=r"line 4: .* 1 markers named here, but rows have 6 and the header counts 2"):
        load("a.trc", trc(names="Head"))
    assert len(load("a.trc", trc(body=rows("\t", lambda frame: [2 * frame, frame / 50]))).values) == 14


def test_a_wrong_unit_is_noticed(load):
    with pytest.warns(RecordingWarning, match=r"about 1.7e\+03 m tall"):
        load("a.trc", trc(unit="m"))
    with pytest.warns(RecordingWarning, match="Took the 'mm' that was given"):
        same(load("a.trc", trc(unit="m"), unit="mm").values, METRES)


@pytest.mark.parametrize(("up", "axes", "signs"), [("y", [0, 2, 1], [1, 1, -1]), ("-z", [0, 1, 2], [1, -1, -1])])
def test_the_body_is_turned_upright(load, up, axes, signs):
    content = c3d(POINTS[..., axes] * signs)
    assert f"vertical {up}, inferred from the body" in load("a.c3d", content).history
    same(load("a.c3d", content).values, METRES)
    same(load("a.c3d", content, up=up).values, METRES)


def test_someone_lying_on_the_floor_is_not_stood_up(load):
    assert load("a.c3d", c3d(np.array([[[2600.0, 900, 150], [1000, 900, 50]]]))).up is None


def test_lifted_poses_are_unmirrored_and_anchored_to_the_body(load):
    pose = np.zeros((17, 3))
    pose[H36M.index("right_hip")] = 0.1, 0, 0.9  # facing the camera, so on the image's left
    for clip in (
        load("a.json", people([pose]), fps=30),
        mmpose_clip(np.tile(np.c_[pose, np.ones(17)], (2, 1, 1, 1)), "a", np.arange(2) / 30),
    ):
        same(locate(clip.values, clip.joints, "right_hip")[0], [[-0.1, 0, 0.9]])
        assert (clip.anchor, clip.up) == ("body", "z")


def test_each_joint_has_its_own_rotation_order(load):
    # Rz(90) Ry(90) takes x to -z, and Ry(90) Rz(90) takes it to y.
    for order, tip in (("Zrotation Yrotation", [1, 0, -1]), ("Yrotation Zrotation", [1, 1, 0])):
        same(load("a.bvh", bvh("Zrotation Yrotation", order, [[0, 0, 90, 90]]), up="z").values[0, 0, 2], tip)


def test_channels_come_in_any_layout_and_positions_replace_offsets(load):
    text = bvh("Zrotation Zposition", "Zrotation Xposition Yposition Zposition", [[90, 5, 90, 2, 0, 0]])
    clip = load("a.bvh", text, up="z")
    same(clip.values[0, 0], [[0, 0, 5], [0, 2, 5], [-1, 2, 5]])
    assert clip.bones == (("a", "b"), ("b", "c"))


def test_people_keep_their_identity(load, tmp_path):
    big, small, stray = (np.array([[x, 10.0], [x, size]]) for x, size in ((100, 400), (600, 300), (2000, 50)))
    frames = [[small, big], [big + 5, stray, small + 5], [], [small + 9], [big + 12, small + 12]]
    (folder := tmp_path / "walk").mkdir()
    for number, frame in enumerate(frames):
        found = [{"pose_keypoints_2d": np.c_[pose, [1, 1]].ravel().tolist()} for pose in frame]
        if found:
            (folder / f"walk_{number:012}_keypoints.json").write_text(json.dumps({"people": found}))
    assert is_recording(folder) and not is_recording(tmp_path) and not is_recording(next(folder.iterdir()))
    for clip in (load("a.json", people(*frames), fps=30), read(folder, fps=30)):
        same(clip.values[:, :2, 0, 0].T, [[100, 105, np.nan, np.nan, 112], [600, 605, np.nan, 609, 612]])


def test_the_inferencers_stand_in_for_nobody_is_a_gap(load):
    results = json.loads(people([POINTS[0, :, :2]], [POINTS[1, :, :2]]))
    results[1]["instances"][0] |= {"bbox": [[0, 0, 640, 480]], "bbox_score": 1.0, "keypoint_scores": [0.1, 0.1]}
    assert np.isnan(load("a.json", json.dumps(results), fps=30).values[:, 0, 0, 0]).tolist() == [False, True]


def test_deeplabcut_variants(load):
    header = (
        "scorer\nindividuals,a,a,a,b,b,b,single,single,single\nbodyparts,nose,nose,nose,tail,tail,tail,box,box,box\n"
    )
    clip = load("a.csv", header + "coords" + ",x,y,z" * 3 + "\n0,1,2,3,4,5,6,7,8,9\n", fps=30)
    same(clip.values[0, :, :, 0], [[1, np.nan, 7], [np.nan, 4, np.nan]])
    assert (clip.joints, clip.confidence) == (("nose", "tail", "box"), None)


def test_layouts_of_equal_size_are_matched_by_name(load):
    flat, lifted = (load("a.json", people([np.arange(17.0)[:, None].repeat(dims, 1)]), fps=30) for dims in (2, 3))
    knees = [ToSkeleton("limbs").transform(clip)[0].values[0, 0, SKELETONS["limbs"].index("left_knee"), 1]
             for clip in (flat, lifted)]  # fmt: skip
    assert knees == [13, 5]


def test_skeletons_of_unequal_length_are_stored_without_video_fields(load, store):
    clips = [load(f"a{count}.c3d", c3d(POINTS[:count])) for count in (3, 14)]
    save_dataset(clips, "own")
    stored = load_dataset("own")
    stored = Clips(stored["train"] if isinstance(stored, dict) else stored)
    same(stored[0].values, METRES[:3])
    same(stored[1].values, METRES)


def test_a_missing_rate_is_asked_for(load):
    with pytest.raises(MissingRate, match=r"a\.csv holds no frame rate"):
        load("a.csv", FILES["deeplabcut.csv"])
    with pytest.raises(ValueError, match="positive number"):
        load("a.csv", FILES["deeplabcut.csv"], fps=0)


def test_fragments_are_merged_and_repeats_numbered(load):
    points = POINTS[:, [0, 1, 1]].copy()
    points[5:, 1] = points[:5, 2] = np.nan
    content = c3d(points, ("Head", "Piece", "Piece"))
    clip = load("a.c3d", content, rename={"Piece": "LAnkle", "Piece #2": "LAnkle"})
    same(clip.values, METRES)
    assert (clip.joints, clip.up) == (NAMES, "z")
    with pytest.warns(RecordingWarning, match="both seen in 5 frames"):
        load("a.c3d", content, rename={"Piece": "Head"})
    assert load("a.csv", FILES["vicon.csv"], rename={"Ann:Head": "top"}).joints == ("top", "LAnkle")


def test_vicon_sections_give_events_and_joint_centres(load):
    events = "Events\n50\nSubject,Context,Name,Time (s),Description\nAnn,Left,Foot Strike,0.1,It lands\n\n"
    outputs = "Model Outputs\n50\n,,Ann:LHJC,,,Ann:LKneeAngles\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,deg,deg,deg\n"
    clip = load("a.csv", events + outputs + rows(",", lambda frame: [frame + 1, 0]) + "\n" + MARKERS["vicon.csv"])
    assert (clip.joints, clip.events) == ((*NAMES, "LHJC"), (Event("Left Foot Strike", 5, 6),))


def test_qualisys_events_and_columns(load):
    header = "EVENT\tgo\t13\t0.24\nFrame\tTime\t" + "\t".join(f"{n} {axis}" for n in NAMES for axis in "XYZ") + "\n"
    body = rows("\t", lambda frame: [frame + 11, (frame + 10) / 50])
    clip = load("a.tsv", MARKERS["qualisys.tsv"].replace(rows("\t"), header + body))
    same(clip.values, METRES)
    assert (clip.start_time, clip.events) == (0.2, (Event("go", 2, 3),))


def test_uneven_times_are_resampled_and_pauses_left_empty():
    times = np.array([0, 0.1, 0.17, 0.33, 0.4, 0.5, 1.0, 1.1])
    landmarks = np.ones((len(times), 33, 4))
    landmarks[..., 1] = -times[:, None]  # rising at 1 m/s
    clip = mediapipe_clip(landmarks, "video", times=times)
    same(clip.values[:, 0, 0, 2], [0, 0.1, 0.2, 0.3, 0.4, 0.5, *[np.nan] * 4, 1, 1.1])
    assert (clip.fps, clip.joints, clip.unit, clip.anchor) == (10, MEDIAPIPE, "m", "body")
    assert mediapipe_clip(landmarks, "video", times, size=(640, 480)).values[0, 0, 0].tolist() == [640, 0]


def test_rounded_times_give_the_exact_rate(load):
    clip = load("a.csv", "time,a_x,a_y\n" + "".join(f"{n / 360:.3f},{n + 1},1\n" for n in range(900) if n != 7))
    assert clip.fps == 360
    same(clip.values[:, 0, 0, 0], [np.nan if n == 7 else n + 1 for n in range(900)])


def test_openpose_hands_and_3d(load):
    body, hand = np.c_[np.arange(75.0).reshape(25, 3), np.ones(25)], np.ones((21, 4))
    person = {"pose_keypoints_2d": [1] * 75, "pose_keypoints_3d": body.ravel().tolist()}
    person["hand_left_keypoints_3d"] = hand.ravel().tolist()
    clip = load("a_0_keypoints.json", json.dumps({"people": [person]}), fps=30, up="z")
    same(clip.values[0, 0], np.r_[body, hand][:, :3])
    assert (clip.joints[8], clip.joints[25], clip.unit) == ("MidHip", "left_hand_root", None)


def test_motive_bones_must_be_global(load):
    text = (
        MARKERS["motive.csv"].replace(",Marker", ",Bone").replace("Millimeters", "Millimeters,Coordinate Space,Global")
    )
    same(load("a.csv", text).values, METRES)
    with pytest.raises(ValueError, match="Export in global coordinates"):
        load("a.csv", text.replace("Global", "Local"))


def test_mediapipe_world_landmarks_in_a_table(load):
    pose = np.c_[np.zeros(33), (np.arange(33) - 23.5) / 20, np.zeros(33), np.ones(33)]
    header = ",".join(f"{axis}{number}" for number in range(33) for axis in ("x", "y", "z", "visibility"))
    clip = load("a.csv", f"{header}\n" + rows(",", points=np.array([pose, 0 * pose])), fps=30)
    same(clip.values[:, 0, 0], [[0, 0, 1.175], [np.nan] * 3])
    assert (clip.joints, clip.unit, clip.anchor) == (MEDIAPIPE, "m", "body")


def test_a_given_vertical_that_the_body_contradicts_gives_a_warning(test, tmp_path):
    write(replace(test[0], up=None), path := tmp_path / "standing.trc")
    same(read(path, up="z").values, test[0].values)
    with pytest.warns(RecordingWarning, match="given as y, but the body stands along z"):
        read(path, up="y")


def test_rotations_and_velocities_in_a_table_are_no_points(tmp_path):
    names = [f"{name}_{axis}" for name in ("hip", "hip_rot", "hip_vel", "hip_acc", "carrot") for axis in "xyz"]
    names += ["hip_vx", "hip_vy", "hip_vz", "pose.w", "pose.x", "pose.y", "pose.z"]
    (path := tmp_path / "imu.csv").write_text(",".join(names) + "\n" + ",".join("1" * len(names)) + "\n")
    assert read(path, fps=30).joints == ("hip", "carrot")


def test_angles_among_the_joints_of_a_long_table_are_left_out(tmp_path):
    lines = ["frame,joint,x,y,z", "0,knee_angle,9,9,9", "0,knee,1,2,3", "1,knee_angle,9,9,9", "1,knee,4,5,6"]
    (path := tmp_path / "long.csv").write_text("\n".join(lines))
    clip = read(path, fps=30, unit="Meters")
    assert (clip.joints, clip.unit, clip.history[0]) == (("knee",), "m", "rows left out: knee_angle")
    same(clip.values.ravel(), range(1, 7))


def test_a_row_of_units_gives_that_of_the_time_too(tmp_path):
    (path := tmp_path / "fast.csv").write_text("time,a_x,a_y\n[ms],mm,mm\n0,1,2\n0.5,1,2\n1,1,2\n")
    assert read(path).fps == 2000


def test_rows_in_different_units_are_refused(tmp_path):
    (path := tmp_path / "mixed.csv").write_text("time,a_x,a_y,unit\n0,1,2,mm\n0.1,1,2,MM\n0.2,1,2,m\n")
    with pytest.raises(ValueError, match="line 4: expected the first row's unit"):
        read(path)
