import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from uploads import bare_csv, content

from kinehub.analysis.projects import corrections
from kinehub.analysis.projects.patterns import suggested_patterns
from kinehub.analysis.projects.project import Project, project_names
from kinehub.analysis.projects.recording import Piece
from kinehub.analysis.projects.review import HELD, READY, Review
from kinehub.analysis.projects.sheets import apply_sheet
from kinehub.analysis.projects.uploads import safe_path, temporary_files


def files_of(project):
    return [each.file for each in project.recordings()]


def spans_of(project, file="a.trc"):
    return [piece[:2] for piece in Review.of(project).checked[file].pieces]


@given(st.text() | st.lists(st.sampled_from(["..", "/", "\\", "C:", "con", ".csv", "\0", "é" * 200])).map("".join))
def test_an_upload_stays_in_its_folder(name):
    assert not set(safe_path(name)) & set('\\:*?"<>|\0')
    assert not any(part.startswith(".") or not part for part in safe_path(name).split("/"))
    with temporary_files([(name, b"content")]) as (path,):
        assert path.read_bytes() == b"content"


def test_usual_paths_are_kept_and_a_name_is_taken_as_typed(store):
    assert safe_path("s4\\Zoë_sit to stand (2).c3d") == "s4/Zoë_sit to stand (2).c3d"
    for path in ("O'Brien_sit & reach, fast.trc", "रीना/a.trc", "रानी/a.trc"):
        assert safe_path(path) == path
    assert Project.named(" My Lab ").name == "my-lab"
    with pytest.raises(ValueError, match="lower-case letters"):
        Project.named("../outside")
    assert project_names() == ["my-lab"]


def test_a_second_upload_never_replaces_a_sound_file(project, train):
    one, two = content(train[0]), content(train[1])
    project.add([("a.trc", one), (".DS_Store", b"x")])
    said = project.add([("A.trc", two), ("copy.trc", one), ("notes.docx", b"x")])
    assert files_of(project) == ["A (2).trc", "a.trc"]
    assert [sentence.rpartition(": ")[2] for sentence in said] == ["A.trc.", "copy.trc.", "notes.docx."]
    assert project.path(project.recordings()[1]).read_bytes() == one


def test_a_whole_file_takes_the_place_of_a_cut_off_one_and_keeps_its_label(project, train):
    whole = content(train[0])
    project.add([("a.trc", whole[: len(whole) // 2])])
    project.state(["a.trc"], "label", "squat")
    assert Review.of(project).checked["a.trc"].state == HELD
    project.add([("a.trc", content(train[1]))])  # another person's, of the same name
    assert [each.stated for each in project.recordings()] == [{}, {"label": "squat"}]
    project.add([("a.trc", whole)])
    _, listed = Review.of(project).listed
    assert (listed.key, listed.label) == (("a.trc", 0, len(train[0].values)), "squat")


def test_files_added_again_with_their_folders_are_labelled_by_a_pattern(project, train):
    lab = {"s4/DJ1.trc": content(train[0]), "s5/DJ1.trc": content(train[1])}
    project.add([("DJ1.trc", body) for body in lab.values()])
    project.add([(f"study/{name}", body) for name, body in lab.items()])
    assert files_of(project) == ["study/s4/DJ1.trc", "study/s5/DJ1.trc"]
    project.name_by(files_of(project), suggested_patterns(project.recordings())[0])
    project.add([("s6/STS2.trc", content(train[2])), ("anna_walk.trc", content(train[3]))])
    project.name_by(files_of(project), "anna_{label}")
    assert [each.columns() for each in project.recordings()] == [
        {"label": "walk"},
        {"subject": "s6", "label": "STS", "trial": "2"},
        {"subject": "s4", "label": "DJ", "trial": "1"},
        {"subject": "s5", "label": "DJ", "trial": "1"},
    ]
    with pytest.raises(ValueError, match="fits none"):
        project.name_by(files_of(project), "x{label}")


def test_a_table_labels_and_cuts_the_files_that_it_names(project, train):
    project.add([("s1/a.trc", content(train[0])), ("s1/b.csv", bare_csv(train[1]))])
    sheet = "File;Label;Group;Start;End;Unit\na;down;old;0;0,5;\na;up;old;0,5;1;\nB.csv;walk;young;;;mm\nc;run;;;;\n"
    said = apply_sheet(Review.of(project), ("labels.csv", sheet.encode("utf-8-sig")))
    assert said == ["The table describes 2 files.", "The project has no file named c."]
    assert [(each.key[1], each.label, each.columns["group"]) for each in Review.of(project).listed] == [
        (0, "down", "old"),
        (15, "up", "old"),
        (0, "walk", "young"),
    ]
    before = project.journal.facts()
    with pytest.raises(ValueError, match=r"^labels\.csv.*expected a segment within"):
        apply_sheet(Review.of(project), ("labels.csv", b"file,label,start,end\nb,run,,\na,up,0,99\n"))
    assert project.journal.facts() == before


def test_the_frames_of_openpose_are_one_recording(project):
    def frame(number):
        points = [value for joint in range(25) for value in (100 + joint + number, 50 + 10 * joint, 0.9)]
        return json.dumps({"people": [{"pose_keypoints_2d": points}]}).encode()

    project.add([(f"walk/cam_{number:012}_keypoints.json", frame(number)) for number in range(5)])
    assert "frames per second" in Review.of(project).checked["walk"].reason
    project.read_as(["walk"], fps=30.0)
    checked = Review.of(project).checked["walk"]
    assert (checked.state, checked.findings.frames) == (READY, 5)


def test_every_edit_is_undone_and_redone_after_reopening(project, train):
    states = [project.journal.facts()]
    for edit in (
        lambda: project.add([("a.trc", content(train[0]))]),
        lambda: project.state(["a.trc"], "subject", "Zoë"),
        lambda: project.read_as(["a.trc"], fps=60.0, rename=(("head", "top"),)),
        lambda: corrections.split(project, checked := Review.of(project).checked["a.trc"], checked.pieces[0]),
        lambda: project.remove(["a.trc"]),
    ):
        edit()
        states.append(project.journal.facts())
    journal = Project.named("lab").journal
    for earlier in reversed(states[:-1]):
        last = journal.steps()[0]
        journal.undo(last)
        journal.undo(last)  # a second click
        assert journal.facts() == earlier
    for later in states[1:-1]:
        journal.redo(journal.steps()[1])
        assert journal.facts() == later
    assert len(spans_of(project)) == 2
    project.state(["a.trc"], "label", "squat")
    assert journal.steps()[1] is None


def test_edits_from_several_windows_are_all_kept(project, train):
    project.add([("a.trc", content(train[0]))])
    with ThreadPoolExecutor(4) as windows:
        list(windows.map(lambda number: Project.named("lab").state(["a.trc"], f"c{number}", "x"), range(12)))
    assert len(project.recordings()[0].columns()) == 12


@pytest.mark.parametrize("edit", [corrections.delete, corrections.join, corrections.split])
def test_an_edit_of_a_piece_made_twice_happens_once(project, train, edit):
    project.add([("a.trc", content(train[0]))])
    for _ in range(3):
        checked = Review.of(project).checked["a.trc"]
        corrections.split(project, checked, checked.pieces[-1])
    checked = Review.of(project).checked["a.trc"]
    edit(project, checked, checked.pieces[0])
    once = spans_of(project)
    edit(project, checked, checked.pieces[0])
    assert spans_of(project) == once
    assert abs(len(once) - 4) == 1


def test_corrections_outlast_another_way_of_cutting_and_another_rate(project, train):
    project.add([("a.csv", bare_csv(train[0]))])
    checked = Review.of(project).checked["a.csv"]
    corrections.move(project, checked, checked.pieces[0], 30, 60)
    project.cut_by(["a.csv"], "activity")
    corrections.delete(project, checked, Piece(30, 60))  # from a window that still shows the old pieces
    assert spans_of(project, "a.csv") != [(30, 60)]
    project.cut_by(["a.csv"], "")
    assert spans_of(project, "a.csv") == [(30, 60)]
    project.read_as(["a.csv"], fps=60.0)  # a file with times is resampled
    assert spans_of(project, "a.csv") == [pytest.approx((60, 120), abs=1)]
    corrections.add(project, Review.of(project).checked["a.csv"])
    assert len(spans_of(project, "a.csv")) == 2


def test_a_damaged_or_newer_project_is_refused_in_words(project):
    with closing(sqlite3.connect(project.journal.path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="Upgrade kinehub"):
        Project.named("lab")
    project.journal.path.write_bytes(b"not a database" * 100)
    with pytest.raises(OSError, match="recordings lie unchanged"):
        Project.named("lab")
