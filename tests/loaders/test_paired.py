import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from filmed import drawn, figure, film, squats, write_video

from kinehub import Clips, load_dataset, save_dataset, write, zoo
from kinehub.core.files import digest_of
from kinehub.core.videos import videos_of
from kinehub.hub.video_files import file_of
from kinehub.loaders.paired import View, import_paired, pair
from kinehub.loaders.save import export_dataset


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    write(replace(figure(squats(np.arange(600) / 100)), start_time=2.0), folder / "trial.trc")
    film(folder / "front.mp4", 7, offset=12)
    film(folder / "side.mp4", 5, offset=-9, bearing=0)
    write_video(folder / "still.mp4", drawn(figure(np.zeros(90))), np.arange(90) / 30)
    (folder / "broken.mp4").write_text("not a video")
    return folder


def imported(lab, text):
    (lab / "pairs.csv").write_text(text)
    return import_paired(lab / "pairs.csv")


def test_manifest_gives_repetitions_with_estimated_offsets(lab):
    with pytest.warns(UserWarning, match="Estimated an offset") as told:
        splits = imported(
            lab,
            "Markers;Video front;Video side;Start (s);End (s);Split;Subject;Shoes\n"
            "trial.trc;front.mp4;side.mp4;0;3,5;train;s1;none\ntrial.trc;front.mp4;side.mp4;3,5;;test;s1;flat\n",
        )
    (first,), (second,) = splits["train"], splits["test"]
    assert (len(told), len(first.values), len(second.values), second.extra["shoes"]) == (2, 350, 250, "flat")
    shown = {view: video.frame_at(second.start_time) for view, video in videos_of(second).items()}
    assert shown == pytest.approx({"front": 12 + 105, "side": -9 + 105}, abs=0.7)


def test_one_person_spelt_in_two_ways_is_one_subject(lab):
    rows = "trial.trc,front.mp4,12,0,2,Anna\ntrial.trc,front.mp4,12,2,4,anna"
    with pytest.warns(UserWarning, match="for one subject"):
        splits = imported(lab, f"markers,video,offset,start,end,subject\n{rows}")
    assert splits["train"].subjects.tolist() == ["anna", "anna"]


def test_pairs_are_added_to_a_dataset_only_when_asked(lab, store, cli):
    write(figure(squats(np.arange(300) / 90)), lab / "zwo\u0308lf.trc", overwrite=True)
    header = "markers,video,offset,start,end,split\n"
    (lab / "one.csv").write_text(f"{header}trial.trc,front.mp4,12,0,2,train\ntrial.trc,front.mp4,12,2,4,test\n")
    (lab / "two.csv").write_text(f"{header}zwölf.trc,side.mp4,0,,,\nTotal,,,,,\n", "utf-8")
    first, second = (("import", "--name", "pairs", "--paired", lab / name) for name in ("one.csv", "two.csv"))
    cli(*first)
    assert "would lack: trial" in cli(*second, fails=True)
    saved = cli(*second, "--add").splitlines()[0]
    splits = {split: Clips(rows) for split, rows in load_dataset("pairs").items()}
    assert (splits["train"].ids.tolist(), splits["test"].ids.tolist()) == (["trial_0", "zwölf"], ["trial_200"])
    files = [file_of(videos_of(clip)["main"]) for clip in splits["train"]]
    assert list(map(digest_of, files)) == [digest_of(lab / "front.mp4"), digest_of(lab / "side.mp4")]
    assert cli(*first, "--add").splitlines()[0] == saved
    assert "1 from 1 recording" in cli(*second, "--replace")


def test_frames_in_both_training_and_test_are_told(lab):
    rows = "trial.trc,front.mp4,12,0,4,train\ntrial.trc,front.mp4,12,3.5,5.5,test"
    with pytest.warns(UserWarning, match="25.0% of the frames of the split test are also in train"):
        imported(lab, f"markers,video,offset,start,end,split\n{rows}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("markers,video_a,video_b\ntrial.trc,front.mp4,", "line 2: video_b is empty"),
        ("markers,video\ntrial.trc,absent.mp4", r"line 2: .*absent\.mp4"),
        ("markers,video\ntrial.trc,broken.mp4", "broken.mp4 is not a readable video"),
        ("markers,video\ntrial.trc,still.mp4", "do not seem to overlap in time"),
        ("markers,video,offset\ntrial.trc,front.mp4,900", "do not overlap in time with its markers"),
        ("markers,video_a,video_b,offset_a,offset_b\ntrial.trc,front.mp4,side.mp4,150,-90", "views of trial do not"),
        ("markers,video_a,offset_b\ntrial.trc,front.mp4,3", "has offset_b, but"),
        ("markers,video,offset,end\ntrial.trc,front.mp4,0,60", "within the 6 s"),
        ("markers,video,offset\ntrial.trc,front.mp4,0\ntrial.trc,side.mp4,0", "line 3: 'trial' is listed twice"),
        ("markers,label\ntrial.trc,squat", "column video"),
    ],
)
def test_faulty_manifests_are_refused(lab, text, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        imported(lab, text)


def test_videos_follow_their_rows_and_not_their_paths(lab, store, tmp_path):
    copies = [Path(shutil.copy(lab / name, tmp_path)) for name in ("front.mp4", "side.mp4")]
    clips = [replace(pair(figure(np.zeros(50)), {"main": View(path, 0)}), id=path.stem) for path in copies]
    revision = export_dataset(clips, tmp_path / "first")
    copies[0].write_bytes(b"another take")
    with pytest.raises(ValueError, match="has changed since"):
        save_dataset(clips, "changed")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    assert str(tmp_path).encode() not in (moved / "data" / "train.parquet").read_bytes()
    rows = load_dataset(moved, split="train")
    assert save_dataset(rows, "again") == revision
    save_dataset(pickle.loads(pickle.dumps(rows.select([1, 0]).filter(lambda row: row["id"] == "side"))), "side")
    shutil.rmtree(moved)
    (video,) = videos_of(Clips(load_dataset("side", split="train"))[0]).values()
    assert list(file_of(video).parent.iterdir()) == [file_of(video)]
    assert digest_of(file_of(video)) == digest_of(lab / "side.mp4") == file_of(video).stem
    with pytest.raises(FileNotFoundError, match="video of the view 'main'"):
        save_dataset(rows, "lost")


@pytest.mark.parametrize(
    ("name", "lengths", "offsets"),
    [
        ("opencap-two-view", {"train": 554, "test": 241, "walk": 354}, {"cam0": 5.45, "cam1": -0.21}),
        ("opencap-video.sit-to-stand", {"train": 1060, "test": 268}, {"main": -3.9}),
    ],
)
@pytest.mark.slow
def test_public_sets_and_their_measured_offsets(sources, name, lengths, offsets):
    splits = {split: Clips(rows) for split, rows in load_dataset(name).items()}
    assert {split: clips.lengths.sum() for split, clips in splits.items()} == lengths
    clips = splits.get("walk", splits["train"])
    whole = replace(clips[0], values=clips.batch().values)
    with pytest.warns(UserWarning, match="Estimated"):
        found = pair(whole, {view: View(video.path) for view, video in videos_of(whole).items()})
    assert {view: video.offset for view, video in videos_of(found).items()} == pytest.approx(offsets, abs=2)


def test_a_rate_that_a_model_of_markers_would_ignore_is_refused(lab, cli, tmp_path):
    clips = imported(lab, "markers,video,offset\ntrial.trc,front.mp4,12")["train"]
    model = zoo.create("pca-ridge").fit(clips).save(tmp_path / "model")
    assert "--fps does not apply" in cli("predict", model, lab / "front.mp4", "--fps", 240, fails=True)
