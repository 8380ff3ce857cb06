"""Arrays, workbooks, HDF5, MVNX, Motion-BIDS and the JSON of more estimators, and the options that they need."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from packed_files import FLAT, SCORED, SCORES, SLEAP, SOLID, TABLE, deeplabcut, hdf5, saved, workbook
from small_files import FILES, METRES, NAMES, POINTS, rows, same, trc

from kinehub import Clip, read, write
from kinehub.core.body.joints import identify
from kinehub.core.body.point_orders import COCO, POINT_ORDERS
from kinehub.core.clip import Event
from kinehub.loaders.parsing.recording import MissingRate, RecordingWarning
from kinehub.loaders.parsing.text_rows import parse_rows
from kinehub.loaders.recordings import is_recording

HEADER = ",".join(TABLE[0])


@pytest.mark.parametrize("name", SOLID)
def test_every_3d_format_gives_the_same_clip(load, name):
    is_named = name in ("a.xlsx", "a.mvnx", "azure.json")
    has_rate = name in ("a.npz", "a.mat", "a.mvnx", "azure.json", "bare.csv")
    options = {"joints": None if is_named else NAMES, "fps": None if has_rate else 50}
    clip = load(name, SOLID[name], default_unit="mm", default_up="z", **options)
    same(clip.values, METRES)
    assert (clip.joints, clip.fps) == (NAMES, 50)


@pytest.mark.parametrize("name", FLAT)
def test_every_2d_format_gives_the_same_clip_and_loses_doubtful_points_on_request(load, name):
    options = {"fps": 50, "joints": NAMES if name.endswith(".json") else None}
    clip = load(name, FLAT[name], **options)
    same(clip.values[:, 0], POINTS[..., :2])
    same(clip.confidence[:, 0], SCORES)
    assert (clip.joints, clip.unit, clip.up) == (NAMES, "px", "-y")
    sure = load(name, FLAT[name], min_confidence=0.45, **options)
    np.testing.assert_array_equal(np.isnan(sure.values[:, 0, :, 0]), SCORES < 0.45)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0), (0, 2, 1), (2, 1, 0), (2, 0, 1)])
def test_the_axes_of_an_array_come_in_any_order(load, order):
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (17, 3)) + random.normal(0, 0.01, (9, 17, 3)).cumsum(axis=0)
    same(load("a.npy", saved(np.save, points.transpose(order)), fps=50).values[:, 0], points)


def test_pixels_beside_a_score_are_2d(load):
    clip = load("a.npy", saved(np.save, SCORED), fps=50)
    same(clip.values[:, 0], POINTS[..., :2])
    same(clip.confidence[:, 0], SCORES)


def test_a_kinects_table_needs_no_options_and_keeps_its_dropped_frame(load):
    joints = np.random.default_rng(0).uniform(-1, 1, (5, 25, 4)).round(3)
    joints[..., 3], joints[1, 7, 3] = 2, 0
    ticks = 89_810_963_603 + np.array([0, 330_000, 670_000, 1_330_000, 1_670_000])
    clip = load("a.csv", saved(np.savetxt, np.c_[ticks, joints.reshape(5, -1)], "%.3f", ","))
    assert (clip.fps, clip.unit, clip.joints[13]) == (30, "m", "left_knee")
    same(clip.values[5, 0], joints[4][:, [0, 2, 1]] * [1, -1, 1])
    assert np.isnan(clip.values[3]).all() and np.isnan(clip.values[1, 0, 7]).all()


def test_no_pickle_is_run(load, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    for name, content in {
        "a.h5": deeplabcut([Trap()]),
        "a.npy": saved(np.save, np.array([Trap()])),
        "a.npz": saved(np.savez, joints=np.array([Trap()])),
        "a.pkl": pickle.dumps(Trap()),
    }.items():
        with pytest.raises(ValueError, match=name):
            load(name, content, fps=50)
    assert not (tmp_path / "ran").exists()


def test_deeplabcut_in_the_fixed_format_of_pandas(load):
    levels = [(["net"], [0] * 6), (NAMES, [0, 0, 0, 1, 1, 1]), (["likelihood", "x", "y"], [1, 2, 0] * 2)]
    arrays = {"df/axis1": np.arange(14), "df/block0_values": SCORED.reshape(14, 6)}
    for level, (texts, codes) in enumerate(levels):
        arrays |= {f"df/block0_items_level{level}": np.array(texts, "S"), f"df/block0_items_label{level}": codes}
    same(load("a.h5", hdf5(arrays), fps=50).values[:, 0], POINTS[..., :2])


def test_sleaps_tracks_are_persons(load):
    tracks = np.concatenate([SLEAP["tracks"], SLEAP["tracks"] + 500])
    clip = load("a.h5", hdf5({"tracks": tracks, "node_names": SLEAP["node_names"]}), fps=50)
    same(clip.values[:, 1], POINTS[..., :2] + 500)


def test_a_workbook_serves_as_a_manifest():
    content = workbook(
        notes=[["Sorted by day"]], trials=[["Study"], [], ["File", "Start"], ["é, 1.c3d", 1.5], [7, None]]
    )
    first, second = parse_rows(content, "a.xlsx", ["file"], ["start"])
    assert (first["file"], first.number("start"), dict(second)) == ("é, 1.c3d", 1.5, {"file": "7", "start": ""})
    assert first.where == "a.xlsx, sheet 'trials', line 4"


def test_no_sheet_is_passed_over_in_silence(load):
    with pytest.raises(ValueError, match="each of the sheets one, two"):
        load("a.xlsx", workbook(one=TABLE, two=TABLE), fps=50)
    with pytest.raises(ValueError, match="each of the sheets ann, bob"):
        parse_rows(workbook(ann=[["file"], ["a"]], bob=[["file"], ["b"]]), "a.xlsx", ["file"])


def test_motion_bids_survives_writing(tmp_path):
    points = METRES.copy()
    points[3, 0, 1], points[4, 0, 1] = np.nan, 0
    clip = Clip.from_array(points, joints=["=Head", "LAnkle"], fps=50, unit="m", up="z")
    clip = replace(clip, events=(Event("step", 2, 5),), start_time=1.5)
    path = tmp_path / "sub-01_task-walk_tracksys-lab_motion.tsv"
    write(clip, path)
    found = read(path)
    same(found.values, points)
    assert (found.joints, found.fps, found.up, found.events, found.start_time) == (
        clip.joints,
        50,
        "z",
        clip.events,
        1.5,
    )
    assert path.read_text().splitlines()[3].endswith("n/a\tn/a\tn/a")
    assert [file for file in tmp_path.iterdir() if is_recording(file)] == [path]
    path.unlink()
    with pytest.raises(FileExistsError, match=r"motion\.json"):
        write(clip, path)
    with pytest.raises(ValueError, match="expected a name like"):
        write(clip, tmp_path / "walk.tsv")


def test_motion_bids_inherits_side_files_and_takes_only_positions(tmp_path):
    channels = [f"{name}{axis}\t{axis}\tPOS\t{name}\tmm" for name in NAMES for axis in "xyz"]
    header = ["name\tcomponent\ttype\ttracked_point\tunits", "a\tx\tACCEL\tHead\tm/s^2"]
    (tmp_path / "tracksys-lab_channels.tsv").write_text("\n".join(header + channels))
    (tmp_path / "task-walk_motion.json").write_text('{"SamplingFrequency": 50, "SpatialAxes": "ALS"}')
    (tmp_path / "task-run_motion.json").write_text('{"SamplingFrequency": 100}')
    path = tmp_path / "sub-01/motion/sub-01_task-walk_tracksys-lab_motion.tsv"
    path.parent.mkdir(parents=True)
    path.write_text(rows("\t", lambda frame: [9.81]))
    clip = read(path)
    same(clip.values, METRES)
    assert clip.fps == 50 and "channels of type ACCEL left out" in clip.history


@pytest.mark.parametrize("layout", POINT_ORDERS)
def test_a_layout_names_the_limbs_as_the_vocabulary_knows_them(layout):
    names = POINT_ORDERS[layout]
    clip = Clip.from_array(np.ones((2, len(names), 3)), joints=layout, fps=30)
    found = identify(clip.joints)
    for point in POINT_ORDERS["limbs"]:
        side, part = point.split("_")
        assert names[found[point]] in (point, side[0].upper() + part.title())


def test_17_numbered_points_in_2d_are_coco_unless_they_plainly_are_not(load):
    def table(heights):
        cells = [(f"x{n},y{n}", f"{100 + n},{heights[n]}") for n in reversed(range(17))]
        return "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"

    coco = table([20, 15, 15, 18, 18, 50, 50, 80, 80, 105, 105, 110, 110, 155, 155, 200, 200])
    h36m = table([110, 110, 155, 200, 110, 155, 200, 80, 50, 30, 15, 50, 80, 105, 50, 80, 105])
    assert load("a.csv", coco, fps=30).joints == COCO[::-1]
    assert load("a.csv", coco, fps=30, rename={"16": "foot"}).joints[:2] == ("foot", "15")
    assert load("a.csv", h36m, fps=30).joints[0] == "16"
    assert load("a.csv", h36m, fps=30, joints="h36m").joints[-1] == "pelvis"
    with pytest.raises(ValueError, match=r"17 points, but 33 joints .* coco, h36m would fit"):
        load("a.csv", coco, fps=30, joints="mediapipe")


def test_options_that_a_file_cannot_use_give_a_warning(load):
    with pytest.warns(RecordingWarning, match="names its points"):
        assert load("a.trc", trc(), joints=["a", "b"]).joints == NAMES
    with pytest.warns(RecordingWarning, match="no confidence"):
        same(load("a.trc", trc(), min_confidence=0.5).values, METRES)


@pytest.mark.parametrize(
    ("heading", "step"),
    [("timestamp", 20), ("timestamp", 20_000), ("Timestamp", 20_000_000), ("time_us", 20_000), ("t (ns)", 20_000_000)],
)
def test_clocks_in_small_units(load, heading, step):
    clip = load("a.csv", f"{heading},{HEADER}\n" + rows(",", lambda frame: [(1000 + frame) * step]), unit="mm")
    assert (clip.fps, clip.start_time, len(clip.values)) == pytest.approx((50, 20, 14))


@pytest.mark.parametrize(
    "content",
    [
        f"time,{HEADER}\n" + rows(",", lambda frame: [min(frame, 12) / 50]),
        f"frame,time,{HEADER}\n" + rows(",", lambda frame: [frame, min(frame, 12) / 50]),
        f"sync_index,timestamp,track,{HEADER}\n" + rows(",", lambda frame: [frame + 35, "", ""]),
        "Time," + ",".join(f"{name}[{n}]" for name in NAMES for n in range(4)) + "\n"
        + rows(",", lambda frame: [frame / 50], np.insert(POINTS, 3, 1, axis=2)),
        f"Time,{HEADER}\n0,0,0,0,0,0,0\n{'0.02,' * 6}0.02\n" + rows(",", lambda frame: [frame / 50]),
    ],
    ids=["repeated last time", "with frames", "empty columns", "Kinetics Toolkit", "Simi"],
)  # fmt: skip
def test_tables_that_programs_write(load, content):
    same(load("a.csv", content, fps=50, unit="mm").values, METRES)


def test_probabilities_are_confidences(load):
    clip = load("a.csv", "knee.x,knee.y,knee.prob,hipX,hipY,hipConf\n1,2,0.25,3,4,0.5\n", fps=50)
    assert clip.confidence.tolist() == [[[0.25, 0.5]]]


def test_trc_with_names_beyond_its_columns_without_a_rate_or_in_pixels(load):
    same(load("a.trc", trc("Head\t\t\tLAnkle\t\t\tV_Hip\t\t")).values, METRES)
    assert load("a.trc", trc().replace("50\t50\t14", "0\t0\t14")).fps == 50
    flat = POINTS[..., [0, 2, 1]] * [1, 1, 0]
    clip = load("a.trc", trc(unit="m", body=rows("\t", lambda frame: [frame, frame / 50], flat)))
    same(clip.values[:, 0], flat[..., :2])
    assert (clip.unit, clip.up) == ("px", "-y")


def test_qualisys_on_an_external_clock(load):
    content = FILES["qualisys.tsv"].replace(b"FREQUENCY\t50", b"FREQUENCY\tEXT")
    assert b"EXT" in content
    same(load("a.tsv", content, fps=50).values, METRES)


def test_hips_below_a_root_at_the_origin_lie_where_their_channels_say(load):
    channels = "CHANNELS 3 Xposition Yposition Zposition"
    content = (
        f"HIERARCHY\nROOT root\n{{\nOFFSET 0 0 0\n{channels}\nJOINT hips\n{{\nOFFSET 4.6 91.5 -427.2\n{channels}\n"
        f"JOINT spine\n{{\nOFFSET 0 10 0\n{channels}\n}}\n}}\n}}\n"
        "MOTION\nFrames: 2\nFrame Time: 0.02\n0 0 0 3 85 0 0 0 0\n0 0 0 0 0 0 0 0 0\n"
    )
    same(load("a.bvh", content, up="z").values[:, 0, 1:], [[[3, 85, 0], [3, 95, 0]], [[0, 0, 0], [0, 10, 0]]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", json.dumps({"images": [], "annotations": []}), "COCO's annotations"),
        ("a.json", json.dumps([{"pose": [1]}]), "a list that begins with a record with 'pose'"),
        ("a.json", json.dumps([{"instances": [{}]}]), "it has no 'keypoints'"),
        ("a.json", json.dumps([{"image_id": 0, "keypoints": [1, 2, 3, 4]}]), "another kind or number of values"),
        ("a.h5", hdf5({"weights": np.ones(3)}), "but it holds weights"),
        ("a.npz", saved(np.savez, poses=np.ones((9, 156)), trans=np.ones((9, 3))), r"poses \(9, 156\), trans"),
        ("a.npy", saved(np.save, np.ones((9, 5, 4)) / 2), "quaternions"),
        ("a.npy", saved(np.save, np.ones((9, 262))), "9 rows of 262 numbers"),
        ("a.amc", "1\nroot 0 0 0 0 0 0\n", r"expected a\.asf"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_error_says_what_the_file_seems_to_be(load, name, content, message):
    with pytest.raises(ValueError, match=message):
        load(name, content, fps=50)


def test_an_array_without_a_rate_asks_for_one(load):
    with pytest.raises(MissingRate):
        load("a.npy", SOLID["a.npy"])
