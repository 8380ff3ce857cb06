from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from filmed import figure, squats
from walker import FIRST_STRIKE, JOINTS, WIDTH, walker

from kinehub import Clip, Clips
from kinehub.analysis import angle_cycles, flights, gait_events, gait_parameters, joint_angles, strides
from kinehub.analysis.cycles import repetition_spans
from kinehub.core.clip import Event
from kinehub.transforms import Segment, SelectJoints

RUN = {"stance": 0.3, "period": 0.7, "stride": 2.2}


def hiding(clip, frames, *parts):
    values = clip.values.copy()
    values[frames, :, [index for index, name in enumerate(JOINTS) if name.startswith(parts)]] = np.nan
    return replace(clip, values=values)


def means(clip, *names):
    return strides(clip).select(names).mean().row(0)


def test_every_event_of_a_walk_is_found_on_the_clock_of_the_angles():
    clip = walker(start_time=10.0)
    events = gait_events(clip)
    assert events.columns == ["time", "side", "event", "source"]
    assert joint_angles(clip)["time"][0] == 10
    for side, event, first in [
        ("left", "strike", 0.3),
        ("right", "off", 0.4),
        ("right", "strike", 0.8),
        ("left", "off", 0.9),
    ]:
        times = events.filter(side=side, event=event, source="markers")["time"].to_numpy()
        assert times == pytest.approx(10 + first + np.arange(6), abs=0.045)  # this foot creeps off, and does not roll


@pytest.mark.parametrize("gait", [{"stride": 1.2, "period": 1.0}, {"stride": 0.4, "period": 2.0}, RUN])
@pytest.mark.parametrize("on_belt", [False, True])
def test_speed_and_lengths_overground_and_on_a_treadmill(gait, on_belt):
    speed = gait["stride"] / gait["period"]
    found = means(
        walker(belt=speed * on_belt, **gait), "speed", "cadence", "stride_length", "step_length", "step_width"
    )
    assert found == pytest.approx((speed, 120 / gait["period"], gait["stride"], gait["stride"] / 2, WIDTH), rel=0.01)


def test_walking_has_double_support_and_running_has_flight():
    stance, double_support, flight = means(walker(), "stance", "double_support", "flight")
    assert (double_support, flight) == (pytest.approx(2 * stance - 100, abs=0.1), 0)
    stance, double_support, flight = means(walker(**RUN), "stance", "double_support", "flight")
    assert (double_support, flight) == (0, pytest.approx(100 - 2 * stance, abs=0.1))


def test_a_turn_is_measured_along_its_chords():
    table = strides(walker(radius=2)).group_by("side").agg(pl.mean("turn", "stride_length")).sort("side")
    assert table["turn"].to_list() == pytest.approx([np.degrees(0.6)] * 2, abs=0.5)
    assert table["stride_length"].to_list() == pytest.approx(2 * np.array([1.95, 2.05]) * np.sin(0.3), abs=0.005)


def test_noisy_ankles_at_the_rate_of_a_depth_camera():
    clip = SelectJoints([name for name in JOINTS if not name.endswith(("heel", "foot"))]).transform(walker(fps=30))[0]
    noise = np.random.default_rng(0).normal(0, 0.015, clip.values.shape).astype(np.float32)
    table = strides(replace(clip, values=clip.values + noise))
    assert table["side"].to_list() == ["left", "right"] * 5
    assert table["speed"].mean() == pytest.approx(1.2, rel=0.02)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_side_view_gives_pixels_and_no_width(direction):
    picture = walker(fps=30).positions[..., [0, 2]] * [200 * direction, -200] + 500
    table = strides(Clip.from_array(picture, joints=JOINTS, fps=30, unit="px", up="-y"))
    assert table["stride_length"].to_list() == pytest.approx([240] * 10, rel=0.01)
    assert table["step_width"].is_null().all()
    assert gait_parameters(table).filter(parameter="speed")["unit"].item() == "px/s"


def test_no_stride_spans_a_gap_and_one_foot_is_enough():
    table = strides(hiding(walker(seconds=8), slice(290, 400), "left", "right"))
    assert table["stride_time"].to_list() == pytest.approx([1] * len(table), abs=0.01)
    assert len(table) >= 8
    one_foot = strides(hiding(walker(), slice(None), "right_ankle", "right_heel", "right_foot"))
    assert one_foot["side", "step_length"].rows() == [("left", None)] * 5


def test_squats_and_jumps_have_no_events():
    times = np.arange(400) / 100
    since = np.clip(times[:, None] - [1, 2.5], 0, 0.5)
    jumps = figure(0 * times + 20, lift=(4.9 * since * (0.5 - since)).sum(axis=1))
    jumps.values[..., 0] += 3 * since.sum(axis=1)[:, None, None]
    for clip in (figure(squats(times)), jumps, figure([0]), figure([0, 1, 2, 3, 4])):
        assert gait_events(clip).is_empty()
    with pytest.warns(UserWarning, match="no whole stride in: figure"):
        assert strides(jumps).columns == strides(walker()).columns


@pytest.mark.parametrize(
    "labels",
    [("Left Foot Strike", "Right Foot Off", "Right Foot Strike", "Left Foot Off"), ("LHS", "RTO", "RHS", "LTO"),
     ("heel_strike_l", "toe_off_r", "heel_strike_r", "toe_off_l")],
)  # fmt: skip
def test_stored_events_come_first(labels):
    events = [Event(label, frame, frame + 1) for label, frame in zip(labels * 2, (30, 41, 80, 92, 130), strict=False)]
    clip = walker(events=(*events, Event("Left turn", 5, 6)))
    assert strides(clip)["source", "stance", "double_support"].rows() == [("file", 62, 23)]
    assert len(strides(clip, "markers")) == 10


def test_markers_supply_what_the_file_lacks():
    clip = walker(events=(Event("LHS", 30, 31), Event("LHS", 130, 131)))
    assert strides(clip).filter(side="left")["source", "step_length"].rows() == [("file", pytest.approx(0.6, abs=0.01))]
    events = gait_events(walker(events=(Event("LHS", 30, 31),)))
    assert events["source"].to_list() == ["file"] + ["markers"] * 23


def test_tables_carry_the_clips_columns_and_sum_up_by_them():
    clips = Clips([walker(id="a", subject="s1"), walker(id="b", subject="s2", limp=0.06)]).with_columns(age=[30, 70])
    table = strides(clips.to_dataset())
    assert table["id", "subject", "age"].unique(maintain_order=True).rows() == [("a", "s1", 30), ("b", "s2", 70)]
    steps = gait_parameters(table, by="age").filter(parameter="step_length")
    assert steps["asymmetry"].to_list() == pytest.approx([0, 20], abs=0.1)
    assert steps["variability"].to_list() == pytest.approx([0, 0], abs=0.1)  # a limp is no variability


def test_variability_is_the_deviation_within_sides():
    table = pl.DataFrame({"side": ["left", "right"] * 2, "stride_time": [0.9, 1.9, 1.1, 2.1], "length_unit": "m"})
    assert gait_parameters(table, None)["variability"].item() == pytest.approx(100 * np.sqrt(0.02) / 1.5)


def test_cycles_of_a_walk_start_at_foot_strike():
    clip = walker()
    pieces = Segment("strides").transform(clip)
    assert pieces.column("side").tolist() == ["left", "right"] * 5
    assert pieces.column("start_time") == pytest.approx(strides(clip)["start"].to_numpy(), abs=0.005)
    for spans in (repetition_spans(clip), Segment("repetitions").spans(clip)[0]):
        assert spans[:, 0] / 100 == pytest.approx(FIRST_STRIKE + np.arange(5), abs=0.03)
    cycles = angle_cycles(Segment("repetitions").transform(clip))
    mean = cycles.group_by("percent").agg(pl.mean("left_knee_flexion"))["left_knee_flexion"]
    assert np.ptp(mean.to_numpy()) == pytest.approx(np.ptp(joint_angles(clip)["left_knee_flexion"].to_numpy()), abs=1)


def test_one_foots_flights_in_a_walk_are_its_swings():
    found = flights(walker(), "left")
    assert found["kind"].to_list() == ["swing"] * 5
    assert found["duration"].to_numpy() == pytest.approx(strides(walker()).filter(side="left")["swing_time"].to_numpy())


def test_bad_input_is_named():
    clip = walker(seconds=1)
    for faulty, options, message in [
        (clip, {"source": "plate"}, "Did you mean 'plates'"),
        (replace(clip, up=None), {}, "vertical"),
        (SelectJoints(["left_knee"]).transform(clip), {}, "Expected ankles, heels or toes"),
        ([clip, clip], {}, "Expected one clip"),
    ]:
        with pytest.raises(ValueError, match=message):
            gait_events(faulty, **options)


def test_swapped_feet_strike_on_their_own_side():
    clip = walker(limp=0.1)
    other = {"left": "right", "right": "left"}
    names = [name.split("_") for name in JOINTS]
    swapped = [f"{other[side] if part in ('ankle', 'heel', 'foot') else side}_{part}" for side, part in names]
    with pytest.warns(UserWarning, match="swapped for: ankle, heel, foot"):
        assert strides(replace(clip, joints=tuple(swapped))).equals(strides(clip))


def test_a_turn_keeps_its_direction_in_mirrored_axes():
    clip = walker(radius=3)
    with pytest.warns(UserWarning, match="mirrored"):
        mirrored = means(replace(clip, values=clip.values * np.float32([1, -1, 1])), "turn", "step_width")
    assert mirrored == pytest.approx(means(clip, "turn", "step_width"))


def test_one_clip_without_feet_does_not_stop_the_others():
    footless = SelectJoints(["left_hip", "right_hip"]).transform(walker(id="hips"))[0]
    with pytest.warns(UserWarning, match="Left out 1 of 2 clips. Expected ankles"):
        assert strides([footless, walker()]).equals(strides(walker()))


@pytest.mark.parametrize("gait", [{}, RUN])
def test_legs_that_change_places_in_a_side_view_are_put_back(gait):
    walk = walker(fps=30, **gait)
    clip = replace(walk, values=walk.values[..., ::2] * np.float32([200, -200]), unit="px", up="-y")
    legs = [
        [JOINTS.index(f"{side}_{part}") for part in ("knee", "ankle", "heel", "foot")] for side in ("left", "right")
    ]
    values = clip.values.copy()
    for frame in (*range(50, 57), 100, 130, 131):
        values[frame, 0, legs] = clip.values[frame, 0, legs[::-1]]
    for table in (strides, joint_angles):
        with pytest.warns(UserWarning, match="changed places in 10 of 180 frames"):
            assert table(replace(clip, values=values)).equals(table(clip))
