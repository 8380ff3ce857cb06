"""OpenCap's markers and videos, through `kinehub import`, `pose` and `predict`. MediaPipe is installed on the way."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest

from kinehub import Clip, Clips, analysis, estimate_pose, load_dataset, read
from kinehub.loaders.sources import Files
from kinehub.loaders.video import frames
from kinehub.transforms import Segment

# When the reference is at the top of each sit-to-stand, or at the bottom of each squat, in seconds.
PEAKS = {
    "STS1": [1.66, 4.3, 6.9, 9.6, 12.3],
    "STSweakLegs1": [1.9, 5.2, 8.5, 11.9, 15.3],
    "squats1": [1.36, 3.93, 6.74, 9.44, 12.27],
    "squat": [1.36, 3.93, 6.74, 9.44, 12.27],
    "STS": [1.24, 3.95, 6.7, 9.3, 11.9],
}


@pytest.fixture(scope="module")
def folder(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("opencap")
    wanted = r"(?:squat|STS)/video\.mp4|sample_mocap\.json|(?:squats|STS|STSweakLegs)1\.trc"
    with Files([sources / "opencap-video", sources / "opencap-markers"], wanted) as files:
        for name in files:
            (folder / name.replace("/video", "")).write_bytes(files[name])
    return folder


def assert_one_repetition_each(clips, name):
    spans = np.array([(clip.start_time, clip.start_time + clip.duration) for clip in clips])
    inside = (spans[:, :1] + 0.5 < PEAKS[name]) & (spans[:, 1:] - 0.5 > PEAKS[name])
    assert inside.tolist() == np.eye(5, dtype=bool).tolist()


@pytest.mark.slow
def test_each_marker_trial_has_five_repetitions(folder, cli):
    words = "--pattern", "{label}{trial}.trc", "--segment", "repetitions", "--expect", 5
    summary = json.loads(cli("import", folder, "--name", "opencap-trials", *words, "--json"))
    assert (summary["classes"], summary["unexpected"]) == ({"STS": 5, "STSweakLegs": 5, "squats": 5}, {})
    clips = Clips(load_dataset("opencap-trials", split="train"))
    for name in ("STS1", "STSweakLegs1", "squats1"):
        assert_one_repetition_each(clips[clips.column("recording") == name], name)


@pytest.mark.parametrize(("name", "offset"), [("squat", -1), ("STS", 4)])
@pytest.mark.slow
def test_mediapipe_follows_the_knees(folder, cli, tmp_path, name, offset):
    written = json.loads(cli("pose", folder / f"{name}.mp4", "--out", tmp_path, "--json"))
    flat, lifted = read(written["2d"]), read(written["3d"])
    assert (flat.unit, flat.fps, lifted.unit, lifted.anchor) == ("px", pytest.approx(60), "m", "body")
    assert_one_repetition_each(Segment("repetitions").transform(lifted), name)

    bodies = json.loads((folder / "sample_mocap.json").read_bytes())["bodies"]
    origins = np.stack([body["translation"] for body in bodies.values()], axis=1)
    markers = Clip.from_array(origins, joints=list(bodies), fps=100, unit="m", up="y")
    true = analysis.joint_angles(read(folder / "squats1.trc") if name == "squat" else markers)
    found = analysis.joint_angles(lifted)
    for knee in ("left_knee_flexion", "right_knee_flexion"):
        reference = np.interp(found["time"] + offset / 60, true["time"], true[knee])
        assert np.corrcoef(reference, found[knee])[0, 1] >= 0.95
        assert np.abs(reference - found[knee].to_numpy()).mean() < 11
    assert "Would replace" in cli("pose", folder / f"{name}.mp4", "--out", tmp_path, fails=True)


@pytest.mark.parametrize("file", ["squats1.trc", "squat.mp4"])
@pytest.mark.slow
def test_a_kinect_model_never_takes_the_squats_for_something_else(folder, cli, file):
    rows = json.loads(cli("predict", "quick.ui-prmd", folder / file, "--segment", "repetitions", "--json"))
    assert len(rows) == 5
    rows += json.loads(cli("predict", "quick.ui-prmd", folder / file, "--json"))
    assert {row["predicted"] for row in rows} <= {"deep squat", "unfamiliar"}


def film(path, pictures, stamps, rotation=0):
    """A video whose frames come at `stamps`, in 600ths of a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", options={"crf": "15", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 600)
        stream.set_display_rotation(rotation)
        for picture, stamp in zip(pictures, stamps, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = int(stamp)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@pytest.mark.slow
def test_a_sideways_video_with_uneven_times_gives_the_same_points(folder, tmp_path):
    numbers = np.cumsum([0, *[2, 3, 3, 3, 4] * 9])  # 20 frames/s on average, through most of the first squat
    pictures = [np.rot90(picture) for _, picture in frames(folder / "squat.mp4", (360, 640), numbers=numbers)]
    film(tmp_path / "phone.mov", pictures, numbers * 10, rotation=-90)
    phone, plain = estimate_pose(tmp_path / "phone.mov").image, estimate_pose(folder / "squat.mp4").image
    assert (phone.fps, len(phone.values)) == (20, 46)
    assert np.linalg.norm(2 * phone.values - plain.values[:136:3], axis=3).mean() < 10  # pixels, of 1280


@pytest.mark.slow
def test_videos_are_imported_and_bad_ones_named(folder, tmp_path, cli):
    pictures = [picture for _, picture in frames(folder / "squat.mp4", (360, 640), numbers=np.arange(12))]
    black = [np.zeros_like(pictures[0])] * 4
    film(tmp_path / "squat.mp4", pictures[:6] + black + pictures[6:], np.arange(16) * 20)
    film(tmp_path / "dark.mp4", black, np.arange(4) * 20)
    (tmp_path / "cut.mov").write_bytes((folder / "squat.mp4").read_bytes()[:999])
    summary = json.loads(cli("import", tmp_path, "--name", "films", "--pattern", "{label}", "--skip-bad", "--json"))
    assert "found nobody" in summary["skipped"]["dark.mp4"]
    assert "not a readable video" in summary["skipped"]["cut.mov"]
    clip = Clips(load_dataset("films", split="train"))[0]
    assert np.isnan(clip.values).all(axis=(1, 2, 3)).tolist() == [False] * 6 + [True] * 4 + [False] * 6

    with pytest.warns(UserWarning, match="filmed at 120"):
        slow = estimate_pose(tmp_path / "squat.mp4", fps=120, max_fps=60).lifted
    assert (slow.fps, len(slow.values)) == (pytest.approx(60), 8)


@pytest.mark.slow
def test_paired_videos_are_imported_and_their_markers_predicted(folder, tmp_path, cli):
    pictures = [picture for _, picture in frames(folder / "squat.mp4", (90, 160), numbers=np.arange(1, 161))]
    film(tmp_path / "one.mp4", pictures, np.arange(160) * 10)
    (tmp_path / "pairs.csv").write_text(f"markers,video,offset,end\n{folder / 'squats1.trc'},one.mp4,0,2.6\n")
    words = "--paired", tmp_path / "pairs.csv", "--name", "pairs", "--license", "MIT"
    assert "1 from 1 recording" in cli("import", *words)
    assert load_dataset("pairs", split="train")[0]["license"] == "mit"

    cli("train", "pca-ridge", "pairs", "--out", tmp_path / "model")
    cli("predict", tmp_path / "model", tmp_path / "one.mp4", "--out", tmp_path / "one.trc")
    [row] = json.loads(cli("predict", tmp_path / "model", "pairs", "--out", tmp_path / "markers", "--json"))
    true = read(folder / "squats1.trc").values
    assert np.abs(read(row["file"]).values - true[:260]).mean() < 0.02
    assert np.abs(read(tmp_path / "one.trc").values[:156:3] - true[:260:5]).mean() < 0.02
