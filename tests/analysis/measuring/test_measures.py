import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.signal import butter, sosfiltfilt
from walker import walker

from kinehub import Channel, Clip, Clips, write
from kinehub.analysis import angle_cycles, joint_angles, marker_cycles, measure_dictionary, measures
from kinehub.analysis.measuring.clip_angles import USUAL_ANGLES, clip_angles
from kinehub.analysis.measuring.filtering import smoothed
from kinehub.transforms import Profile


def stroke(times, start=0.0, seconds=1.0):
    phase = np.clip((times - start) / seconds, 0, 1)
    return 10 * phase**3 - 15 * phase**4 + 6 * phase**5


def reach(fps=100, rest=0.0, starts=(0,), noise=0.0, seed=0, **fields):
    """0.4 m in strokes of a second each."""
    times = np.arange(round((max(starts) + 1 + 2 * rest) * fps) + 1) / fps
    along = np.mean([stroke(times, rest + start) for start in starts], axis=0)
    path = np.outer(along, [0.24, 0.32, 0]) + np.random.default_rng(seed).normal(0, noise, (len(times), 3))
    return Clip.from_array(path[:, None], joints=["right_wrist"], fps=fps, unit="m", up="z", **fields)


def row_of(clip, **settings):
    return measures(clip, **settings).row(0, named=True)


@pytest.mark.parametrize("fps", [30, 200])
@pytest.mark.parametrize("rest", [0, 0.7])
def test_a_minimum_jerk_reach_has_its_known_measures(fps, rest):
    row = row_of(reach(fps, rest))
    assert row["peak_speed"] == pytest.approx(1.875 * 0.4, rel=0.002)
    assert row["sparc"] == pytest.approx(-1.40, abs=0.01)
    assert row["ldlj"] == pytest.approx(-np.log(720 / 1.875**2), abs=0.1 if rest else 0.01)
    names = ("onset", "end", "movement_time", "time_to_peak", "path_length", "mean_speed", "straightness")
    assert [row[name] for name in names] == pytest.approx([rest, rest + 1, 1, 0.5, 0.4, 0.4, 1], abs=0.02)
    assert (row["submovements"], row["cutoff"], row["point"]) == (1, 6, "right_wrist")


def test_a_threshold_gives_the_plain_crossings():
    crossing = (1 - np.sqrt(1 - np.sqrt(0.05))) / 2  # of 16 t² (1 - t)²
    row = row_of(reach(30, 0.5), threshold=0.05)
    assert (row["onset"], row["end"]) == pytest.approx((0.5 + crossing, 1.5 - crossing), abs=0.005)


@pytest.mark.parametrize("fps", [30, 200])
def test_sparc_orders_broken_and_noisy_movements(fps):
    broken = measures([reach(fps, 0.3, starts) for starts in [(0,), (0, 0.6), (0, 0.9), (0, 0.9, 1.8)]])
    assert broken["submovements"].to_list() == [1, 2, 2, 3]
    assert (broken["sparc"].diff().drop_nulls() < 0).all()
    levels = np.array([0, 0.008, 0.016, 0.032]) * np.sqrt(fps / 30)
    noisy = [measures([reach(fps, noise=noise, seed=seed) for seed in range(10)])["sparc"].mean() for noise in levels]
    assert (np.diff(noisy) < 0).all()


def test_jitter_at_rest_is_not_movement():
    times = measures([reach(30, 2, noise=0.003, seed=seed) for seed in range(20)])["movement_time"]
    assert times.median() == pytest.approx(1, abs=0.12)
    assert times.max() < 1.3


def test_the_filter_is_butterworths_in_both_directions():
    values = np.random.default_rng(0).normal(size=(600, 1, 1, 3)).cumsum(axis=0)
    batch = Clips(Clip.from_array(values, joints=["a"], fps=200)).batch()
    wanted = sosfiltfilt(butter(4, 6, fs=200, output="sos"), values, axis=0)
    assert smoothed(batch, values, 6)[100:-100] == pytest.approx(wanted[100:-100], abs=0.01)


def test_short_gaps_are_bridged_and_a_long_one_in_the_movement_gives_nulls():
    clips = [reach(100, 0.5, id=name) for name in ("short", "at rest", "long", "never")]
    for clip, frames in zip(clips, (slice(80, 88), slice(0, 25), slice(80, 110), slice(None)), strict=True):
        clip.values[frames] = np.nan
    still = replace(reach(id="still"), values=np.ones((50, 1, 1, 3), np.float32))
    with pytest.warns(UserWarning, match="not measured in long, never, still, one"):
        table = measures([*clips, still, replace(still, values=still.values[:1], id="one")])
    assert table["ldlj"].to_list() == pytest.approx([-5.25, -5.25, None, None, None, None], abs=0.1)
    assert table["gaps"][3] == 100


def test_a_clip_is_measured_alike_alone_and_among_others(train):
    together, alone = measures(train[:12]), measures(train[7])
    numbers = alone.select(pl.selectors.float()).columns
    assert together[7, numbers].row(0) == pytest.approx(alone[numbers].row(0), abs=1e-3)


def test_angles_are_those_of_joint_angles(train):
    table = measures(train[:30:10], cutoff=None)
    for clip, row in zip(train[:30:10], table.iter_rows(named=True), strict=True):
        for name, angle in joint_angles(clip).to_dict().items():
            if row.get(f"{name}_peak") is not None:
                assert (row[f"{name}_least"], row[f"{name}_peak"]) == pytest.approx((angle.min(), angle.max()), abs=0.1)
    assert table["left_knee_flexion_range"].null_count() == 0
    assert measures(train[0], angles="knee_flexion").select("^.*_range$").width == 2


@pytest.mark.filterwarnings("ignore:.*(swapped|mirrored|No left|No right)")
def test_skeletons_measured_together_have_the_angles_of_each_alone(train):
    clips = list(train[:40:4])
    left, right = (clips[0].joints.index(f"{side}_upper_arm") for side in ("left", "right"))
    swapped, gappy, legless = (clips[n].values.copy() for n in range(3))
    swapped[:, :, [left, right]] = swapped[:, :, [right, left]]
    gappy[10:30, :, left] = np.nan
    legless[:, :, clips[0].joints.index("left_lower_leg")] = np.nan
    travelling = clips[4].values + np.linspace(0, 1, len(clips[4].values))[:, None, None, None] * [0.5, -3, 0]
    for n, values in enumerate([swapped, gappy, legless, clips[3].values * [-1, 1, 1], travelling]):
        clips[n] = replace(clips[n], values=values.astype(np.float32))
    together = Clips(clips)
    found = clip_angles(together, together.batch(), USUAL_ANGLES, None)
    for clip, angles in zip(clips, np.split(found, np.cumsum(together.lengths)[:-1]), strict=True):
        alone = joint_angles(clip)
        for name, values in zip(USUAL_ANGLES, angles.T, strict=True):
            wanted = alone[name].to_numpy() if name in alone.columns else np.full(len(values), np.nan)
            np.testing.assert_allclose(values, wanted, atol=0.1, err_msg=f"{name} of {clip.id}")


def test_distances_and_channels_with_their_units():
    times = np.arange(101) / 100
    points = np.zeros((101, 2, 2))
    points[:, :, 0], points[:, 1, 1] = 300 * stroke(times)[:, None], 20 + 30 * np.sin(np.pi * times**2) ** 2
    emg = Channel(0.5 + 2 * np.sin(2 * np.pi * 100 * np.arange(1000) / 1000 + 0.1 * np.pi), 1000, "mV")
    clip = Clip.from_array(points, joints=["Thumb", "Finger"], fps=100, unit="px", channels={"emg": emg})
    table = measures(clip, "thumb", distances={"aperture": ("Thumb", "Finger")}, channels="emg")
    names = ["aperture_peak", "aperture_peak_time", "emg_peak", "emg_mean", "emg_envelope_mean"]
    assert table[names].row(0) == pytest.approx((50, 0.707, 2.5, 0.5, np.sqrt(2)), rel=0.01)
    units = dict(measure_dictionary(table)["column", "unit"].iter_rows())
    assert [units[name] for name in ["peak_speed", *names]] == ["px/s", "px", "s", "mV", "mV", "mV"]
    assert row_of(Clip.from_channels({"emg": emg}))["emg_range"] == pytest.approx(4)


def test_speeds_without_travel_are_said_to_be_so():
    with pytest.warns(UserWarning, match="relative to the pelvis"):
        assert row_of(reach(anchor="body"))["anchor"] == "body"


def test_profiles_are_measured_too():
    row = row_of(Profile("wrist", window=1).transform(reach(200)))
    assert (row["peak_speed"], row["sparc"], row["ldlj"]) == pytest.approx((0.75, -1.4, -5.32), rel=0.02)
    assert row["straightness"] is None


def test_a_stride_follows_its_own_foot():
    table = measures(walker(id="walk", subject="ann"), "heel", segment="strides", angles=False)
    assert (table["point"] == table["side"] + "_heel").all()
    assert table["duration"].to_list() == pytest.approx([1] * len(table), abs=0.02)
    assert table["subject", "recording"].unique().rows() == [("ann", "walk")]


def test_tables_keep_the_users_columns(train):
    clips = train[:2].with_columns(duration=["short", "long"], session=[1, 2])
    assert measures(clips, angles=False)["own_duration", "session"].rows() == [("short", 1), ("long", 2)]
    for cycles in (angle_cycles(clips), marker_cycles(clips, "left_wrist")):
        assert cycles[101, ["id", "subject", "label", "session"]].row(0) == (
            *(clips.column(name)[1] for name in ("id", "subject", "label")),
            2,
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"point": "rigt_wrist"}, "Did you mean 'right_wrist'"),
        ({"angles": "nee_flexion"}, "Unknown angle"),
        ({"channels": "emg"}, "Unknown channel"),
        ({"threshold": 5}, "such as 0.05"),
        ({"cutoff": -1}, "cutoff"),
        ({"distances": {"grip": "ab"}}, "two points"),
        ({"person": 1}, "person from 0 to 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        measures(reach(), **settings)


def test_the_command_writes_the_table_and_its_dictionary(cli, tmp_path):
    (tmp_path / "in").mkdir()
    for name, starts in {"whole": (0,), "broken": (0, 0.9)}.items():
        write(reach(starts=starts), tmp_path / "in" / f"{name}.trc")
    (tmp_path / "in" / "damaged.c3d").write_bytes(b"nothing")
    assert "peak speed (m/s)" in cli("measure", tmp_path / "in", "--out", tmp_path / "m.csv")
    assert pl.read_csv(tmp_path / "m.csv")["submovements"].to_list() == [2, 1]
    assert ("peak_speed", "m/s") in pl.read_csv(tmp_path / "m-dictionary.csv")["column", "unit"].rows()
    assert "Would replace" in cli("measure", tmp_path / "in", "--out", tmp_path / "m.csv", fails=True)
    (row,) = json.loads(cli("measure", tmp_path / "in" / "whole.trc", "--cutoff", 0, "--json"))
    assert (row["id"], row["cutoff"], row["peak_speed"]) == ("whole.trc", None, pytest.approx(0.75, rel=0.01))


def test_a_pelvis_without_travel_has_no_measures(train):
    lifted = replace(train[0], values=train[0].values - train[0].values[:, :, :1], anchor="body")
    with pytest.warns(UserWarning, match="relative to the pelvis") as notes:
        row = row_of(lifted, point="pelvis")
    assert (row["path_length"], row["peak_speed"], len(notes)) == (None, None, 1)
    assert row["left_knee_flexion_range"] > 0


@pytest.mark.parametrize(("fps", "frames"), [(30, 1), (30, 2), (200, 3)])
def test_a_trackers_slip_is_no_movement(fps, frames):
    clean = reach(fps, rest=0.7, noise=0.0005)
    values = clean.values.copy()
    for start in (fps // 3, fps):
        values[start : start + frames, ..., 2] += 0.3
    found, wanted = row_of(replace(clean, values=values)), row_of(clean)
    for name in ("peak_speed", "path_length", "movement_time", "sparc"):
        assert found[name] == pytest.approx(wanted[name], rel=0.03)
    assert (wanted["gaps"], found["gaps"]) == (0, pytest.approx(200 * frames / len(values)))


def test_a_quick_tap_is_no_spike():
    heights = np.concatenate([np.full(90, 0.3), [0.25, 0.15, 0, 0.15, 0.25], np.full(90, 0.3)])
    assert row_of(Clip.from_array(np.outer(heights, [0, 0, 1])[:, None], joints=["wrist"], fps=30))["gaps"] == 0


def test_a_distance_needs_two_points(train):
    with pytest.raises(ValueError, match="twice"):
        measures(train[0], distances={"hands": ("wrist", "wrist")})


def test_a_wrist_without_a_side_is_followed_though_a_finger_moves_more():
    wrist = reach().positions[:, 0]
    clip = Clip.from_array(np.hstack([2 * wrist, wrist]), joints=["thumb", "Wrist"], fps=100, unit="m", up="z")
    assert measures(clip)["point", "peak_speed"].row(0) == ("Wrist", pytest.approx(0.75, rel=0.01))


def test_the_command_gives_the_parameters_of_strides(cli, tmp_path):
    write(walker(stride=1.2, period=1.0), tmp_path / "walk.c3d")
    assert "cadence (steps/min)" in cli("measure", tmp_path / "walk.c3d", "--gait", "--out", tmp_path / "s.csv")
    assert pl.read_csv(tmp_path / "s.csv")["speed"].mean() == pytest.approx(1.2, rel=0.01)
    assert "--point does not apply" in cli("measure", tmp_path / "walk.c3d", "--gait", "--point", "wrist", fails=True)
    write(walker(seconds=0.6), tmp_path / "short.c3d")
    assert "no whole stride" in cli("measure", tmp_path / "short.c3d", "--gait", fails=True)
