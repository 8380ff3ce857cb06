"""Each page with the embedded data and the shipped models, as on a fresh install."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from kinehub import save_dataset
from kinehub.cards.dataset import About
from kinehub.hub.store import DATASETS

HTML = "<img src=x onerror=alert(1)> ![a](b) **c**"

pytestmark = pytest.mark.slow


def test_datasets_are_filtered_and_each_view_gives_its_code(visit, train):
    page, lunges = (
        visit("Datasets").set("Class", ["side lunge"]).set("Clip (1 to 15)", 4),
        train[train.labels == "side lunge"],
    )
    assert np.array_equal(page.view("Side by side").python()["clip"].positions, lunges[3].positions)
    assert set(page.view("Speed profiles").python()["some"].ids) == set(lunges.ids)
    assert "a model generated these clips" in page.view("Card").said()
    assert "No clip passes all the filters" in page.set("Id contains", "no such clip").said("error")


def test_transforms_show_their_error(visit):
    page = visit("Transforms", degree=0)
    assert page.test.metric[0].value == "0.0%"  # the mean posture explains no variance
    assert f"{1000 * page.view('TMP').python()['errors']['mpjpe'][0]:.1f} mm" in page.said()
    assert page.view("Taylor").python()["made"].values.shape[0] < 90
    assert len(page.view("Resample").python()["made"].values) == 16
    assert page.view("Segment").python()["pieces"][0].id == "synthetic-0_01"
    assert "LDA sees the labels" in page.view("Maps").set("Map", "LDA").said()


def test_a_point_of_a_map_plays_its_clip(app, train):
    app.open("transforms?view=Maps&map=LDA", "LDA sees the labels")
    for _ in range(20):  # a click is lost if Plotly redraws meanwhile
        app.page.locator(".scatterlayer .trace").nth(3).locator(".point").first.click(force=True, delay=100)
        with suppress(AssertionError):
            expect(app.player).to_contain_text("side lunge", timeout=5000)
            break
    app.page.wait_for_url(re.compile("clip="))
    expect(app.player).to_contain_text(f"{train.ids[int(app.query['clip'][0]) - 1]} · side lunge")


def test_biomechanics_of_a_squat(visit):
    page = visit("Biomechanics")
    assert page.python()["angles"]["left_knee_flexion"].max() > 90
    assert page.view("Cyclograms").python()["figure"].data
    assert "no whole flight" in page.view("Flights").said()
    assert f"{page.view('Against reference').python()['errors']['marker error (mm)']:.1f}" in page.said("metric")


def test_an_upload_gets_its_own_unit_and_rate_against_the_reference(visit, train):
    clip = train[0]
    heads = [f"{joint}_{axis}" for joint in clip.joints for axis in "xyz"]
    rows = [",".join(f"{value:.2f}" for value in 1000 * frame.ravel()) for frame in clip.positions]
    page = visit("Biomechanics", view="Against reference", by="an uploaded recording")
    page.set("The same movement", ("other.csv", "\n".join([",".join(heads), *rows]).encode(), "text/csv"))
    assert "under “Frames per second”" in page.said("error")
    page.widget("The numbers are in").set_value("mm")
    page.widget("Up is").set_value("z")
    assert page.set("Frames per second", 30.0).test.metric[0].value == "0.0"


def test_the_catalogue_is_searched_and_its_cards_move_and_open(app):
    app.open("catalogue", "demo-exercises", "It moves here once it is fetched")
    app.type("Search", "DEEP squat")
    app.sees("quick.ui-prmd", "a sample: ")
    expect(app.main).not_to_contain_text("laban-effort")
    expect(app.player.first).to_contain_text("deep squat")
    app.page.get_by_role("link", name="Draw samples").last.click()
    app.sees("synthetic: tmp.ui-prmd")
    app.page.go_back()
    app.has_query(search=["DEEP squat"])


def test_a_click_on_a_chart_moves_the_player_on_the_recordings_clock(app, train):
    save_dataset(replace(train[0], start_time=40.0), "cropped")
    for view in ("Angles", "Flights"):
        app.open(f"biomechanics?dataset=cropped&view={view}")
        expect(app.player.locator("output")).to_have_text("40.00 / 42.97 s")
        panel = app.page.locator(".nsewdrag").first
        box = panel.bounding_box()
        panel.click(position={"x": box["width"] / 2, "y": 20}, force=True)
        expect(app.player.locator("output")).to_have_text(re.compile(r"41\.[45]\d / 42.97 s"))
        expect(app.page.locator(".kinehub-cursor").first).to_have_attribute("x", re.compile(r"\d"))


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
