import pytest

pytestmark = pytest.mark.slow


def test_beside_stays_filled_on_a_change_of_generator(visit):
    page = visit("Generators", generator="gaussian.ui-prmd", label="sit to stand", beside="tmp.ui-prmd", seed=7)
    assert [clip.label for clip in page.python()["shown"]] == ["sit to stand"] * 3
    page.set("Generator", "tmp.ui-prmd")
    assert "gaussian.ui-prmd" in page.widget("Beside").value
    assert page.widget("Label").value == "sit to stand"
    assert len(page.view("Nearest neighbours").python()["nearest"]) == 2
    assert page.set("Beside", []).widget("Beside").value == []


def test_two_labels_are_blended_for_a_given_time(visit, store):
    page = visit("Generators", generator="flow.everyday", label="walk", towards="run", weight=0.75, seconds=2)
    (clip,) = page.python()["shown"]
    assert (clip.label, clip.extra["blend"]) == ("run", "walk 0.25, run 0.75")
    assert clip.duration == pytest.approx(2, abs=0.05)
    assert page.test.download_button[0].label == "This sample as BVH"


def test_gait_offers_synthetic_walks_where_there_is_no_stride(visit, store):
    page = visit("Gait", clip=5)
    assert "no whole stride" in page.said("info")
    assert "cadence" in page.click("Try synthetic walks").said("markdown")
    assert page.python()["clip"].label == "walk"
