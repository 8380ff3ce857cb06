import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from filmed import JOINTS, figure, squats
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr
from sklearn.metrics import r2_score

from kinehub import write
from kinehub.analysis import flights, joint_angles
from kinehub.analysis.agreements import agreement, angle_agreement
from kinehub.analysis.biomechanics.jumps import paired_flights
from kinehub.analysis.cycles import cyclogram_agreement, time_normalise
from kinehub.core.clip import Event
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files
from kinehub.reports.biomechanics import biomechanics_report
from kinehub.transforms import BodyFrame, SelectJoints


def turned(clip, degrees):
    matrix = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    return replace(clip, values=(clip.values @ matrix.T).astype(np.float32))


def moved(clip, frames=slice(None), **shifts):
    values = clip.values.copy()
    for joint, shift in shifts.items():
        values[frames, 0, JOINTS.index(joint)] += shift
    return replace(clip, values=values)


@given(st.floats(-180, 180))
def test_body_planes_do_not_depend_on_heading(heading):
    angles = joint_angles(turned(figure([-5, 30, 120]), heading))
    for name, expected in {
        "knee_flexion": [-5, 30, 120],
        "knee_sagittal": [-5, 30, 120],
        "hip_flexion": [-2.5, 15, 60],
    }.items():
        assert angles[f"left_{name}"].to_list() == pytest.approx(expected, abs=1e-2)
        assert angles[f"right_{name}"].to_list() == pytest.approx(expected, abs=1e-2)


def test_signs_and_the_papers_unsigned_angles():
    valgus = moved(figure([0]), left_ankle=[0, 0.42, 0], right_ankle=[0, -0.42, 0])
    assert joint_angles(valgus)["left_knee_frontal", "right_knee_frontal"].row(0) == pytest.approx((45, 45), abs=1e-3)
    for shifts, plane in [([0.5, 0, 0], "sagittal"), ([0, -0.5, 0], "frontal")]:
        leaning = moved(figure([0]), left_shoulder=shifts, right_shoulder=shifts)
        assert joint_angles(leaning)[f"trunk_{plane}"][0] == pytest.approx(45, abs=1e-3)
    assert joint_angles(moved(figure([0]), right_shoulder=[0.36, 0, 0]))["trunk_transverse"][0] == pytest.approx(45)
    sideways = turned(figure([-10, 80]), 90)
    assert joint_angles(sideways, "lab")["left_knee_frontal"].to_list() == pytest.approx([10, 80], abs=1e-3)
    assert joint_angles(sideways, "lab", "y")["left_knee_sagittal"].to_list() == pytest.approx([10, 80], abs=1e-3)


def test_a_leg_turned_out_keeps_its_flexion():
    reach = 0.42 * np.sin(np.radians(45))
    assert joint_angles(moved(figure([90]), left_knee=[-reach, reach, 0]))["left_knee_flexion"][0] == pytest.approx(90)


def test_clips_without_the_needed_metadata_are_refused():
    clip = figure([0, 10])
    for faulty, message in [
        (replace(clip, up=None), "vertical"),
        (SelectJoints(["left_knee"]).transform(clip), "Expected both hips"),
    ]:
        with pytest.raises(ValueError, match=message):
            joint_angles(faulty)
    for lost in (
        replace(clip, anchor="body"),
        replace(BodyFrame("frame", size=False).transform(clip)[0], anchor="world"),
    ):
        with pytest.raises(ValueError, match="lost jump height"):
            flights(lost)


def hops(durations, fps, noise=0.002):
    """Ballistic hops on the left leg in changing directions, with the right foot held up."""
    times = np.arange(int((len(durations) + 1) * fps)) / fps
    since = np.clip(times[:, None] - 0.6 - np.arange(len(durations)), 0, durations)
    clip = figure(np.full(len(times), 20), fps, (9.81 / 2 * since * (durations - since)).sum(axis=1))
    values = moved(clip, right_ankle=[0, 0, 0.25], right_foot=[0, 0, 0.25]).values
    values[..., :2] += (since / durations @ np.random.default_rng(0).uniform(-0.4, 0.4, (len(durations), 2)))[
        :, None, None
    ]
    return replace(clip, values=(values + np.random.default_rng(1).normal(0, noise, values.shape)).astype(np.float32))


@pytest.mark.parametrize("foot", [None, "left"])
@pytest.mark.parametrize("fps", [50, 100])
def test_every_single_leg_hop_is_found(foot, fps):
    durations = np.linspace(0.22, 0.42, 16)
    found = flights(hops(durations, fps), foot)
    above_clearance = np.sqrt(durations**2 - 8 * 0.02 / 9.81)
    assert found["duration"].to_list() == pytest.approx(above_clearance, abs=0.02)
    assert (found["take_off"] + found["duration"] / 2).to_list() == pytest.approx(
        0.6 + np.arange(16) + durations / 2, abs=0.01
    )


def test_the_papers_rule_works_on_clean_hops_and_gaps_are_told():
    clip = hops(np.array([0.3, 0.4, 0.3]), 100, noise=0)
    assert flights(clip, "left", "paper")["duration"].to_list() == pytest.approx([0.3, 0.4, 0.3], abs=0.01)
    with pytest.warns(UserWarning, match="Gaps in the feet"):
        found = flights(moved(clip, slice(150, 175), left_foot=np.nan))
    assert paired_flights(found, flights(clip))["difference"].to_list() == [
        pytest.approx(0, abs=1e-3),
        None,
        pytest.approx(0, abs=1e-3),
    ]


@pytest.mark.parametrize("frames", [12, 101, 1000])
def test_normalising_never_bridges_a_gap(frames):
    ramp = np.linspace(0, 100, frames)
    result = time_normalise(
        pl.DataFrame({"time": ramp, "whole": ramp, "gappy": np.where(np.arange(frames) == 5, np.nan, ramp)})
    )
    assert result["whole"].to_list() == pytest.approx(range(101))
    lost = result.filter(pl.col("gappy").is_null())["percent"]
    assert len(lost)
    assert np.abs(lost.to_numpy() - ramp[5]).max() <= max(ramp[1], 0.5)


def test_agreement_pools_finite_pairs_as_other_libraries_do():
    reference = [moved(figure(squats(np.arange(n) / 100)), slice(20, 50), left_knee=np.nan) for n in (100, 300)]
    random = np.random.default_rng(0)
    measured = [
        replace(c, values=np.nan_to_num(c.values) + random.normal(0.004, 0.01, c.values.shape).astype("f4"))
        for c in reference
    ]
    a, b = (1000 * np.concatenate([c.values[:, 0, 2, 0] for c in clips]) for clips in (measured, reference))
    a, b = a[np.isfinite(b)], b[np.isfinite(b)]
    reach = 1.96 * np.std(a - b, ddof=1)
    expected = (340, np.abs(a - b).mean(), r2_score(b, a), np.corrcoef(a, b)[0, 1], spearmanr(a, b)[0],
                np.mean(a - b), np.mean(a - b) - reach, np.mean(a - b) + reach)  # fmt: skip
    row = agreement(measured, reference).filter(marker="left_knee", axis="x").row(0)
    assert (row[2], row[3:]) == ("mm", pytest.approx(expected, rel=1e-3))


def test_recordings_are_paired_by_their_clocks():
    reference = replace(figure(squats(np.arange(300) / 100)), start_time=0.0)
    later = replace(figure(squats(1 + np.arange(240) / 60) + 4, 60), start_time=1.0)
    knee = angle_agreement(later, reference).filter(angle="left_knee_flexion").row(0, named=True)
    assert (knee["pairs"], knee["bias"], knee["mae"]) == pytest.approx((200, 4, 4), abs=0.02)
    left = cyclogram_agreement(later, reference).row(0, named=True)
    assert (left["discrepancy"], left["availability"]) == pytest.approx((np.hypot(4, 2), 2 / 3), abs=0.02)
    with pytest.raises(ValueError, match="do not overlap in time"):
        agreement(replace(later, start_time=9.0), reference)


def test_report_from_the_command_line(cli, tmp_path):
    clip = hops(np.array([0.3, 0.4, 0.3]), 100)
    write(clip, tmp_path / "reference.trc")
    write(replace(clip, values=clip.values + np.float32(0.005), start_time=2.0), tmp_path / "<b>.trc")
    words = ["report", "biomechanics", tmp_path / "<b>.trc", "--out", tmp_path / "page.html"]
    assert "Flights" in cli(*words)
    assert "Unknown foot" in cli(*words, "--foot", "both", fails=True)
    cli(*words, "--reference", tmp_path / "reference.trc", "--shift", "-2", "--planes", "lab")
    assert pl.read_csv(tmp_path / "page-marker-agreement.csv")["bias"].to_list() == pytest.approx([5] * 30, abs=0.01)
    assert pl.read_csv(tmp_path / "page-flights.csv")["difference"].to_list() == pytest.approx([0] * 3, abs=1e-4)
    assert "Biomechanics of &lt;b&gt;" in (tmp_path / "page.html").read_text()


def test_report_tells_when_the_clocks_disagree(tmp_path):
    reference = replace(figure(squats(np.arange(600) / 100)), start_time=0.0)
    clip = replace(figure(squats(0.5 + np.arange(300) / 60), 60), start_time=0.5)
    assert "out of step" not in biomechanics_report(clip, tmp_path / "a.html", reference).path.read_text()
    with pytest.warns(UserWarning, match=r"match best with -0\.0(49|5[01]) s"):
        late = biomechanics_report(replace(clip, start_time=0.55), tmp_path / "b.html", reference)
    assert "out of step" in late.path.read_text()


def test_report_pairs_flights_from_the_first_frame_where_a_clock_is_missing(tmp_path):
    clip = hops(np.array([0.3, 0.4, 0.3]), 100)
    for pair in [(clip, replace(clip, start_time=1.0)), (replace(clip, start_time=1.0), clip)]:
        tables = biomechanics_report(pair[0], tmp_path / "page.html", pair[1]).tables
        assert tables["flights"]["difference"].to_list() == pytest.approx([0] * 3, abs=1e-6)


def test_a_page_gives_moments_to_a_hundredth_of_a_second(tmp_path):
    clip = replace(hops(np.array([0.3]), 100, noise=0), start_time=100.0)
    report = biomechanics_report(clip, tmp_path / "page.html")
    assert f">{report.tables['flights']['take_off'][0]:.2f}<" in report.path.read_text()


def test_report_says_when_events_are_instants_and_cut_nothing(tmp_path):
    clip = replace(figure(squats(np.arange(300) / 100)), events=(Event("strike", 29, 30), Event("strike", 99, 100)))
    with pytest.warns(UserWarning, match="events finds no span"):
        report = biomechanics_report(clip, tmp_path / "page.html", segment="events")
    assert "shown as one" in report.path.read_text()
    assert report.tables["repetitions"]["start", "end"].rows() == [(0, 2.99)]


def test_report_says_on_the_page_that_a_gap_hides_a_flight(tmp_path):
    clip = moved(hops(np.array([0.3, 0.4, 0.3]), 100, noise=0), slice(150, 175), left_foot=np.nan)
    with pytest.warns(UserWarning, match="Gaps in the feet"):
        assert "Gaps in the feet" in biomechanics_report(clip, tmp_path / "page.html").path.read_text()


def without_centres(clip):
    kept = [name for name in clip.joints if not any(part in name for part in ("HJC", "FEP", "FEO", "TIO"))]
    assert len(kept) < len(clip.joints)
    return SelectJoints(kept).transform(clip)[0]


@pytest.fixture(scope="module")
def trials(sources):
    with Files([sources / "opencap-markers"], r"subject\d/\w+\.(?:trc|mot)") as files:
        return {name: files[name] for name in files if "grf" not in name and "forces" not in name}


@pytest.mark.parametrize(
    ("trial", "plates"),
    [("4/DJ1", (2.17, 0.40)), ("4/DJ2", (2.22, 0.37)), ("4/DJ3", (2.08, 0.37)), ("5/DJ1", (2.2605, 0.505)),
     ("5/DJ2", (2.0535, 0.5085)), ("4/STS1", None), ("4/STSweakLegs1", None)],
)  # fmt: skip
def test_against_force_plates_and_opensim(trials, trial, plates):
    clip = parse(trials[f"subject{trial}.trc"], "trial.trc")
    found = flights(clip)
    if plates:
        drop, rebound = found.rows()
        assert drop[2] < 0.45  # the second spent on the box is no part of it
        assert (rebound[0], rebound[2]) == pytest.approx(plates, abs=0.02)
        assert found["kind"].to_list() == ["drop", "rebound"]
        assert found["height"].to_list() == [None, pytest.approx(9.81 * plates[1] ** 2 / 8, abs=0.025)]
        assert found["contact_time"].to_list() == [None, rebound[0] - drop[1]]
    else:
        assert found.is_empty()
    motion = trials.get(f"subject{trial}_manual_scaling_ik.mot") or trials[f"subject{trial}.mot"]
    opensim = np.genfromtxt(io.BytesIO(motion.partition(b"endheader")[2].strip()), names=True)
    for angles, limit in ((joint_angles(clip), 4), (joint_angles(without_centres(clip)), 6)):
        for side in ("left", "right"):
            ours = np.interp(opensim["time"], angles["time"], angles[f"{side}_knee_flexion"].to_numpy())
            assert np.abs(ours - opensim[f"knee_angle_{side[0]}"]).mean() < limit


@pytest.mark.parametrize("trial", ["Gait03", "Gait04"])
def test_against_vicon(sources, trial):
    with Files([sources / "plugin-gait"], rf"S4-AM{trial}\.c3d") as files:
        (content,) = files.values()
    clip = parse(content, "gait.c3d")
    for angles, limit in ((joint_angles(clip), 2), (joint_angles(without_centres(clip)), 6)):
        for side, joint in [(side, joint) for side in ("left", "right") for joint in ("knee", "hip")]:
            theirs = clip.channels[f"{side[0].upper()}{joint.title()}Angles.x"].values
            assert np.abs(angles[f"{side}_{joint}_flexion"].to_numpy() - theirs).mean() < limit
    assert flights(clip).is_empty()
