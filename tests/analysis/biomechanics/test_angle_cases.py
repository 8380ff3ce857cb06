"""Files of many formats and marker sets that show one known pose."""

import json

import pytest

from kinehub import read
from kinehub.analysis import joint_angles

SIDE_VIEWS = ("flat_side_view.trc", "flat_pixels.trc", "side_view_2d.csv")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def cases(sources):
    folder = sources.parent / "cases" / "small"
    if not folder.is_dir():
        pytest.skip("needs the folder cases beside KINEHUB_SOURCES")
    return folder


def test_each_file_gives_the_angles_that_posed_it(cases):
    expected = json.loads((cases / "expected.json").read_text())
    posed = {name: case for name, case in expected.items() if "last_frame" in case}
    assert posed
    for name, case in posed.items():
        found, wanted = joint_angles(read(cases / name)).row(-1, named=True), case["last_frame"]
        if name in SIDE_VIEWS:  # which cannot show a lean to the side
            assert "trunk_frontal" not in found
            del wanted["trunk_frontal"]
        assert {angle: found[angle] for angle in wanted} == pytest.approx(wanted, abs=case.get("tolerance_deg", 0.1)), (
            name
        )


def test_a_leg_raised_sideways_is_hardly_flexed(cases):
    assert joint_angles(read(cases / "side_leg_raise.csv"))["right_hip_flexion"].abs().max() < 7
