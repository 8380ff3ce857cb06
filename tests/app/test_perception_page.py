import re
import zipfile

import pytest

from kinehub import perception

pytestmark = pytest.mark.slow


def csv(*rows):
    return [("answers.csv", "\n".join(rows).encode(), "text/csv")]


def test_each_study_unpacks_to_a_folder_of_its_own(app, cli):
    app.open("perception?source=demo-exercises&controls=inverted&pairs=2", "deep squat (synthetic)", "'inverted'")
    app.sees_two_videos()
    app.view("Make a study", "For 80 % power")
    folders = set()
    for pairs in (2, 1):
        app.type("Pairs", pairs)
        app.sees(f"pairs={pairs}, ")
        app.click("Make the study")
        app.sees(f"{pairs} pair")
        with app.page.expect_download() as download:
            app.click("Download the study")
        names = zipfile.ZipFile(download.value.path()).namelist()
        assert len([name for name in names if "videos/" in name]) == 2 * pairs
        assert {name.split("/")[0] + ".zip" for name in names} == {download.value.suggested_filename}
        folders.add(download.value.suggested_filename)
    assert len(folders) == 2
    assert cli(*re.search(r"kinehub (study \w+)", app.main.inner_text())[1].split(), "--help")


@pytest.mark.parametrize(
    ("asked", "count"),
    [({"task": "a continuum of blends", "steps": 5}, 3), ({"body": "demo-exercises", "sticks": True}, 2)],
)
def test_a_continuum_and_a_retimed_body_are_previewed(visit, monkeypatch, tmp_path, asked, count):
    monkeypatch.chdir(tmp_path)
    page = visit("Perception", source="demo-reaches", **asked)
    assert not page.said("error", "warning")
    assert len(page.test.get("video")) == count
    study = page.python()["study"]
    assert study.is_continuum == ("task" in asked)
    assert bool(study.body) == ("body" in asked)


def test_a_study_is_used_only_for_answers_that_hold_no_key(visit, tmp_path):
    design = perception.Design(("deep squat", "side lunge"), pairs=1, duration=0.3)
    study = perception.make_study(tmp_path / "study", "demo-exercises", design)
    other = study.pair(1)[1].video
    page = visit("Perception", view="Results", folder=study.folder).set("Answers from", "CSV files")
    keyed = [f"{who},{other},left,{'left' if who != 'e' else 'right'}" for who in "abcde"]
    page.set("Answers, with", csv("participant,left_video,target_side,response", *keyed))
    assert "Accuracy: 80.00%" in page.said()
    page.set("Answers, with", csv("participant,left_video,response", *(f"{who},{other},right" for who in "ab")))
    assert "name the study's folder" in page.said("error")
    assert "Accuracy: 100.00%" in page.set("The folder of the study that", str(study.folder)).said()
    page.set("Answers, with", csv("participant,left_video,target_side,response", *keyed))
    assert "Accuracy: 80.00%" in page.said()


def test_a_column_and_the_number_of_trials_are_given_on_the_page(visit):
    page = visit("Perception", view="Results", answers="CSV files")
    rows = [f"{who},{pair},1" for who, count in {"a": 2, "b": 2, "c": 4}.items() for pair in range(count)]
    page.set("Answers, with", csv("participant,pair,richtig", *rows))
    assert "under “Columns and trials”" in page.said("error")
    assert "Say under “Columns and trials”" in page.set("Heading of correct", "richtig").said("error")
    assert "Finished all 2 trials: 3" in page.set("Trials of a whole session", 2).said()
