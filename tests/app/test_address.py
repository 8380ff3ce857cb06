"""Choices outlast Back, a reload and a change of page, and an address that leads nowhere says so."""

import pytest

pytestmark = pytest.mark.slow


def test_back_and_a_reload_keep_every_choice(app, train):
    lunges = train[train.labels == "side lunge"]
    app.open("datasets?class=side+lunge", f"{lunges.ids[0]} · side lunge", "The same in Python")
    app.type("Clip (1 to 15)", 4)
    app.sees(caption := f"{lunges.ids[3]} · side lunge")
    app.view("Side by side", f"{lunges.ids[1]} · side lunge")
    carried = {"dataset": ["demo-exercises"], "class": ["side lunge"], "clip": ["4"]}
    app.has_query(**carried, view=["Side by side"])
    app.go_to("Transforms", "Variance explained", caption)
    app.has_query(**carried)
    app.type("Clip (1 to 15)", 9)
    app.has_query(**carried | {"clip": ["9"]})
    app.page.go_back()
    app.sees(caption, f"{lunges.ids[1]} · side lunge")
    app.has_query(**carried, view=["Side by side"])
    app.page.go_forward()
    app.sees("Variance explained", f"{lunges.ids[8]} · side lunge")
    app.page.reload()
    app.sees("Variance explained", f"{lunges.ids[8]} · side lunge")


def test_whatever_an_address_asks_in_vain_is_named(visit):
    asked = {"class": ["side lunge", "flying"], "subject": "nobody", "clip": 9999, "view": "Nothing", "colour": "red"}
    page = visit("Transforms", dataset="absent", degree="high", **asked)
    for part in ("dataset 'absent'", "class 'flying'", "subject 'nobody'", "clip '9999'", "view 'Nothing'", "'colour'"):
        assert part in page.said("warning")
    assert "degree 'high'" in page.said("warning")
    assert page.widget("Class").value == ["side lunge"]
    assert not page.set("Clip", 2).said("warning")
