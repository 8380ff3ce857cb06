"""The page in Chromium, whose camera is a made-up one."""

import numpy as np
import pytest
from playwright.sync_api import expect

from kinehub import analysis, read, zoo
from kinehub.live.sources import Camera, Replay

pytestmark = pytest.mark.slow

expect.set_options(timeout=120_000)
GREY_CAMERA = """
const canvas = Object.assign(document.createElement("canvas"), {width: 64, height: 48}), pen = canvas.getContext("2d");
window.level = 120;
setInterval(() => { pen.fillStyle = `rgb(${level} ${level} ${level})`; pen.fillRect(0, 0, 64, 48); }, 50);
navigator.mediaDevices.getUserMedia = async () => {
  if (window.fault) throw new DOMException("", window.fault);
  return (window.feed = canvas.captureStream());
};
"""


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", errors.append)
        yield page
    assert not errors


def test_a_recording_plays_to_its_count_and_its_name_stays_text(page, served, three_squats, clock):
    page.goto(served(Replay(three_squats, "<i>squats</i>")))
    expect(page.locator("#status")).to_have_text("Ended.")
    assert [page.inner_text(part) for part in ("h1", "#label", "#count")] == [
        "Watching: <i>squats</i>",
        "deep squat",
        "3",
    ]
    assert page.inner_text("#degrees").endswith("°")


def test_a_camera_that_is_absent_shows_someone_who_leaves_and_is_unplugged(page, served, grey_engine, store):
    page.add_init_script(GREY_CAMERA)
    page.goto(served(Camera(), zoo.load("transfer.everyday")))
    status = page.locator("#status")
    expect(status).to_contain_text("The camera is off")
    for fault, words in (("NotFoundError", "No camera was found"), ("NotAllowedError", "not allowed")):
        page.evaluate("name => window.fault = name", fault)
        page.click("#start")
        expect(status).to_contain_text(words)
    assert page.evaluate("window.fault = null, window.feed") is None

    page.click("#start")
    expect(page.locator("#degrees")).to_have_text("60°")
    page.select_option("#angle", "left_hip_flexion")
    expect(page.locator("#degrees")).to_have_text("30°")
    page.evaluate("level = 0")
    expect(status).to_have_text("Nobody is in view.")
    assert page.inner_text("#degrees") == page.inner_text("#label") == "–"
    page.evaluate("feed.getTracks()[0].stop()")
    expect(status).to_contain_text("disconnected")

    page.reload()
    with page.expect_download() as download:
        page.click("#save")
    assert not [path for path in store.rglob("*") if path.is_file()]
    download.value.save_as(store / "saved.csv")
    saved = read(store / "saved.csv")
    assert (saved.fps, saved.unit, saved.up, saved.anchor) == (30, "m", "z", "body")
    assert analysis.joint_angles(saved)["left_knee_flexion"].median() == pytest.approx(60, abs=1)
    assert np.isnan(saved.values[-1]).all()
