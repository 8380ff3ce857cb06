"""Against the events, plates and parameters that laboratories stored with real trials."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kinehub.analysis import flights, gait_cycles, gait_events, strides
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture(scope="module")
def expected(sources):
    return json.loads((sources / "gait-lab/expected.json").read_text())["files"]


@pytest.fixture(scope="module")
def trials(sources):
    with Files([sources / "gait-lab"], r"[\w-]+/[\w-]+\.c3d") as files:
        return {name: parse(files[name], name) for name in files}


@pytest.mark.parametrize(("event", "median", "most"), [("strike", 0.012, 0.030), ("off", 0.010, 0.035)])
def test_markers_give_every_stored_event(trials, expected, event, median, most):
    errors = []
    for name, clip in trials.items():
        found = gait_events(clip, "markers").filter(event=event)
        for stored in (each for each in expected[name]["events"] if each["kind"] == event):
            errors.append((found.filter(side=stored["side"])["time"] - stored["time_s"]).abs().min())
    assert len(errors) > 80
    assert (np.percentile(errors, [50, 95, 100]) < [median, most, 0.1]).all()


def test_stored_events_are_on_the_files_own_clock(trials, expected):
    for name, clip in trials.items():
        stored = sorted((each["time_s"], each["side"], each["kind"]) for each in expected[name]["events"])
        found = gait_events(clip, "file")
        assert found["side", "event"].rows() == [each[1:] for each in stored]
        assert found["time"].to_list() == pytest.approx([each[0] for each in stored], abs=0.51 / clip.fps)


@pytest.mark.parametrize(
    ("name", "beside"),  # how many of the first contacts begin with the heel beside the plate
    [("btk/ADemo1_rewrite_c3d_pc_float.c3d", 0), ("c3d-parser/CB_Dynamic0003.c3d", 1)],
)
def test_plates_time_the_events_of_a_file_that_stores_none(trials, expected, name, beside):
    clip, events = trials[name], gait_events(trials[name])
    starts = sorted(contact["start_s"] for plate in expected[name]["plates"] for contact in plate["contacts"])
    felt = events.filter(source="plates", event="strike")["time"] - (clip.start_time or 0)
    assert felt.to_list() == pytest.approx(starts[beside:], abs=0.002)
    assert set(events["source"]) == {"plates", "markers"}


@pytest.mark.parametrize("name", ["aged/ExampleFile.c3d", "c3d-org/gait-pig.c3d"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_parameters_are_those_that_the_laboratory_stored(trials, expected, name, side):
    factors = {"1/s": 120, "mm": 0.001, "mm/s": 0.001}
    own = [each for each in expected[name]["analysis"] if each["side"] == side]
    stored = {each["name"]: each["value"] * factors.get(each["unit"], 1) for each in own}
    found = strides(trials[name]).filter(side=side)["speed", "cadence", "stride_length"].row(0)
    assert found == pytest.approx([stored[each] for each in ("Walking Speed", "Cadence", "Stride Length")], rel=0.02)


def test_forces_are_in_body_weights_whether_or_not_the_mass_is_known(trials, expected):
    clip, facts = trials["biomechzoo/HC002D06.c3d"], expected["biomechzoo/HC002D06.c3d"]
    wanted = sorted(plate["max_vertical_N"] / 9.81 / facts["mass_kg"] for plate in facts["plates"])
    for trial, tolerance in ((clip, 0.01), (replace(clip, extra={}), 0.05)):
        cycles = gait_cycles(trial).filter(pl.col("vertical_force").is_not_null())
        peaks = cycles.group_by("side", "stride").agg(pl.max("vertical_force"))["vertical_force"]
        assert sorted(peaks) == pytest.approx(wanted, rel=tolerance)
    assert cycles.filter(percent=10)["forward_force"].max() < 0 < cycles.filter(percent=50)["forward_force"].min()
    assert cycles.filter(percent=30)["inward_force"].min() > 0


def test_a_foots_flight_is_its_stored_swing(trials):
    clip = trials["biomechzoo/HC002D06.c3d"]
    assert flights(clip, "left")["duration"].to_list() == pytest.approx([0.40, 0.40], abs=0.03)


def test_a_real_squat_has_no_event(sources):
    with Files([sources / "opencap-video"], r"squats1\.trc") as files:
        (content,) = files.values()
    assert gait_events(parse(content, "squats1.trc")).is_empty()


def test_on_a_treadmill_the_sides_compare_and_steps_across_the_belts_give_no_force(trials):
    cycles = gait_cycles(trials["gaitalytics/treadmill_events.c3d"]).filter(percent=15)
    assert cycles["vertical_force"].min() > 0.9
    assert cycles.group_by("side").agg(pl.mean("pelvis_obliquity"))["pelvis_obliquity"].min() > 1
