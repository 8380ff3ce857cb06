"""Forces, EMG and stored angles in C3D, Vicon and OpenSim files."""

import json
import struct
import warnings
from dataclasses import replace

import numpy as np
import pytest
from small_files import MARKERS, METRES, POINTS, c3d, same

from kinehub import Channel, Clips, read, write
from kinehub.analysis import ground_reaction
from kinehub.core.channels import ForcePlate
from kinehub.loaders.parsing.recording import RecordingWarning
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files
from kinehub.transforms import BodyFrame

MOT = "Coordinates\nversion=1\nnRows=3\nnColumns=3\ninDegrees=yes\nendheader\ntime\tknee_angle_l\tpelvis_tx\n"
MOT += "2\t35.5\t0.5\n2.01\t52\t0.75\n2.02\t70\t1\n"
DEVICES = "Devices\n100\n,,Plate 1 - Force,,EMG - Voltage\nFrame,Sub Frame,Fx,Fz,VL\n,,N,N,V\n"
DEVICES += "".join(f"{row // 2 + 1},{row % 2},1,{-row},0.5\n" for row in range(2, 28) if row != 5) + "\n"
OLD = "TRAJECTORIES\n50,Hz\n,A,,,LKneeAngles,,\nField #,X,Y,Z,X,Y,Z\n3,1000,0,0,40,1,2\n4,2000,0,0,50,1,2\n\n"
OLD += "ANALOG\n100,Hz\nSample #,Fz1\nUnits:,N\n5,10\n6,20\n7,30\n8,40\n"
SEGMENTS = "Model Outputs\n100\n,,S:LFE,,,,,,S:LKneeMoment,,\nFrame,Sub Frame,RX,RY,RZ,TX,TY,TZ,X,Y,Z\n"
SEGMENTS += ",,deg,deg,deg,mm,mm,mm,N.mm/kg,N.mm/kg,N.mm/kg\n1,0,5,6,7,100,200,300,1,2,3\n2,0,5,6,7,100,200,400,4,5,6\n"

# A plate whose x runs along the room's y, with z down. 500 N press on it 0.1 m along its x, and 50 N push along its y.
CORNERS = (1.2, 2.3, 0, 1.2, 1.7, 0, 0.8, 1.7, 0, 0.8, 2.3, 0)
PLATES = {
    1: ([0, 50, -500, 100, 0, 0], (0, 0, 0), ()),
    2: ([0, 50, -500, 2000, 50_000, 5000], (0, 0, -0.04), ()),
    3: ([12.5, -12.5, 12.5, 37.5, -183.5, -58.5, -66.5, -191.5], (0.2, 0.125, -0.04), ()),
    4: ([50, -250, 2000, 50_000, 5000, 0], (0, 0, 0.04), (np.roll(np.eye(6), 1, axis=0) * [1, 2, 1, 1, 1, 1]).ravel()),
}


def on_plate(kind):
    values, origin, matrix = PLATES[kind]
    loaded = np.arange(140) >= 30
    channels = {f"c{index}": Channel(value * loaded.astype("f4"), 500) for index, value in enumerate(values)}
    plate = ForcePlate(kind, tuple(channels), CORNERS, origin, tuple(matrix), 0.001)
    return replace(parse(c3d(), "a.c3d"), channels=channels, plates=(plate,))


def written(clip, path):
    write(clip, path, overwrite=True)
    return path.read_bytes()


def theia():
    """One segment, a quarter turn about z, that is unseen in the second of three frames."""
    content = bytearray(c3d(np.empty((3, 0, 3)), ()))
    records = b"\x08\xfeROTATION\x03\x00\x00"
    for key, body in {"USED": b"\2\0\1\0", "DATA_START": b"\2\0\3\0", "LABELS": b"\xff\2\5\1shank"}.items():
        records += bytes([len(key), 2]) + key.encode() + struct.pack("<H", len(body) + 3) + body + b"\0"
    end = len(content.rstrip(b"\0")) + 1
    content[end : end + len(records)] = records
    poses = [[0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 100, 200, 300, 1, seen] for seen in (0, -1, 0)]
    return bytes(content) + np.array(poses, "<f4").tobytes()


@pytest.mark.parametrize("kind", PLATES)
def test_each_type_of_plate_gives_the_force_and_its_place(kind, tmp_path):
    stored = Clips(on_plate(kind))[0]
    for clip in (stored, parse(written(stored, tmp_path / "a.c3d"), "a.c3d")):
        (plate,) = ground_reaction(clip)
        same(plate.force[-1], [50, 0, 500])
        same(plate.centre_of_pressure[-1], [1, 2.1, 0])
        same(plate.contacts(), [[0.06, 0.28]])
        assert np.isnan(plate.centre_of_pressure[0]).all()
        if kind != 3:
            assert plate.free_moment[-1] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("factor", [1, 0.001], ids=["wrongly", "rightly"])
def test_moments_that_are_said_to_be_in_newton_metres(factor, tmp_path):
    clip = on_plate(2)
    moments = {name: Channel(clip.channels[name].values * factor, 500, "Nm") for name in ("c3", "c4", "c5")}
    for _ in range(2):
        clip = parse(written(replace(clip, channels=clip.channels | moments), tmp_path / "a.c3d"), "a.c3d")
        same(ground_reaction(clip)[0].centre_of_pressure[-1], [1, 2.1, 0])
        moments = {}


def test_a_force_stored_as_acting_on_the_plate_is_turned_round():
    clip = on_plate(2)
    (plate,) = ground_reaction(replace(clip, channels={k: Channel(-c.values, 500) for k, c in clip.channels.items()}))
    same(plate.force[-1], [50, 0, 500])


def test_plates_that_cannot_be_read_are_refused():
    clip = on_plate(2)
    faulty = {
        "no force plates": replace(clip, plates=()),
        "needs the channels": replace(clip, channels={}),
        "type 6": replace(clip, plates=(clip.plates[0]._replace(type=6),)),
        "BodyFrame": BodyFrame().transform(clip)[0],
    }
    for message, each in faulty.items():
        with pytest.raises(ValueError, match=message):
            ground_reaction(each)


@pytest.mark.slow
def test_real_contacts_match_the_reference(sources):
    expected, count = json.loads((sources / "gait-lab" / "expected.json").read_text())["files"], 0
    with Files([sources / "gait-lab"], r".*\.c3d") as files:
        clips = {name.rpartition("/")[2]: parse(content, name) for name, content in files.items()}
    for name, trial in expected.items():
        clip = clips[name.rpartition("/")[2]]
        assert clip.extra.get("file_mass_kg") == pytest.approx(trial["mass_kg"], abs=0.05)
        assert len(clip.extra.get("file_analysis", ())) == len(trial["analysis"])
        for output, limits in trial["model_output_range"].items():
            assert np.nanmax(clip.channels[f"{output.rpartition(':')[2]}.x"].values) == pytest.approx(
                limits["max"][0], abs=0.01
            )
        for plate, reference in zip(ground_reaction(clip), trial["plates"], strict=True):
            for (start, end), contact in zip(plate.contacts(), reference["contacts"], strict=True):
                peak = np.where((plate.times >= start) & (plate.times < end), plate.vertical, 0).argmax()
                x, y, z = contact["cop_at_peak"]
                centre = (x, -z, y) if reference["vertical_axis"] == "y" else (x, y, z)
                assert plate.vertical[peak] == pytest.approx(contact["peak_N"], rel=0.001)
                assert np.linalg.norm(1000 * plate.centre_of_pressure[peak] - centre) < 0.2
                count += 1
    assert count == 56


@pytest.mark.parametrize("name", ["LKneeAngles", "A:RKneeMoment", "LHipForce", "RAbsAnkleAngle", "LGRF", "LHipAnglesV"])
def test_unlisted_outputs_are_channels(name, load):
    clip = load("a.csv", OLD.replace("LKneeAngles", name))
    assert clip.joints == ("A",) and clip.channels[f"{name.removeprefix('A:')}.x"].values.tolist() == [40, 50]


@pytest.mark.parametrize("name", ["AcromialAngle", "R_Inf_Angle", "ForcePlate1", "Force_Plate_2", "Powermeter"])
def test_markers_with_such_words_stay_points(name, load):
    assert load("a.csv", OLD.replace("LKneeAngles", name)).joints == ("A", name)


def test_an_unlisted_c3d_output_is_not_scaled_as_a_length(load):
    clip = load("a.c3d", c3d(POINTS[:, [0, 0, 1]], ("Head", "LMoment", "LAnkle")))
    same(clip.values, METRES)
    same(clip.channels["LMoment.z"].values, POINTS[:, 0, 2])


def test_many_channels_and_channels_alone_survive_c3d(tmp_path):
    channels = {f"EMG {n}": Channel(np.arange(28.0) + n, 100, "µV") for n in range(300)}
    channels |= {f"Bend.{axis}": Channel(np.arange(14.0), 50, "N/kg") for axis in "xyz"}
    clip = replace(parse(c3d(), "a.c3d"), channels=channels)
    copy = parse(written(clip, tmp_path / "a.c3d"), "a.c3d")
    assert repr(dict(copy.channels)) == repr(channels)
    same(copy.channels["EMG 299"].values, channels["EMG 299"].values)
    alone = parse(written(parse(MOT.encode(), "a.mot"), tmp_path / "b.c3d"), "b.c3d")
    assert alone.only_channels and alone.channels["knee_angle_l"].values.tolist() == [35.5, 52, 70]


def test_a_given_rate_changes_that_of_the_channels(load, tmp_path):
    with pytest.warns(RecordingWarning, match="frames per second"):
        assert load("b.c3d", written(on_plate(2), tmp_path / "a.c3d"), fps=100).channels["c0"].rate == 1000


def test_theias_segments_are_points_with_rotations(load):
    clip = load("a.c3d", theia())
    same(clip.values[:, 0, 0], [[0.1, 0.2, 0.3], [np.nan] * 3, [0.1, 0.2, 0.3]])
    same(clip.channels["shank.rotation.z"].values, [90, np.nan, 90])


def test_vicons_devices_keep_their_own_clock(load):
    force = load("a.csv", DEVICES + MARKERS["vicon.csv"]).channels["Plate 1 - Force.Fz"]
    assert (force.rate, force.unit, force.offset) == (100, "N", 0.02)
    same(force.values[:5], [-2, -3, -4, np.nan, -6])
    alone = load("b.csv", DEVICES)
    assert alone.only_channels and (alone.fps, alone.start_time) == (100, 0.02)
    with pytest.warns(RecordingWarning, match="line 6.* left out"):
        same(load("c.csv", DEVICES.replace("0.5", "oops", 1) + MARKERS["vicon.csv"]).values, METRES)


def test_vicons_older_layout(load):
    clip = load("a.csv", OLD)
    assert (clip.fps, clip.start_time, clip.values[:, 0, 0, 0].tolist()) == (50, 0.04, [1, 2])
    force = clip.channels["Fz1"]
    assert (force.values.tolist(), force.rate, force.unit, force.offset) == ([10, 20, 30, 40], 100, "N", 0)


def test_vicons_segment_origins_are_points(load):
    clip = load("a.csv", SEGMENTS)
    same(clip.values[1], [[[0.1, 0.2, 0.4]]])
    assert clip.joints == ("LFE",) and clip.channels["LFE.RY"].values[0] == 6
    assert clip.channels["LKneeMoment.z"].unit == "N.mm/kg"


@pytest.mark.parametrize(
    "content", [MOT, MOT.replace("\t", "   "), MOT.replace("\n", "\t\r\n"), MOT.replace("\t", ";").replace(".", ",")]
)
def test_opensim_angles(content, load, tmp_path):
    clip = load("a.mot", content)
    for each in (clip, parse(written(clip, tmp_path / "b.sto"), "b.sto")):
        assert (each.fps, each.start_time, Clips(each).channel_units) == (
            100,
            2,
            {"knee_angle_l": "deg", "pelvis_tx": "m"},
        )
        assert each.channels["knee_angle_l"].values.tolist() == [35.5, 52, 70]


def test_radians_stay_radians_unless_written_beside_degrees(load, tmp_path):
    clip = load("a.sto", MOT.replace("=yes", "=no"))
    assert clip.channels["knee_angle_l"].unit == "rad" and b"inDegrees=no" in written(clip, tmp_path / "b.mot")
    mixed = {"left hip": Channel(np.full(3, np.pi), 100, "rad"), "knee": Channel(np.ones(3), 100, "deg")}
    copy = parse(written(replace(clip, channels=mixed), tmp_path / "b.mot"), "b.mot")
    same(copy.channels["left_hip"].values, 180)


def test_a_simulations_long_step_is_no_gap_but_a_missing_row_is(load):
    def table(times):
        return "endheader\ntime\tx\n" + "".join(f"{time}\t{time}\n" for time in times)

    clip = load("a.sto", table([0, 0.01, 0.02, 0.02, 0.03, 0.085, 0.095]))
    same(clip.channels["x"].values, clip.channels["x"].times)
    assert np.isnan(load("b.sto", table([0, 0.01, 0.02, 0.03, 0.08])).channels["x"].values[4:8]).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MOT.replace("endheader", ""), "'endheader'"),
        ("DataType=Quaternion\n" + MOT, "Quaternion"),
        (MOT.replace("2.02\t", "2.02\t1\t1\n2.03\t1\t1\n900000000\t").replace("=3", "=5"), "past the limit"),
    ],
    ids=["no header", "quaternions", "endless"],
)
def test_opensim_tables_that_are_refused(content, message, load):
    with pytest.raises(ValueError, match=message):
        load("a.mot", content)


@pytest.mark.parametrize("name", ["plate.c3d", "theia.c3d", "a.mot", "devices.csv", "old.csv", "segments.csv"])
def test_damage_gives_a_valid_clip_or_an_error_that_names_the_file(name, tmp_path):
    texts = {"a.mot": MOT, "devices.csv": DEVICES, "old.csv": OLD, "segments.csv": SEGMENTS}
    files = {"plate.c3d": written(on_plate(4), tmp_path / "a.c3d"), "theia.c3d": theia()}
    whole, random = files.get(name) or texts[name].encode(), np.random.default_rng(0)
    pieces = [b"\n", b",", b"\t", b"-", b"0", b"e99", b"9" * 12, b"\0", b"\xff\x7f", b"\xff\xff\xff\xff"]
    for attempt in range(100):
        content = bytearray(whole if attempt % 5 else whole[: random.integers(1, len(whole))])
        for at in random.integers(min(len(content), 2500), size=random.integers(1, 4)):
            piece = pieces[random.integers(len(pieces))] if random.random() < 0.7 else random.bytes(1)
            content[at : at + len(piece)] = piece
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", RecordingWarning)
            try:
                clip = parse(bytes(content), name)
            except ValueError as error:
                assert name in str(error)
                continue
            assert not any(np.isinf(channel.values).any() for channel in Clips(clip)[0].channels.values())


def test_real_files_of_segments_and_angles(sources):
    folder = sources.parent / "cases" / "real"
    if not folder.is_dir():
        pytest.skip("needs real files, in 'cases' beside KINEHUB_SOURCES")
    assert read(folder / "opensim_ik.mot").channels["knee_angle_l"].values[10] == pytest.approx(47.66075)
    older, outputs = read(folder / "vicon_older_export.csv"), read(folder / "vicon_model_outputs.csv")
    same(older.values[137, 0, older.joints.index("LKNE")], [0.08877533, 0.242809082, 0.529757202])
    same(outputs.values[0, 0, outputs.joints.index("LFE")], [1.00722, 0.127194, 1.21926])
    assert read(folder / "theia.c3d").values.shape == (661, 1, 19, 3)
