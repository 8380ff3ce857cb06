"""Force plates against reference values, written files in other programs' readers, and the speed of reading.

Run with KINEHUB_SOURCES=FOLDER python benchmarks/channels.py [PEER_PYTHON]. That Python, or else this one, needs ezc3d
and opensim.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


def milliseconds(function, *arguments):
    """The least CPU time of five calls."""
    times = []
    for _ in range(5):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def write_trials(folder):
    """Each trial as it came and as kinehub writes it, with the values that the peers should find."""
    from kinehub import read, write
    from kinehub.analysis import ground_reaction
    from kinehub.loaders.sources import Files

    source = Path(os.environ["KINEHUB_SOURCES"], "gait-lab")
    with Files([source], r".*\.c3d") as files:
        for name, content in files.items():
            (folder / Path(name).name).write_bytes(content)
    errors = []
    for name, expected in json.loads((source / "expected.json").read_text())["files"].items():
        original = folder / Path(name).name
        clip = read(original)
        plates = ground_reaction(clip)
        for plate, reference in zip(plates, expected["plates"], strict=True):
            for (start, end), contact in zip(plate.contacts(), reference["contacts"], strict=True):
                peak = np.where((plate.times >= start) & (plate.times < end), plate.vertical, 0).argmax()
                x, y, z = contact["cop_at_peak"]
                centre = (x, -z, y) if reference["vertical_axis"] == "y" else (x, y, z)
                distance = np.linalg.norm(1000 * plate.centre_of_pressure[peak] - centre)
                errors.append((100 * abs(plate.vertical[peak] / contact["peak_N"] - 1), distance))
        for suffix in ("c3d", "trc", "mot"):
            write(clip, f"{original}.{suffix}")
        wanted = {
            "channels": {name: channel.values.tolist() for name, channel in clip.channels.items()},
            "events": [(event.label, (clip.start_time or 0) + event.start / clip.fps) for event in clip.events],
            "centres": [(1000 * plate.centre_of_pressure).tolist() for plate in plates],
            "shape": clip.values.shape,
            "ms": [
                milliseconds(lambda path: dict(read(path).channels), original),
                milliseconds(read, f"{original}.mot"),
            ],
        }
        Path(f"{original}.json").write_text(json.dumps(wanted))
    print("{} contacts: at most {:.3f} % in peak force, {:.2f} mm in centre".format(len(errors), *np.max(errors, 0)))


def check_in_peers(folder):
    import ezc3d
    import opensim

    opensim.Logger.setLevelString("warn")
    ratios, channels, events = [], 0, 0
    for path in sorted(folder.glob("*.json")):
        original, wanted = str(path.with_suffix("")), json.loads(path.read_text())
        copy = ezc3d.c3d(f"{original}.c3d", extract_forceplat_data=True)
        groups, data = copy["parameters"], copy["data"]
        found = dict(zip(groups["ANALOG"]["LABELS"]["value"], data["analogs"][0], strict=True))
        labels = groups["POINT"]["LABELS"]["value"] + groups["POINT"].get("LABELS2", {"value": []})["value"]
        for index, label in enumerate(labels):
            found |= {f"{label}.{axis}": data["points"][row, index] for row, axis in enumerate("xyz")}
        for name, values in wanted["channels"].items():
            np.testing.assert_allclose(found[name], values, rtol=1e-6, err_msg=f"{original}: {name}")
        for plate, centres in zip(data["platform"], map(np.array, wanted["centres"]), strict=True):
            loaded = ~np.isnan(centres[:, 0])
            np.testing.assert_allclose(plate["center_of_pressure"].T[loaded], centres[loaded], atol=0.5)
        for index, (label, seconds) in enumerate(wanted["events"]):
            context, name = (groups["EVENT"][key]["value"][index] for key in ("CONTEXTS", "LABELS"))
            assert label == (name if context == "General" else f"{context} {name}")
            assert (context in ("Left", "Right")) == label.startswith(("Left ", "Right "))
            assert abs(groups["EVENT"]["TIMES"]["value"][:, index] @ (60, 1) - seconds) < 1e-4
        channels, events = channels + len(wanted["channels"]), events + len(wanted["events"])

        markers, table = opensim.TimeSeriesTableVec3(f"{original}.trc"), opensim.TimeSeriesTable(f"{original}.mot")
        assert (markers.getNumRows(), markers.getNumColumns()) == (wanted["shape"][0], wanted["shape"][2])
        values = next(iter(wanted["channels"].values()))
        assert list(table.getColumnLabels()) == [name.replace(" ", "_") for name in wanted["channels"]]
        np.testing.assert_allclose(table.getDependentColumnAtIndex(0).to_numpy(), values, rtol=1e-6)
        assert opensim.Storage(f"{original}.mot").getSize() == len(values)
        theirs = milliseconds(ezc3d.c3d, original), milliseconds(opensim.TimeSeriesTable, f"{original}.mot")
        ratios.append(np.divide(theirs, wanted["ms"]))
    print(f"{len(ratios)} trials: ezc3d read {channels} channels and {events} events; OpenSim opened each TRC and MOT")
    for name, column in zip(("C3D, ezc3d", "MOT, OpenSim"), np.transpose(ratios), strict=True):
        print(f"{name} takes {np.median(column):.1f} times as long (least {column.min():.1f})")


if sys.argv[1:2] == ["--peers"]:
    check_in_peers(Path(sys.argv[2]))
else:
    with TemporaryDirectory() as scratch:
        write_trials(Path(scratch))
        python = sys.argv[1] if sys.argv[1:] else sys.executable
        subprocess.run([python, Path(__file__).resolve(), "--peers", scratch], check=True, cwd=scratch)
