"""Each loader on tiny made-up files in the layout of its pinned copy."""

import io
from dataclasses import replace

import numpy as np
import pytest
from packed_files import workbook

from kinehub.core.body.joints import identify
from kinehub.core.clip import Event
from kinehub.loaders.catalogue import builtin


@pytest.fixture
def load(tmp_path):
    """Writes the files, and gives the clips by split and id."""

    def from_files(name, files, config=None):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        dataset = builtin(name)
        unchecked = {key: replace(each, digest=None) for key, each in dataset.configs.items()}
        splits = replace(dataset, digest=None, configs=unchecked).build(name, config or next(iter(unchecked)), tmp_path)
        return {f"{split}/{clip.id}": clip for split, clips in splits.items() for clip in clips}

    return from_files


def body(frames, joints):
    """Joint j of frame f lies at (j, f, 3) / 10."""
    frame, joint = np.mgrid[:frames, :joints]
    return np.stack([joint, frame, np.full_like(frame, 3)], axis=-1) / 10


def text(rows, separator=" ", end=""):
    return "".join(separator.join(map(str, np.ravel(row))) + end + "\r\n" for row in rows)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def at(clip, point, frame):
    """Where the vocabulary finds a point, in tenths of a metre."""
    return pytest.approx((clip.positions[frame, 0, identify(clip.joints)[point]] * 10).tolist(), abs=1e-3)


def test_cad_pieces_are_joined_in_numerical_order_and_mirrored(load):
    frames = body(10, 15) * 1000
    files = {f"cad60_ori/a11_cooking_(chopping)_{n}_p2.txt": text(frames[n - 1], end=" 0 1 0") for n in range(1, 11)}
    files["cad60_ori/a11_cooking_(chopping)_10_p2.txt"] += "0 0 0 0\n0 0 0 0\n"
    files["cad60_90f/a01_still_1_p1.txt"] = text(frames[0])
    ((key, clip),) = load("cad-60", files).items()
    assert (key, clip.label, clip.subject, len(clip.values)) == ("test/p2_a11", "cooking chopping", "p2", 10)
    assert at(clip, "left_wrist", 9) == [-12, -3, 9]  # the file's right hand


def test_cmu_trials_have_rates_labels_and_events_but_no_copies(load):
    units = body(12, 20) / 0.0254 * 0.45
    lengths = {"13_29": 12, "86_01": 11, "106_01": 10, "141_01": 10, "79_01": 9, "78_01": 8, "02_01": 5}
    files = {f"mocap_3djoints/{trial}.npy": npy(units[:length]) for trial, length in lengths.items()}
    files["CMU data.csv"] = 'Subject,Trial #,Motion Description,framerate\n79,1,"chop, wood",60\n141,1,Run,120\n'
    files["pose_clip.csv"] = "motion,action_type\n141_01,Run\n"
    files["moc/mocap.txt"] = "86 01\nwalk 30 40 50 \nleg_kick 110 110 110\n\n86 02\nrun 1 2 3\n"
    files["truelabels/13_29.txt"] = "1 1 1 1 1 3 3 3 3 3\n"
    clips = load("cmu", files)
    assert {key: (clip.fps, clip.label, clip.extra["category"]) for key, clip in clips.items()} == {
        "train/13_29": (12, None, None),
        "train/79_01": (6, "chop, wood", None),
        "train/141_01": (6, "Run", "run"),
        "test/86_01": (12, None, None),
        "test/78_01": (12, None, None),
    }
    assert clips["test/78_01"].subject == "s102"
    assert clips["test/86_01"].events == (Event("walk", 0, 4), Event("leg kick", 4, 11))
    assert clips["train/13_29"].events == (Event("jumping jack", 0, 6), Event("squat", 6, 12))
    assert at(clips["train/13_29"], "right_foot", 2) == [19, -3, 2]


def test_hdm_cuts_are_posed_on_their_actors_skeleton(load):
    def skeleton(length):
        bone = f"begin\nname lhipjoint\ndirection 1 0 0\nlength {length}\naxis 0 0 0 XYZ\nend"
        root = "order TX TY TZ RX RY RZ\naxis XYZ\norientation 0 0 0"
        return f":units\nlength 0.254\n:root\n{root}\n:bonedata\n{bone}\n:hierarchy\nroot lhipjoint\n"

    motion = "1\nroot 0 9 0 0 0 0\n2\nroot 0 9 0 0 90 0\n"
    files = {"HDM_bd.asf": skeleton(1), "HDM_bk.asf": skeleton(2)}
    clips = load("hdm05", files | {"HDM_bd_squat1Reps_001_120.amc": motion, "HDM_bk_sneak_002_120.AMC": motion})
    first, second = clips["train/HDM_bd_squat1Reps_001_120"], clips["test/HDM_bk_sneak_002_120"]
    assert (first.label, first.subject, first.fps) == ("squat1Reps", "bd", 120)
    assert (at(first, "left_hip", 0), at(second, "left_hip", 1)) == ([1, 0, 9], [0, 2, 9])


def test_humanact_has_smpl_joints_in_a_cameras_axes(load):
    clip = load("humanact12", {"P03G01R02F0001T0004A0402.npy": npy(body(4, 24))})["train/P03G01R02F0001T0004A0402"]
    assert (clip.label, clip.extra["fine_label"], clip.subject, clip.fps) == ("jump", "jump: vertical", "p03", 20)
    assert (at(clip, "right_wrist", 2), at(clip, "left_hand", 0)) == ([21, 3, -2], [22, 3, 0])


def test_intellirehab_is_mirrored(load):
    clip = load("intellirehab", {"204_18_7_3_2_Stand-frame.txt": text(body(3, 25), ",")}).popitem()[1]
    assert (clip.label, clip.subject) == ("side tap left", "s204")
    assert clip.extra == {"correctness": "incorrect", "position": "stand-frame"}
    assert (at(clip, "left_ankle", 2), at(clip, "neck", 0)) == ([-18, -3, 2], [-20, -3, 0])


def test_kinder_gator_follows_its_timestamps(load):
    rows = np.column_stack([[5000, 5100, 5200], body(3, 20).reshape(3, -1)])
    content = "Timestamp,HipCenterX\r\n" + text(rows, ",", end=",723,Throw-a-ball,")
    ((key, clip),) = load("kinder-gator", {"Children/POSE-p723_05-Throw-a-ball--1455.csv": content}).items()
    assert (key, clip.label, clip.extra) == ("train/p723_05-Throw-a-ball--1455", "throw a ball", {"group": "child"})
    assert (len(clip.values), at(clip, "head", 4)) == (7, [3, -3, 4 / 3])


def test_msrc_gestures_are_cut_around_their_action_points(load):
    seconds = 100 + np.arange(101) / 10
    rows = np.column_stack([seconds * 1e6, np.insert(body(101, 20), 3, 1, axis=2).reshape(101, -1)])
    rows[:10, 1:] = rows[96:99, 1:] = 0  # so the skeleton appears at 101 s
    tags = "XQPCTick;Tag\n" + "".join(f"{second * 49_875_000};G2  Duck\n" for second in (100, 104, 106))
    files = {"P2_1_2A_p12.csv": text(rows), "p2_1_2A_p12.tagstream": tags, "P1_1_1_p01.csv": text(rows[:10])}
    ((key, whole),) = load("msrc12", files, "recordings").items()
    assert (key, whole.events) == ("test/P2_1_2A_p12", (Event("crouch", 90, 91), Event("crouch", 150, 151)))
    assert np.flatnonzero(np.isnan(whole.positions[:, 0, 0, 0])).tolist() == list(range(256, 267))
    first, second = load("msrc12", files).values()
    assert [(clip.label, clip.start_time, len(clip.values)) for clip in (first, second)] == [
        ("crouch", 1, 90),
        ("crouch", 4, 90),
    ]
    assert at(second, "right_foot", 30) == [19, -3, 60]


def test_precog_actions_come_from_the_last_column(load):
    def sequence(frames):
        rows = zip(frames, [0, 1, 1, 8, 0, 1], strict=True)
        lines = [";".join([*(" ".join(map(str, point)) for point in frame), str(action)]) for frame, action in rows]
        return "\n".join(["HipCenter; Spine", *lines])

    files = {"Seq3_11.csv": sequence(body(6, 20)), "Seq2_10.csv": sequence(np.zeros((6, 20, 3)))}
    ((key, whole),) = load("precog", files, "recordings").items()
    assert (key, whole.subject) == ("train/Seq3_11", "s11")
    assert whole.events == (Event("right punch", 1, 3), Event("elbow strike", 3, 4), Event("right punch", 5, 6))
    clips = list(load("precog", files).values())
    assert [(clip.label, len(clip.values)) for clip in clips] == [
        ("right punch", 2),
        ("elbow strike", 1),
        ("right punch", 1),
    ]
    assert at(clips[1], "left_hand", 0) == [7, -3, 3]


def test_gait_views_survive_the_turn_of_the_minute_and_a_cut_row(load):
    points = np.insert(body(3, 25), 0, np.arange(25), axis=2)
    points[0, 24, 1] = 1e270
    content = text(np.column_stack([[59.9, 0.0, 0.1], points.reshape(3, -1)]), "\t") + "0.133\t0.0\t1e270"
    files = {f"human10_stiff_legged{walk}_SkeletonData{view}.csv": content for walk in (2, 12) for view in (2, 6)}
    clips = load("pathological-gait", files)
    assert sorted(clips) == ["test/human10_stiff_legged12_k6", "test/human10_stiff_legged2_k2"]
    clip = clips["test/human10_stiff_legged12_k6"]
    assert (clip.label, clip.subject, clip.extra) == ("stiff-legged", "s10", {"walk": 12, "sensor": 6})
    assert (len(clip.values), at(clip, "head", 6)) == (7, [3, 2, 3])
    assert np.isnan(clip.positions[0, 0, 24]).all()
    assert len(load("pathological-gait", files, "all-views")) == 4


def test_reaches_follow_their_timestamps_and_are_cut_at_the_makers_bounds(load):
    points = body(32, 50) * 10
    points[:, 0, 2] = 0  # no confidence in the neck
    rows = np.column_stack([[*np.arange(31) / 30, -1], points.reshape(32, -1)])
    header = ",".join(f"c{column}" for column in range(151))
    files = {"P2_L_01.csv": f"{header}\r\n{text(rows, ',')}", "RtG_onset_end.csv": "Movement,a,b\nP2_L_01.csv,0.2,0.7"}
    ((key, whole),) = load("reach-to-grasp", files, "recordings").items()
    assert (key, whole.label, whole.extra) == ("test/P2_L_01", "large", {"size_cm": 7.5})
    assert (len(whole.values), whole.events) == (61, (Event("reach", 12, 43),))
    assert np.isnan(whole.positions[:, 0, whole.joints.index("neck")]).all()
    (reach,) = load("reach-to-grasp", files).values()
    assert reach.positions[0, 0, reach.joints.index("right_thumb_tip")].tolist() == pytest.approx([33, 6])
    (profile,) = load("reach-to-grasp", files, "wrist").values()
    assert (profile.duration, profile.speed.tolist()) == (0.5, pytest.approx([30] * 31, rel=0.01))


def test_remap_finds_the_rise_before_a_walk_away_and_joins_its_score(load):
    points = body(240, 25)[:1, :, :2].repeat(240, axis=0) + 300
    points[:, 1, 1] -= np.interp(range(240), [90, 120], [0, 30])  # the neck
    points[..., 1] -= np.interp(range(240), [150, 180], [0, 90])[:, None]
    points[:, 24] = 0
    content = "frame\r\n" + text(np.column_stack([range(240), np.arange(240) / 30, points.reshape(240, -1)]), ",")
    ratings = [
        list("abcdefghij"),
        [7, 12, "PD", 2.5, 1, "On", "-", "No", "Slow", 1],
        [9, 13, "PD", 2, 1, "", "-", "No"],
    ]
    files = {"Pt12_PD_n_7_fix.csv": content, "Pt13_PD_n_9_fix.csv": content}
    clips = load("remap-sit-to-stand", files | {"SitToStand_human_labels.xls": workbook(first=ratings)})
    scored, unscored = clips["train/Pt12_PD_n_7_01"], clips["test/Pt13_PD_n_9_01"]
    assert (scored.label, scored.extra["score"], unscored.extra.get("score")) == ("parkinson", 1, None)
    assert (scored.start_time, scored.start_time + scored.duration) == pytest.approx((2, 4.3), abs=0.2)
    assert np.isnan(scored.positions[:, 0, 24]).all()
