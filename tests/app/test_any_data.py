"""Every view, on every kind of data: it shows something, or says in the page's own words what to do."""

import re
from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clips, load_dataset, save_dataset
from kinehub.transforms import Profile

pytestmark = pytest.mark.slow

PAGES = (
    "Datasets",
    "Biomechanics",
    "Gait",
    "Transforms",
    "Models",
    "Measures",
    "Deviations",
    "Search",
    "Discover",
    "Scores",
)
FOREIGN = re.compile(r"(?<!\w)--[a-z]|\b[a-z_]+=[ .,]|\(\?|\[\^|\\d|\b[A-Za-z_]+\(\)|'kinehub \w+")


def few(train):
    """Two labels, twice by each of three people."""
    people = sorted(set(train.subjects))[:3]
    rows = [(train.labels == label) & (train.subjects == who) for label in train.labels[:2] for who in people]
    return train[np.concatenate([np.flatnonzero(own)[:2] for own in rows])]


def lying(clip):
    """In millimetres with y up, and stating neither."""
    return replace(clip, values=1000 * clip.values[..., [0, 2, 1]] * np.float32([1, 1, -1]), unit=None, up=None)


CHANGES = {
    "flat": lambda clip: replace(clip, values=clip.values[..., [0, 2]] * np.float32([300, -300]), unit="px", up="-y"),
    "unstated": lying,
    "pen": lambda clip: replace(clip, values=clip.values[:6, :, -1:], joints=("pen",), bones=(), subject=None),
    "profiles": lambda clip: Profile("wrist").transform(clip)[0],
    "signals": lambda clip: replace(clip, values=clip.values[:, :, :3, 2:], joints=("a", "b", "c"), bones=(), up=None),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_no_view_fails_or_names_an_option_that_it_lacks(visit, store, train, kind):
    clips = [CHANGES[kind](clip) for clip in few(train)]
    save_dataset(clips if kind != "pen" else [replace(clip, label=None) for clip in clips], kind)
    for title in PAGES:
        page = visit(title, dataset=kind, **{"score": "quick"} if title == "Models" else {})
        for index, view in enumerate([tab.label for tab in page.test.tabs] or [""]):
            if view == "All models":
                continue
            said = (page.view(view) if index else page).said("error", "warning", "info")
            assert said or page.test.code, (title, view)
            assert not FOREIGN.search(said), (title, view, said)


def test_a_missing_unit_and_vertical_are_given_on_the_page(visit, store, train):
    save_dataset([lying(clip) for clip in train[:2]], "unstated")
    page = visit("Biomechanics", dataset="unstated")
    assert "where the unit and the vertical are set" in page.said("error")
    page.widget("The numbers are in").set_value("mm")
    page.widget("Up is").set_value("y")
    page.widget("Rename points").set_value(f"{train.joints[-1]} = tip")
    page.click("Save a corrected copy")
    assert not page.said("error")
    assert page.widget("Dataset").value == "unstated-restated"
    assert page.python()["clip"].positions == pytest.approx(train[0].positions, abs=1e-5)
    assert page.python()["clip"].joints[-1] == "tip"
    assert Clips(load_dataset("unstated", split="train"))[0].unit is None
