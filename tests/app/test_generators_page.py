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
