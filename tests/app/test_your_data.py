"""The first page and a project's page, without a browser."""

import pytest
from filmed import film
from uploads import bare_csv, content, exercises

from kinehub import Clips, load_dataset, zoo
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.review import Review
from kinehub.analysis.projects.saving import save
from kinehub.loaders.pose import environment

pytestmark = pytest.mark.slow
VIEWS = ("Files", "Check", "Cut", "Teach", "Save and train", "Measures", "Classify")


def uploaded(files):
    return [(name, body, "application/octet-stream") for name, body in files.items()]


def test_a_newcomer_teaches_trains_and_measures(store, visit, test):
    files = exercises(test)
    page = visit("Your data").click("Create")
    page.set("Add files", uploaded(files | {"p3/odd.csv": bare_csv(test[-1])}))
    assert "9 of 10 files ready" in page.said()
    page.set("Pattern", "{subject}/*").click("Apply")

    page = visit("Your data", view="Check").click("Next to look at").click("It is in mm")
    assert "10 of 10 files ready · 10 clips · 4 subjects · 0 labels" in page.said()
    page.click("Remove")

    page = visit("Your data", view="Teach")
    for _ in range(3):
        asked = page.widget("A new label").key
        page.set("A new label", next(file[3:-4] for file in files if file in asked))
    assert "3 labels" in page.said()
    assert "Every proposal is accepted" in page.click("Accept 6 proposals").said("success")

    page = visit("Your data", view="Save and train").click("Save and train")
    assert "learned from 9 clips" in page.said("success")
    saved = Clips(load_dataset("my-lab", split="train"))
    assert [f"{clip.subject}/{clip.label}.trc" for clip in saved] == list(files)
    assert zoo.load("transfer.my-lab").score(saved) == 1
    assert visit("Your data", view="Classify").widget("Model").value == "transfer.my-lab"
    page = visit("Your data", view="Measures")
    assert page.test.dataframe[0].value["peak_speed"].tolist() == page.python()["table"]["peak_speed"].to_list()


def test_training_drops_the_recordings_from_elsewhere_if_that_is_ticked(store, visit, test):
    other, project = Project.named("other"), Project.named("lab")
    other.add([("stranger.trc", content(test[-1]))])
    save(Review.of(other), "lab")
    files = exercises(test, people=1, labels=2)
    project.add(files.items())
    project.name_by(list(files), "{subject}/{label}")
    visit("Your data", project="lab", view="Save and train").set("Drop these", True).click("Save and train")
    assert load_dataset("lab", split="train")["id"] == [file[:-4] for file in files]


def test_a_field_shows_what_is_stored_after_an_undo_and_for_another_file(store, visit, test):
    Project.named("lab").add(exercises(test, people=1, labels=2).items())
    page = visit("Your data", view="Check").set("Subject", "anna")
    first, second = page.widget("Recording").options
    assert page.set("Recording", second).widget("Subject").value == ""
    assert page.set("Recording", first).widget("Subject").value == "anna"
    assert page.click("Undo").widget("Subject").value == ""
    assert page.click("Redo").widget("Subject").value == "anna"
    assert [each.stated for each in Project.named("lab").recordings()] == [{"subject": "anna"}, {}]


def test_bad_files_and_a_failing_install_block_no_tab(store, visit, test, tmp_path, monkeypatch):
    engine = environment.Environment("mediapipe", "tiny", ("3.12", "3.11", "3.13"), "no-such-package", "none")
    monkeypatch.setitem(environment.ENVIRONMENTS, "mediapipe", engine)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    pen = "\n".join(["time,pen_x,pen_y,pen_z", *(f"{frame / 30},{frame},0,1" for frame in range(40))]).encode()
    project = Project.named("lab")
    filmed = film(tmp_path / "film.mp4", 0.2).read_bytes()
    project.add([("a empty.mp4", b""), ("film.mp4", filmed), ("pen.csv", pen), ("z.trc", content(test[0]))])
    project.read_as(["pen.csv"], unit="mm", up="z")

    page = visit("Your data", view="Save and train").click("Install it")
    assert "Could not install mediapipe" in page.said("error")
    assert "2 files will not go in" in page.said("warning")
    page.click("Save the dataset")
    assert load_dataset("lab", split="train")["id"] == ["pen", "z"]
    for view in VIEWS:
        assert not visit("Your data", view=view).said("error"), view
    assert {"pen", *test[0].joints} <= set(visit("Your data", view="Measures").widget("Point to follow").options)
    assert "rename them" in visit("Your data", view="Classify", recording="pen.csv").said("error")


def test_a_unit_is_never_given_to_all_files_unasked(store, visit, test):
    project = Project.named("lab")
    project.add([("a.trc", content(test[0])), ("b.csv", bare_csv(test[1]))])
    page = visit("Your data").set("What", "Unit")
    assert "Apply" not in [button.label for button in page.test.button]
    page.set("Show", "Needing attention").set("Unit", "mm").click("Apply")
    assert [each.recording.reading.unit for each in Review.of(project).checked.values()] == [None, "mm"]


def test_the_first_page_asks_for_a_missing_rate_and_then_labels_the_file(store, visit, test):
    squat = test[test.labels == "deep squat"][0]
    page = visit("Start").set("Drop a recording", uploaded({"notes.docx": b"?"})[0])
    assert "no known format" in page.said("error")
    page.set("Drop a recording", uploaded({"trial.csv": bare_csv(squat, timed=False)})[0])
    assert "Give its frames per second" in page.said("error")
    page.set("Frames per second", 30.0)
    assert "squat" in page.test.dataframe[0].value["predicted"].tolist()
    assert page.test.session_state["first look"].keep("lab") == ("lab", "trial.csv")
    assert Project.named("lab").recordings()[0].reading.fps == 30
