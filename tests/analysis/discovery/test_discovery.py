import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kinehub import Clips, analysis, load_dataset, save_dataset, write, zoo
from kinehub.analysis.discovery import index
from kinehub.cards.dataset import About
from kinehub.core.clip import Event
from kinehub.loaders.importing import import_recordings
from kinehub.loaders.load import dataset_manifest
from kinehub.transforms import Resample, SelectJoints, ToSkeleton

ACTIONS = ("deep squat", "hurdle step", "standing shoulder abduction")


def session(clips, person, labels):
    """Three repetitions of each exercise end to end, and the seconds at which each exercise ends."""
    own = clips[clips.subjects == np.unique(clips.subjects)[person]]
    parts = [own[own.labels == label].batch().values for label in labels]
    whole = replace(own[0], values=np.concatenate(parts), id=f"day{person}", label=None)
    return whole, np.cumsum([len(part) for part in parts]) / whole.fps


@pytest.fixture(scope="module")
def days(test):
    return session(test, 0, ACTIONS), session(test, 1, ACTIONS[::-1])


def test_actions_are_cut_and_grouped_across_people_and_skeletons(days):
    (first, ends), (second, _) = days
    other = Resample(fps=50).transform(ToSkeleton("limbs").transform(second))
    pieces = analysis.discover([first, other], groups=3)
    own, theirs = pieces.partition_by("id")
    assert own["end"].to_list() == pytest.approx(ends, abs=1)
    assert own["group"].n_unique() == 3
    assert theirs["group"].to_list() == own["group"].to_list()[::-1]
    typical = analysis.typical_pieces([first, other], pieces)
    assert [{clip.recording for clip in clips} for clips in typical.values()] == [{"day0", "day1"}] * 3


def test_the_number_of_groups_is_chosen_and_an_absence_has_none(days):
    clip, ends = days[0]
    gone = np.full_like(clip.values[:90], np.nan)
    pieces = analysis.discover(replace(clip, values=np.concatenate([clip.values, gone, clip.values])))
    groups = pieces["group"].to_list()
    assert (len(set(groups[:3])), groups[3], groups[4:]) == (3, None, groups[:3])
    assert pieces.row(3, named=True)["start"] == pytest.approx(ends[-1], abs=0.3)


def test_what_cannot_be_grouped_is_refused(days, test):
    with pytest.raises(ValueError, match="Ask for fewer groups"):
        analysis.discover(test[0], groups=50)
    with pytest.raises(ValueError, match="day0 repeat"):
        analysis.discover([days[0][0]] * 2)
    with pytest.raises(ValueError, match="trained encoder"):
        analysis.discover(test[0], encoder="quick.ui-prmd")


def test_a_span_is_found_in_another_persons_picture(days):
    (first, ends), (second, their_ends) = days
    filmed = replace(second, values=second.values[..., [1, 2]] * np.float32([300, -300]), unit="px", up="-y")
    for searched in (second, filmed):
        found = analysis.similar(first, searched, start=0, end=ends[0] / 3, top=5)
        assert their_ends[1] - 0.6 <= found["start"][0] < found["end"][0] <= their_ends[2]
        in_time = found.sort("start")
        assert (in_time["start"][1:] >= in_time["end"][:-1]).all()
    with pytest.raises(ValueError, match="within 0 to"):
        analysis.similar(first, second, start=500)


def test_a_version_is_embedded_once(store, test, monkeypatch):
    save_dataset(test[:30], "archive")
    first = analysis.similar(test[0], "archive", top=3)
    assert first.row(0, named=True) == pytest.approx(
        {"dataset": "archive", "id": test.ids[0], "start": 0, "end": test.lengths[0] / 30, "similarity": 1}
        | {"label": test.labels[0], "subject": test.subjects[0]},
        abs=1e-4,
    )
    with monkeypatch.context() as patch:
        patch.delattr(index, "embed_spans")
        assert analysis.similar(test[0], "archive", top=3).equals(first)
    save_dataset(test[:60], "archive")
    assert analysis.similar(test[59], "archive")["id"][0] == test.ids[59]


def test_groups_of_one_name_are_joined_only_where_they_touch():
    pieces = pl.DataFrame(
        {"id": "a", "subject": None, "start": [0, 2, 5, 9], "end": [2, 5, 7, 12], "group": [1, 2, 3, 1]}
    )
    manifest = analysis.name_groups(pieces, {1: "walk", 2: " walk", 3: ""})
    assert manifest.select("label", "start", "end").rows() == [("walk", 0, 5), ("walk", 9, 12)]
    with pytest.raises(ValueError, match="groups 1, 2, 3, but got 7"):
        analysis.name_groups(pieces, {7: "run"})


def test_a_recording_without_limbs_does_not_stop_the_others(cli, test, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    empty = replace(test[1], values=np.full_like(test[1].values, np.nan))
    assert analysis.discover(Clips([test[0], empty]))["group"].to_list() == [1, None]
    with pytest.raises(ValueError, match="all joints of the limbs"):
        analysis.discover(empty)

    write(test[0], "lab/whole.trc")
    write(SelectJoints(test.joints[:2]).transform(test[0])[0], "lab/wand.trc")
    assert "all joints of the limbs" in cli("discover", "lab/wand.trc", fails=True)
    for words in (["discover", "lab"], ["search", "lab/whole.trc", "lab"]):
        assert {row["id"] for row in json.loads(cli(*words, "--json"))} == {"lab/whole.trc"}
    assert "one dataset" in cli("discover", "demo-exercises", "lab", fails=True)
    assert "such as a.html" in cli("discover", "lab", "--out", "a.csv", fails=True)


def test_marking_replaces_actions_and_keeps_moments(test):
    clip = replace(test[0], events=(Event("old", 0, 9), Event("foot strike", 40, 41)))
    manifest = pl.DataFrame({"file": clip.id, "label": "new", "start": [0.5], "end": [1.0]})
    assert analysis.with_events(clip, manifest)[0].events == (("new", 15, 30), ("foot strike", 40, 41))


def test_labels_are_spelt_as_in_the_recordings_marked_before(test):
    clips = [replace(test[0], id="1", events=(Event("squat", 0, 9),)), replace(test[1], id="2")]
    manifest = pl.DataFrame({"file": 2, "label": ["Squat", "squat "], "start": [0, 1], "end": [1.0, 1.5]})
    with pytest.warns(UserWarning, match="for one label, 'squat'"):
        marked = analysis.with_events(clips, manifest)
    assert [event.label for clip in marked for event in clip.events] == ["squat"] * 3


@pytest.mark.slow
def test_marks_and_the_card_outlast_the_next_import(cli, store, test, tmp_path):
    for clip, name in zip(test[:2], ("monday", "tuesday"), strict=True):
        write(clip, tmp_path / f"lab/{name}.trc")
    import_recordings(tmp_path / "lab", "days")
    (tmp_path / "marks.csv").write_text("file;label;start;end\nmonday.trc;squat;0,5;1\ntuesday.trc;squat;0;1\n")
    about = dataset_manifest("days").about
    cli("annotate", "days", tmp_path / "marks.csv", "--name", "days")
    assert dataset_manifest("days").about == about != About()
    assert "kinehub evaluate" in cli("compare", "quick", "transfer", "days", fails=True)

    assert "2 folds by recording" in cli("evaluate", "transfer", "days", "--by", "recording", "--set", "copies=20")

    write(test[2], tmp_path / "lab/wednesday.trc")
    import_recordings(tmp_path / "lab", "days")
    events = [clip.events for clip in Clips(load_dataset("days", split="train"))]
    assert events == [(("squat", 15, 30),), (("squat", 0, 30),), ()]


@pytest.mark.slow
def test_from_unlabelled_files_to_a_model_in_the_shell(cli, days, store, test, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for clip, _ in days:
        write(clip, f"data/lab/{clip.subject}/session.trc")
    rows = json.loads(cli("discover", "data/lab", "--groups", 3, "--json"))
    assert "Group 3" in (tmp_path / "discovered.html").read_text("utf-8")
    names = [f"{row['group']}={label}" for row, label in zip(rows, ACTIONS, strict=False)]
    cli("name-groups", "discovered-pieces.csv", *names)
    assert "NUMBER=LABEL" in cli("name-groups", "discovered-pieces.csv", "walk", "--overwrite", fails=True)

    cli("import", "data/lab", "--name", "pieces", "--manifest", "manifest.csv", "--pattern", "{subject}/session.trc")
    pieces = Clips(load_dataset("pieces", split="train"))
    assert (list(pieces.labels), len(set(pieces.subjects))) == ([*ACTIONS, *ACTIONS[::-1]], 2)
    cli("import", "data/lab", "--name", "whole", "--pattern", "{subject}/session.trc")
    cli("annotate", "whole", "manifest.csv", "--name", "whole")
    cli("train", "transfer", "whole", "--name", "mine", "--set", "copies=300")
    found = analysis.timeline(zoo.load("mine"), session(test, 2, ACTIONS)[0]).drop_nulls("repetitions")
    assert found["predicted"].to_list() == list(ACTIONS)

    rows = json.loads(cli("predict", "mine", "whole", "--json"))
    assert [row["predicted"] for row in rows if row["repetitions"]] == [*ACTIONS, *ACTIONS[::-1]]

    words = "search", "demo-exercises", "pieces", "data/lab", "--top", 7
    assert "--clip" in cli(*words, fails=True)
    matches = json.loads(cli(*words, "--clip", test.ids[0], "--json", "--out", "found.html"))
    assert {row["label"] for row in matches} == {ACTIONS[0], None}
    assert "The example" in (tmp_path / "found.html").read_text("utf-8")
