from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from kinehub import Clip, plots

_EXTENTS = """canvas => {
    const {data, width} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return [[0, 114, 178], [213, 94, 0]].map(colour => {
        const [xs, ys] = [[], []];
        for (let i = 0; i < data.length; i += 4)
            if (colour.every((value, c) => data[i + c] == value)) xs.push(i / 4 % width), ys.push(i / 4 / width | 0);
        return [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    });
}"""


@pytest.fixture
def show(browser, tmp_path):
    """Opens an animation in a page whose clock moves only when it is told to."""
    page = browser.new_page()
    page.clock.install(time=0)
    page.clock.pause_at(3600)

    def opened(animation):
        animation.write_html(tmp_path / "player.html")
        page.goto((tmp_path / "player.html").as_uri())
        return page

    yield opened
    page.close()


def test_it_keeps_to_the_clock_however_seldom_it_is_redrawn(show, train):
    page = show(plots.skeleton(train[0]))
    page.get_by_text("Play").dispatch_event("click")
    page.clock.fast_forward(2000)  # one redraw in two seconds
    expect(page.locator("output")).to_have_text("2.00 / 2.97 s")
    page.locator("select").select_option("0.5")
    page.clock.fast_forward(1000)
    expect(page.locator("output")).to_have_text("2.50 / 2.97 s")
    page.locator("input").fill("1")
    page.clock.fast_forward(1000)
    expect(page.locator("output")).to_have_text("1.00 / 2.97 s")


def test_proportions_and_sides_are_true_and_dragging_turns(show):
    joints = ["left_hip", "left_knee", "right_hip", "right_knee"]
    pose = [[-0.25, 0, 1], [-0.25, 0, 0], [0.25, 0, 1], [0.25, 0, 0]]  # facing +y
    page = show(plots.skeleton(Clip.from_array([pose] * 2, joints=joints, fps=10, unit="m", up="z")))

    def drag(x, y):
        page.mouse.move(300, 200)
        page.mouse.down()
        page.mouse.move(300 + x, 200 + y)
        page.mouse.up()
        return np.array(page.locator("canvas").evaluate(_EXTENTS))

    left, right = drag(-52, -25)  # from straight ahead, where a person's left is on the viewer's right
    assert (left[0] - right[0]) / (left[3] - left[2] - 6) == pytest.approx(0.5, abs=0.02)
    left, right = drag(314, 0)
    assert left[1] < right[0]


def test_names_stay_text(show, train):
    name = "</script><img src=x>"
    page = show(plots.skeleton([train[0], replace(train[1], values=train[1].values[..., :2])], [name], title=name))
    expect(page.get_by_text(name)).to_have_count(2)
    assert not page.locator("img").count()


def test_a_long_clip_is_thinned_without_changing_its_speed():
    clip = Clip.from_array(np.ones((120_001, 40, 3), np.float32), joints=list(map(str, range(40))), fps=200)
    panel = plots.skeleton(clip).scene["panels"][0]
    assert np.prod(panel["shape"]) < 1.1e6
    assert (panel["shape"][0] - 1) / panel["fps"] == pytest.approx(600, abs=0.1)


def test_a_clip_that_shows_nothing_is_refused(train):
    with pytest.raises(ValueError, match="all NaN"):
        plots.skeleton(replace(train[0], values=train[0].values * np.nan))
