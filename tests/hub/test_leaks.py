"""What a push keeps back: the user's own columns, people's names, and all of a video that no clip uses."""

import io
import json
import re
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from filmed import figure, write_video
from huggingface_hub import HfApi

from kinehub import Clips, import_recordings, load_dataset, push_dataset, write
from kinehub.cards.dataset import About
from kinehub.core.videos import share_seen, videos_of
from kinehub.loaders.paired.views import View, filmed_span, pair, piece
from kinehub.loaders.video import frames, probe

SECRETS = ["Jane", "Okafor", "1961", "arthritis", "birth", "diagnosis"]


def everything_sent(hub):
    """The text of every file of every commit, with tables decompressed."""
    files = [item for repo in hub.repos.values() for files in repo.commits.values() for item in files.items()]
    tables = [pq.read_table(io.BytesIO(content)) for name, content in files if name.endswith(".parquet")]
    texts = [content.decode() for name, content in files if not name.endswith(".parquet")]
    texts += [str(table.drop_columns("positions").to_pydict()) + str(table.schema.metadata) for table in tables]
    return " ".join(texts)


@pytest.fixture
def clinic(tmp_path):
    """An import of files named after people, two of them identical, with a manifest of personal columns."""
    (tmp_path / "files").mkdir()
    for name, knee in [("Jane_squat_1", 10), ("Jane_squat_2", 10), ("Okafor_squat_1", 30)]:
        write(figure(np.full(10, knee)), tmp_path / "files" / f"{name}.trc")
    (tmp_path / "list.csv").write_text(
        "file,label,subject,birth,diagnosis,side\n"
        "Jane_squat_1.trc,squat,Jane,1961-03-02,arthritis,left\n"
        "Jane_squat_2.trc,squat,Jane,1961-03-02,arthritis,left\n"
        "Okafor_squat_1.trc,squat,Okafor,1958-11-30,none,right\n"
    )
    import_recordings(tmp_path / "files", "clinic", manifest=tmp_path / "list.csv", license="cc0-1.0", n_jobs=1)
    return "clinic"


@pytest.mark.parametrize("is_public_already", [False, True])
def test_a_public_push_sends_no_personal_column_and_no_name(hub, clinic, is_public_already):
    if is_public_already:
        HfApi().create_repo("lab/data", repo_type="dataset", private=False)
    done = push_dataset(clinic, "lab/data", private=None if is_public_already else False, columns=["side"])
    assert [secret for secret in SECRETS if secret in everything_sent(hub)] == []
    assert (done.private, done.withheld) == (False, ["birth", "diagnosis"])
    assert done.numbered["subject"] == {"Jane": "person-001", "Okafor": "person-002"}
    rows = load_dataset("lab/data", split="train")
    assert sorted(rows.column_names) == sorted(done.columns)
    assert list(rows["subject"]) == ["person-001", "person-001", "person-002"]
    assert list(rows["side"]) == ["left", "left", "right"]
    assert "clip-001 = clip-002" in done.card


def test_a_repository_that_turns_public_during_a_push_gets_nothing(hub, clinic):
    HfApi().create_repo("lab/data", repo_type="dataset", private=True)
    hub.faults["/repos/create"] = lambda: setattr(hub.repos["dataset", "lab/data"], "private", False)
    with pytest.raises(ValueError, match="exists and is public"):
        push_dataset(clinic, "lab/data")
    assert (len(hub.repos["dataset", "lab/data"].commits), hub.blobs) == (1, {})


def test_every_plan_lists_what_goes_and_what_stays(clinic, cli):
    def plan(*words, **options):
        return cli("push", clinic, "lab/data", "--dry-run", *words, **options)

    assert re.search(r"that go: .*birth, diagnosis, side.*\nColumns that stay here: none", plan())
    assert "Columns that stay here: birth, diagnosis, side" in plan("--public")
    assert "Columns that stay here: birth, diagnosis, side" in plan("--private", "--columns", "")
    named = json.loads(plan("--public", "--columns", "side, subject", "--columns", "birth", "--json"))
    assert (named["withheld"], list(named["numbered"])) == (["diagnosis"], ["id", "recording"])
    assert "Did you mean 'side'" in plan("--public", "--columns", "sied", fails=True)
    assert "applies to datasets" in cli("push", "quick.ui-prmd", "lab/quick", "--columns", "side", fails=True)


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [
        *((name, True) for name in ("s01", "sub-03/ses-1/Squat_2", "a1_s2_t3")),
        *((name, False) for name in ("JD_01", "李", "s01_2024-05-01", "s01_02.03.61", "40412345")),
    ],
)
def test_only_mere_codes_are_public(name, is_kept):
    clip = replace(figure([0, 0]), id=name, label="squat", license="mit", history=(f"read {name}.trc",))
    done = push_dataset(clip, "lab/data", private=False, about=About(summary=f"From {name}"))
    sent = name if is_kept else "clip-001"
    row = load_dataset("lab/data", split="train")[0]
    assert (row["id"], row["history"]) == (sent, [f"read {sent}.trc"])
    assert f"From {sent}" in done.card


def counter(count, height=32, width=48):
    """Pictures whose six stripes spell their number in binary."""
    bits = np.arange(count)[:, None] >> np.arange(width) // 8 & 1
    return np.broadcast_to(255 * bits.astype(np.uint8)[:, None, :, None], (count, height, width, 3))


def shown(clip):
    """The time in the recording and the number of each frame of the clip's video."""
    video = videos_of(clip)["front"]
    times, pictures = zip(*frames(video.path), strict=True)
    lying = [picture if picture.shape[0] < picture.shape[1] else np.rot90(picture, -1) for picture in pictures]
    numbers = [int((picture[16, 4::8, 0] > 127) @ 2 ** np.arange(6)) for picture in lying]
    return video.time_of(np.array(times) * probe(video.path).fps), numbers


@pytest.mark.parametrize(
    ("times", "rotation", "filmed_at"),
    [
        (np.arange(60) / 30, 0, None),
        (np.cumsum(np.linspace(0.02, 0.05, 60)).round(3), 90, None),
        (np.arange(60) / 15, 0, 30),
    ],
    ids=["even", "phone", "slow motion"],
)
def test_only_the_used_frames_go_and_keep_their_times(tmp_path, times, rotation, filmed_at):
    path = write_video(tmp_path / "a.mp4", counter(60), times, rotation)
    whole = pair(figure(np.zeros(300)), {"front": View(path, 4.5, filmed_at)})
    spans = {"train": [(20, 50), (40, 70), (250, 280)], "test": [(60, 80), (130, 160)]}
    splits = {split: [piece(whole, *span, f"{span[0]}") for span in spans[split]] for split in spans}
    done = push_dataset(splits, "lab/data", tag="v1")
    assert push_dataset(splits, "lab/data", tag="v1").commit == done.commit
    pushed = {split: list(Clips(rows)) for split, rows in load_dataset("lab/data").items()}
    assert videos_of(pushed["train"].pop()) == {}  # the film had ended
    clock, _ = shown(whole)
    for clip, (start, end) in zip([*pushed["train"], *pushed["test"]], [*[(0.2, 0.79)] * 3, (1.3, 1.59)], strict=True):
        own_clock, numbers = shown(clip)
        assert numbers == list(range(np.flatnonzero(clock <= start)[-1], np.flatnonzero(clock >= end)[0] + 1))
        np.testing.assert_allclose(own_clock, clock[numbers], atol=1e-5)
        assert filmed_span(clip) == pytest.approx((clip.start_time, clip.start_time + (len(clip.values) - 1) / 100))
        assert probe(videos_of(clip)["front"].path).width == (32 if rotation else 48)
    assert share_seen(pushed["train"], pushed["test"]) == pytest.approx(10 / 50)
    assert 0.4 < done.seconds_sent / done.seconds_filmed < 0.6


def test_a_video_goes_without_its_place_date_and_sound(hub, tmp_path):
    with av.open(str(tmp_path / "phone.mov"), "w") as container:
        container.metadata.update(location="+48.8577+002.2950/", title="Jane Okafor", creation_time="2024-05-01")
        video, sound = container.add_stream("libx264", 30, width=47, height=33), container.add_stream("aac", 8000)
        video.pix_fmt, video.metadata["handler_name"] = "yuv444p", "Jane Okafor"
        for picture in counter(10, 33, 47):
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        noise = av.AudioFrame.from_ndarray(np.ones((1, 2048), np.float32), "fltp", "mono")
        noise.sample_rate, noise.time_base, noise.pts = 8000, Fraction(1, 8000), 0
        container.mux([*video.encode(), *sound.encode(noise), *sound.encode()])
    assert b"+48.8577" in (tmp_path / "phone.mov").read_bytes()
    push_dataset(pair(figure(np.zeros(40)), {"front": View(tmp_path / "phone.mov", 0)}), "lab/data")
    (content,) = [content for name, content in hub.repos["dataset", "lab/data"].files.items() if "videos/" in name]
    with av.open(io.BytesIO(content)) as sent:
        assert [stream.type for stream in sent.streams] == ["video"]
        assert not {"location", "title", "creation_time"} & {*sent.metadata, *sent.streams[0].metadata}
    assert b"Okafor" not in content
    assert shown(Clips(load_dataset("lab/data", split="train"))[0])[1] == list(range(10))


def test_points_that_are_named_after_a_subject_do_not_go_public(hub, few):
    clips = Clips([replace(few[0], subject="Jane Okafor", joints=tuple(f"Jane_Okafor_{j}" for j in few.joints))])
    with pytest.raises(ValueError, match="named after a subject"):
        push_dataset(clips, "lab/data", private=False)
    assert not hub.repos
    assert not push_dataset(clips, "lab/data", private=False, columns=["subject"]).private
