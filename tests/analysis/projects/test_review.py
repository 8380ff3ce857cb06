import re
from dataclasses import replace

import numpy as np
import pytest
from uploads import bare_csv, content

from kinehub import transforms
from kinehub.analysis.projects import findings, review
from kinehub.analysis.projects.review import CUT_OFF, HELD, LEFT_OUT, READY, SMALL, Review


def states_of(project):
    return {file: checked.state for file, checked in Review.of(project).checked.items()}


def test_a_unit_belongs_to_one_file_and_an_impossible_body_is_kept_out(project, train):
    project.add([("a.trc", content(train[0])), ("b.c3d", content(train[1], ".c3d")), ("c.csv", bare_csv(train[2]))])
    checked = Review.of(project).checked["c.csv"]
    assert (checked.state, checked.likely_unit) == (HELD, "mm")
    project.read_as(["c.csv"], unit="mm")
    assert set(states_of(project).values()) == {READY}
    assert project.clip(project.recordings()[2]).positions == pytest.approx(train[2].positions, abs=1e-4)

    for unit in ("m", "cm"):
        project.read_as(["a.trc"], unit=unit)
        project.accept(["a.trc"], SMALL)
        checked = Review.of(project).checked["a.trc"]
        assert (checked.state, checked.doubt, checked.likely_unit) == (HELD, "", "mm")
        assert "m tall" in checked.reason


def test_a_small_body_needs_a_word_and_an_animation_may_be_scaled(project, train):
    project.add([("mouse.csv", bare_csv(train[0], 50)), ("rig.csv", bare_csv(train[1], 17))])
    project.read_as(["mouse.csv"], unit="mm")
    assert Review.of(project).checked["mouse.csv"].doubt == SMALL
    project.accept(["mouse.csv"], SMALL)
    project.read_as(["rig.csv"], height=1.8)
    checked = Review.of(project).checked
    assert [each.state for each in checked.values()] == [READY, READY]
    assert checked["rig.csv"].findings.height == pytest.approx(1.8)


@pytest.mark.parametrize("suffix", [".trc", ".c3d", ".csv"])
def test_a_cut_off_file_stays_out_until_it_is_accepted(project, train, suffix):
    whole, file = content(train[0], suffix), "a" + suffix
    project.add([(file, whole[: len(whole) * 2 // 3])])
    checked = Review.of(project).checked[file]
    assert (checked.state, checked.doubt) == (HELD, CUT_OFF)
    project.accept([file], CUT_OFF)
    (listed,) = Review.of(project).listed
    assert 0 < listed.piece.end < len(train[0].values)


def test_each_bad_file_has_its_own_reason_in_the_words_of_the_page(project, train):
    legs = transforms.SelectJoints(["pelvis", "left_knee", "right_knee", "head"]).transform(train[1:2])[0]
    still = replace(train[2], values=train[2].values[:1].repeat(60, axis=0))
    files = {"good.trc": content(train[0]), "legs.trc": content(legs), "still.trc": content(still), "empty.mp4": b""}
    files |= {
        "no rate.csv": bare_csv(train[3], timed=False),
        "broken.c3d": b"?" * 999,
        "notes.txt": b"Monday: went well",
    }
    files["numbers.csv"] = "\n".join(",".join(map(str, row)) for row in np.eye(20, 7)).encode()
    project.add(files.items())
    project.cut_by(list(files), "speed-minima")
    project.cut_by(["good.trc", "still.trc"], "repetitions")
    found = Review.of(project)
    assert [each.file for each in found.having(READY)] == ["good.trc"]
    assert [each.file for each in found.having(LEFT_OUT)] == ["notes.txt"]
    causes = {"legs.trc": "wrist", "still.trc": "No piece", "empty.mp4": "video", "no rate.csv": "frames per second"}
    for file, cause in causes.items():
        assert cause in found.checked[file].reason
    for checked in found.having(HELD):
        assert not re.search(r"--\w|\w=|/files/", checked.reason), checked.reason
    assert found.table()["clips"].sum() == len(found.listed) > 0


def test_a_picture_among_bodies_is_named(project, train):
    flat = replace(train[2], values=train[2].values[..., [0, 2]] * np.float32([400, -400]), unit="px", up="-y")
    project.add([("a.trc", content(train[0])), ("b.trc", content(train[1])), ("c.csv", content(flat, ".csv"))])
    assert "2D points in px, but the others hold 3D points in m" in Review.of(project).checked["c.csv"].reason


def test_a_reader_that_crashes_stops_no_other_file(project, train, monkeypatch):
    project.add([("a.trc", content(train[0]))])
    monkeypatch.setattr(findings, "read_any", lambda *_, **__: [][0])
    assert states_of(project) == {"a.trc": HELD}


def test_opening_and_labelling_read_no_file_again(project, train, monkeypatch):
    project.add([("a.trc", content(train[0])), ("b.trc", content(train[1]))])
    Review.of(project)
    monkeypatch.delattr(review, "inspect")
    project.state(["a.trc"], "label", "Deep squat")
    project.state(["b.trc"], "label", " deep  squat")
    assert len(Review.of(project).values("label")) == 1
