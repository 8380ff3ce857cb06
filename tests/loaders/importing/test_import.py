import json
import os
from dataclasses import replace

import numpy as np
import pytest
from distributed import LocalCluster
from small_labs import imported, save

from kinehub import Clip, import_recordings, list_datasets, load_dataset, write
from kinehub.cli.reading import parse_rename
from kinehub.loaders.importing.union import joined
from kinehub.loaders.pattern import Pattern

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def lab(tmp_path):
    for start, name in enumerate(["ann/sit_down_1", "ann/walk_2", "ann/walk_10", "böb/walk_1"]):
        save(tmp_path / "lab" / f"{name}.csv", 100 * start)
    return tmp_path / "lab"


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        ("{subject}/{label}_{trial}.c3d", "day/S1/sit_to_stand_02.C3D", ("S1", "sit_to_stand", "02")),
        ("{subject}_{label}_{trial}", "p1_sit_down_3.trc", ("p1", "sit_down", "3")),
        ("{label}{trial}.trc", "s/STS12.trc", ("STS", "12")),
        ("{subject}\\**\\{label}", "s1/a/b/run.bvh", ("s1", "run")),
        ("{subject}/{subject}-{label}*.csv", "s1/s2-run.csv", None),
        ("(a) {label}.csv", "(a) run.csv", ("run",)),
        ("{label}.c3d", "run.trc", None),
    ],
)
def test_patterns(pattern, path, fields):
    found = Pattern(pattern).match(path)
    assert (found and tuple(found.values())) == fields


@pytest.mark.parametrize(("pattern", "message"), [("{lable}", "Did you mean"), ("{label", "braces"), ("{}", "plain")])
def test_bad_patterns(pattern, message):
    with pytest.raises(ValueError, match=message):
        Pattern(pattern)


def test_a_folder_becomes_a_version_with_a_card_and_a_summary(lab, cli):
    save(lab / "böb/Walk_2.csv", 100)
    save(lab / "böb/walk_3.csv", 900, ("a", "c"), blank={("a", 3), ("a", 4)})
    save(lab / "böb/static.csv")
    (lab / "notes.txt").write_text("notes")
    (lab / "ann/._walk_2.csv").write_bytes(b"\0\5")
    words = "import", lab, "--name", "lab", "--pattern", "{subject}/{label}_{trial}.csv", "--license", "CC-BY-4.0"
    summary = json.loads(cli(*words, "--json"))

    assert (summary["clips"], summary["people"]) == (6, ["ann", "böb"])
    assert summary["classes"] == {"sit_down": 1, "walk": 5}
    assert summary["duplicates"] == [["ann/walk_2", "böb/Walk_2"]]
    assert summary["gaps"] == {"böb/walk_3": pytest.approx(2 / 80)}
    assert list(summary["left_out"].values()) == [["notes.txt"], ["böb/static.csv"]]
    clips = imported()
    assert list(clips.column("trial")) == ["1", "2", "10", "1", "2", "3"]
    assert clips.joints == ("a", "b", "c")
    np.testing.assert_array_equal(clips[5].positions[0, 0, :, 0], [901, np.nan, 901])
    assert "Creative Commons Attribution 4.0" in cli("info", "lab")
    printed = cli(*words)
    assert f"Saved lab@{summary['revision']}" in printed
    assert "Took 'walk', 'Walk' for one label" in printed


@pytest.mark.slow
def test_the_revision_follows_the_files_and_not_their_place_or_the_jobs(lab):
    first = import_recordings(lab, "lab").revision
    lab = lab.rename(lab.with_name("moved"))
    assert import_recordings(lab, "lab", n_jobs=2).revision == first
    save(lab / "more.csv", 7)
    import_recordings(lab, "lab")
    assert (len(imported()), len(load_dataset("lab", revision=first, split="train"))) == (5, 4)


def test_every_bad_file_is_named_and_nothing_is_saved(lab, cli):
    (lab / "ann/empty.c3d").touch()
    (lab / "words.csv").write_text("dear,reader\n")
    save(lab / "flat.csv", dims=2)
    error = cli("import", lab, "--name", "lab", fails=True)
    assert "3 of 7 files" in error
    assert all(part in error for part in ("ann/empty.c3d", "the file is empty", "words.csv", "flat.csv: It is 2D"))
    assert "lab" not in list_datasets()
    assert "Skipped 3 bad files" in cli("import", lab, "--name", "lab", "--skip-bad")
    assert len(imported()) == 4


def test_a_rate_is_asked_for_and_serves_only_the_files_without_one(lab, cli):
    (lab / "bare.csv").write_text("frame,a_x,a_y,a_z\n0,1,2,3\n1,1,2,4\n")
    assert "bare.csv holds no frame rate" in cli("import", lab, "--name", "lab", fails=True)
    assert "and 1 more: kept the rate that the file holds" in cli("import", lab, "--name", "lab", "--fps", 25)
    assert imported().fps.tolist() == [10, 10, 10, 25, 10]


def test_fragments_of_a_marker_are_joined(tmp_path, cli):
    blank = {("m1", frame) for frame in range(20, 40)} | {("m2", frame) for frame in range(20)}
    save(tmp_path / "lab/one.csv", joints=("m1", "m2"), blank=blank)
    printed = cli("import", tmp_path / "lab", "--name", "lab", "--rename", "m1,m2=wrist", "--rename", "m9=elbow")
    assert imported().joints == ("wrist",)
    assert imported()[0].positions[:, 0, 0, 0].tolist() == list(range(1, 41))
    assert "No file has a point to rename to elbow" in printed
    assert parse_rename(["a = x, b=y"]) == {"a": "x", "b": "y"}
    for entry in ("a", "a=", "=x", "a=x,b", "a=x,a=y"):
        with pytest.raises(ValueError, match="--rename"):
            parse_rename([entry])


CLEAN = (
    "file,label,subject,start,end\nann/walk_2.csv,go,ann,0.5,1.5\nann/walk_2.csv,stop,ann,2,\nböb/walk_1.csv,go,bob,,\n"
)


def test_a_manifest_cuts_and_labels(lab):
    (lab / "list.csv").write_text(CLEAN, "utf-8")
    summary, clips = import_recordings(lab, "lab", manifest=lab / "list.csv", expect=2), imported()
    assert [(c.label, c.subject, c.positions[0, 0, 0, 0], len(c.values)) for c in clips] == [
        ("go", "ann", 106, 10), ("stop", "ann", 121, 20), ("go", "bob", 301, 40),
    ]  # fmt: skip
    assert summary.unexpected == {"böb/walk_1.csv": 1}
    assert summary.left_out == {"not in the manifest": ["ann/sit_down_1.csv", "ann/walk_10.csv"]}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".5", ",5").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("Knee study, spring\n\n" + CLEAN.replace("\n", "\n,,,,\n\n").replace(",", " , ")).encode(),
        CLEAN.replace("file,label,subject,start,end", "File Name,CLASS,Participant,Start (s),End (s)").encode(),
        CLEAN.replace("ann/walk_2.csv", "ANN\\Walk_2").replace("ö", "o\u0308").encode(),
        CLEAN.replace("ann/walk_2", "C:\\Users\\ann\\lab\\ann\\walk_2").replace("böb/", "").encode(),
        CLEAN.replace("0.5,1.5", "0:00.5,0:00:01.5").encode(),
        CLEAN.replace("start,end", "start_frame,end_frame").replace("0.5,1.5", "5,15").replace(",2,", ",20,").encode(),
    ],
)
def test_a_manifest_as_people_save_it_gives_the_same_dataset(lab, tmp_path, content):
    (tmp_path / "clean.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "saved.csv").write_bytes(content)
    clean, saved = (import_recordings(lab, "lab", manifest=tmp_path / f"{name}.csv") for name in ("clean", "saved"))
    assert saved.revision == clean.revision


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("file,start,end\nwalk_2,5,15", "line 2: .* within 0 to 4 s.*start_frame"),
        ("file,start,end\nwalk_2,n/a,1", "line 2: start is 'n/a'"),
        ("file,label\nwalk_2,go\x1b[0m", "line 2: .*control character"),
        ("file,start,end\nwalk_2,3,1", "line 2: expected a segment"),
        ("file,start,end\nwalk_2,1e308,", "line 2: expected a segment"),
        ("file;start_frame;end_frame\nwalk_2;0;1,200", "whole frame numbers"),
        ('file,start,end\nwalk_2,0,"1,200"', "line 2.*ambiguous"),
        ("file,start,end_frame\nwalk_2,0,9", "seconds or in frames"),
        ("file,label\nwalk_2,a\n,b\nwalk_2,c", "line 3: .*empty.*\n.*line 4: .*listed already"),
        ("file,label\nwalk_2,a\nann/walk_2.csv,b", "several rows"),
        ("file,label\nwalk_1,a", "may mean ann/walk_1.csv, böb/walk_1.csv"),
        ("file,label\ncy/walk_2.csv,a", "holds no such recording"),
        ("file,label\n", "only a header"),
        ("name,label\nwalk_2,a", "header with the columns file"),
    ],
)
def test_a_doubtful_manifest_is_refused_by_line(lab, tmp_path, rows, message):
    save(lab / "ann/walk_1.csv")
    (tmp_path / "list.csv").write_text(rows)
    with pytest.raises(ValueError, match=message):
        import_recordings(lab, "lab", manifest=tmp_path / "list.csv")


def test_a_manifest_gives_splits_units_and_columns_of_its_own(lab, tmp_path):
    (tmp_path / "list.csv").write_text("file,split,unit,id,age\nwalk_2,Train,mm,7,31\nwalk_10,TEST,cm,8,\n")
    summary = import_recordings(lab, "lab", manifest=tmp_path / "list.csv", pattern="{subject}/*")
    train, test = imported()[0], imported(split="test")[0]
    assert (train.positions[0, 0, 0, 0], test.positions[0, 0, 0, 0]) == pytest.approx((0.101, 2.01))
    assert (train.extra, test.extra) == ({"age": "31", "manifest_id": "7"}, {"age": None, "manifest_id": "8"})
    assert "in more than one split, which flatters a model: ann" in str(summary)


def test_a_rating_is_no_frame_rate_and_a_total_is_no_file(lab, tmp_path, cli):
    (tmp_path / "list.csv").write_text(
        "label,file,rate,end\ngo,walk_2,3,2\ngo,walk_10,4,3\n,Total,7,5\nSum:,,3.5,n/a\n"
    )
    cli("import", lab, "--name", "lab", "--manifest", tmp_path / "list.csv")
    assert (imported().fps.tolist(), imported().column("rate").tolist()) == ([10, 10], ["3", "4"])
    save(lab / "total.csv", 900, frames=60)
    assert import_recordings(lab, "lab", manifest=tmp_path / "list.csv", replace=True).recordings == 3


@pytest.mark.parametrize("stored", ["Übung_Jürg".encode(), "U\u0308bung_Ju\u0308rg".encode(), b"\xdcbung_J\xfcrg"])
def test_accents_in_file_names_match_however_they_are_stored(tmp_path, cli, stored):
    path = tmp_path / "lab" / os.fsdecode(stored)
    try:
        save(path.with_suffix(".csv"))
    except (OSError, UnicodeError):
        pytest.skip("needs a file system that takes any bytes as a name")
    path.with_suffix(".txt").touch()
    path.with_name(f"{path.name}2.c3d").touch()
    printed = cli("import", path.parent, "--name", "lab", "--pattern", "Übung_{subject}", "--skip-bad")
    assert (imported()[0].id, imported()[0].subject) == ("Übung_Jürg", "Jürg")
    assert "Übung_Jürg2.c3d" in printed and "Übung_Jürg.txt" in printed
    (tmp_path / "list.csv").write_text("file,label\nÜbung_Jürg,a\n", "utf-8")
    assert import_recordings(path.parent, "lab", manifest=tmp_path / "list.csv").classes == {"a": 1}


def test_reaches_become_profiles(tmp_path):
    phase = np.linspace(0, 1, 101)[:-1]
    out = 0.4 * (10 * phase**3 - 15 * phase**4 + 6 * phase**5)  # minimum jerk: the peak speed is 1.875 × the mean
    path = np.zeros((900, 1, 3))
    path[:, 0, 0] = np.tile(np.concatenate([np.zeros(50), out, np.full(50, 0.4), 0.4 - out]), 3)
    path[70:73] = path[380:420] = np.nan
    write(Clip.from_array(path + 1, joints=["hand"], fps=100, unit="m", up="z"), tmp_path / "lab/gentle.csv")
    summary = import_recordings(tmp_path / "lab", "lab", segment="reaches", profile="hand", expect=3)
    assert [clip.speed.max() for clip in imported()] == pytest.approx([0.75, 0.75], rel=0.03)
    assert summary.unexpected == {"gentle.csv": 2}
    assert "Left out gentle_02" in str(summary)


def test_a_union_of_unrelated_markers_is_refused():
    clip = Clip(np.zeros((20_000, 1, 1, 3), np.float32), ("a",), 100)
    with pytest.raises(ValueError, match="share so few points"):
        joined({"train": [replace(clip, joints=(f"m{number}",)) for number in range(50)]}, [])


def test_mistakes_are_told_before_reading(lab, cli):
    assert "built-in" in cli("import", lab, "--name", "ui-prmd", fails=True)
    assert "Did you mean 'repetitions'" in cli("import", lab, "--name", "lab", "--segment", "repetition", fails=True)
    assert "4 files are not named as" in cli("import", lab, "--name", "lab", "--pattern", "{label}.c3d", fails=True)
    assert "--segment does not apply to --paired" in cli(
        "import", "--paired", "x.csv", "--name", "x", "--segment", "events", fails=True
    )


@pytest.mark.slow
def test_a_cluster_gives_the_same_dataset_and_timelines(test, tmp_path, cli):
    for number in range(4):
        write(test[number], path := tmp_path / "lab" / f"{number}.trc")
    path.write_bytes(path.read_bytes()[:-2000])
    commands = ("import", tmp_path / "lab", "--name", "lab", "--json"), ("predict", "quick.ui-prmd", tmp_path / "lab")
    alone = [cli(*command) for command in commands]
    assert "3.trc: the header promises" in alone[0]
    with LocalCluster(n_workers=1, threads_per_worker=3, processes=False, dashboard_address="127.0.0.1:0") as cluster:
        for command, expected in zip(commands, alone, strict=True):
            before = cluster.workers[0].state.executed_count
            assert cli(*command, "--cluster", cluster.scheduler_address) == expected
            assert cluster.workers[0].state.executed_count - before >= 4


def test_further_people_are_pointed_out(test, tmp_path):
    write(test[0], tmp_path / "lab" / "alone.csv")
    write(replace(test[0], values=test[0].values.repeat(2, axis=1)), tmp_path / "lab" / "watched.csv")
    assert "More than one person is seen in watched," in str(import_recordings(tmp_path / "lab", "lab"))
