"""Each page with the embedded data and the shipped models, as on a fresh install."""

import re
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from playwright.sync_api import expect

from kinehub import analysis, save_dataset, zoo
from kinehub.cards.dataset import About
from kinehub.hub.store import DATASETS

HTML = "<img src=x onerror=alert(1)> ![a](b) **c**"

pytestmark = pytest.mark.slow


def test_datasets_are_filtered_and_the_address_holds_the_choice(app, train):
    app.open("datasets", "synthetic-0 · deep squat", "90 frames at 30 fps")
    app.choose("Class", "side lunge")
    lunges = train[train.labels == "side lunge"]
    app.sees(f"{lunges.ids[0]} · side lunge")
    app.type("Clip (1 to 15)", 4)
    app.sees(f"{lunges.ids[3]} · side lunge")
    app.view("Side by side", f"{lunges.ids[1]} · side lunge")

    app.page.reload()
    app.sees(f"{lunges.ids[3]} · side lunge", f"{lunges.ids[1]} · side lunge")
    assert np.array_equal(app.python()["clip"].positions, lunges[3].positions)
    app.view("Speed profiles", "By class, over 15 clips", "class_envelopes")
    assert set(app.python()["some"].ids) == set(lunges.ids)
    app.view("Card", "a model generated these clips")
    app.view("Catalogue", "not fetched")
    app.sees(analysis.dataset_table()["dataset"][-1])
    app.page.get_by_test_id("stDataFrame").click(position={"x": 50, "y": 82})  # the second row
    app.page.wait_for_url(re.compile(f"dataset={analysis.dataset_table()['dataset'][1]}"))


def test_transforms_show_their_error_and_a_point_plays_its_clip(app, train):
    app.open("transforms?degree=0", "degree 0", "0.0%")  # the mean posture explains no variance
    app.view("TMP", "5 primitives, from 150 clips", "TMP5", "transforms.TMP(5, 35)")
    app.sees(f"{1000 * app.python()['errors']['mpjpe'][0]:.1f} mm")
    for view, text, call in [
        ("Taylor", "Taylor form", "transforms.Taylor(1, 4, 1)"),
        ("Resample", "16 frames at 5.06 fps", "transforms.Resample(16)"),  # 15 steps in 89 / 30 s
        ("Segment", "synthetic-0_01", "transforms.Segment("),
        ("Maps", "150 of 150 are mapped", "'pca'"),
    ]:
        app.view(view, text, call)
        app.python()
    app.choose("Map", "LDA")
    app.sees("LDA sees the labels")
    for _ in range(20):  # a click is lost if Plotly redraws meanwhile
        app.page.locator(".scatterlayer .trace").nth(3).locator(".point").first.click(force=True, delay=100)
        with suppress(AssertionError):
            expect(app.player).to_contain_text("side lunge", timeout=5000)
            break
    app.page.wait_for_url(re.compile("clip="))
    expect(app.player).to_contain_text(f"{train.ids[int(app.query['clip'][0]) - 1]} · side lunge")


def test_models_are_ranked_compared_and_explained(app, test):
    shipped = analysis.evaluate(zoo.load("quick.ui-prmd"), test, protocol="my own protocol")
    shipped.save("mine")
    app.open("models?score=quick.ui-prmd&score=quick", "held-out people", "my own protocol", "result mine")
    board = app.python()["board"]
    assert board.filter(model="quick.ui-prmd")["accuracy"].item() == shipped.accuracy
    app.view("Compare", f"{shipped.accuracy:.1%}", "Gains and losses by class", "share of")
    app.sees(app.python()["comparison"].verdict().partition(": ")[2])
    app.view("Mistakes", "What speaks for", "green is saliency", "joint_saliency")
    wrong = app.python()["wrong"]
    assert set(shipped.ids[~shipped.correct]) <= set(wrong["id"])
    expect(app.player).to_contain_text(wrong["id"][0])
    app.view("All models", "Saved results", "Training data")


def test_generators_stand_side_by_side(app):
    path = "generators?generator=gaussian.ui-prmd&label=sit+to+stand&seed=7&against=demo-exercises"
    app.open(path, "synthetic: gaussian.ui-prmd", "synthetic, from the dataset")
    shown = app.python()["shown"]
    assert len(shown) == 3
    assert {clip.label for clip in shown} == {"sit to stand"}
    expect(app.player).to_contain_text(f"/ {max(clip.duration for clip in shown):.2f} s")
    app.view("Nearest neighbours", "nearest synthetic clip", "nearest_clips")
    expect(app.player).to_contain_text(f"{app.python()['nearest']['gaussian.ui-prmd']['id'][0]} · sit to stand")


def test_a_study_is_previewed_downloaded_and_analysed(app, cli):
    app.open("perception?source=demo-exercises&controls=inverted&pairs=2", "deep squat (synthetic)", "'inverted'")
    app.sees_two_videos()
    assert len(app.python()["videos"]) == 2
    app.view("Make a study", "For 80 % power")
    app.click("Make the study")
    with app.page.expect_download() as download:
        app.click("Download the study")
    assert cli(*re.search(r"kinehub (study \w+)", app.main.inner_text())[1].split(), "--help")
    assert len([name for name in zipfile.ZipFile(download.value.path()).namelist() if "videos/" in name]) == 4
    app.view("Results", "Name the folder")
    rows = [f"{who},{pair},left,{'left' if pair < right else 'right'}" for who, right in
            {"a": 3, "b": 4, HTML: 2}.items() for pair in range(4)]  # fmt: skip
    app.upload({"answers.csv": "\n".join(["participant,pair,target_side,response", *rows]).encode()})
    app.sees("Accuracy: 75.00%", "By participant")


def test_biomechanics_of_a_squat(app, train):
    app.open("biomechanics", "left knee flexion")
    assert app.python()["angles"]["left_knee_flexion"].max() > 90
    app.view("Cyclograms", "plots.cyclogram")
    app.python()
    app.view("Flights", "no whole flight", "analysis.flights")
    app.view("Against reference", "marker error (mm)", "angle_agreement")
    app.sees(f"{app.python()['errors']['marker error (mm)']:.1f}")


def test_html_in_labels_and_cards_stays_text(app, train):
    marked = train[:4].with_columns(label=[HTML, "b", HTML, "b"], subject=HTML, id=[f"{HTML}{n}" for n in range(4)])
    save_dataset(train[:2], "marked")
    save_dataset(marked, "marked", About(summary=HTML), replace=True)
    app.open("datasets?dataset=marked", f"{HTML}0 · {HTML}", f"subject {HTML}")
    for view, text in {"Speed profiles": f"Clip {HTML}0", "Card": f"{HTML} (2)"}.items():
        assert not app.main.locator("img").count()
        app.view(view, text, "The same in Python")
        app.python()
    assert not app.main.locator("img").count()
    app.choose("Version, latest first", DATASETS.versions("marked")[0]["revision"])
    app.sees("deep squat (1)")


def test_an_address_that_leads_nowhere_says_so(app, tmp_path):
    app.open("datasets?dataset=absent&clip=9999", "asks for dataset 'absent'", "synthetic-0")
    app.type("Id contains", "no such clip")
    app.sees("No clip passes all the filters")
    app.choose("Dataset", "ntu-60")
    app.sees("ntu-60 is not on this machine yet")
    app.type("Folder or archive", tmp_path / "nothing")
    app.sees("source=")
    app.click("Fetch")
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("nothing")
