"""Files that were once refused or misread give the frames, rate and probe that are recorded beside them."""

import json
import os
import warnings
from pathlib import Path

import numpy as np
import pytest

from kinehub import read
from kinehub.core.body.axes import METRES_PER, to_upright
from kinehub.core.body.point_orders import COCO

CASES = Path(os.environ.get("KINEHUB_SOURCES", "absent/data")).parent / "cases"
EXPECTED = {
    f"{folder.parent.name}/{name}": values
    for folder in sorted(CASES.glob("*/expected.json"))
    for name, values in json.loads(folder.read_text()).items()
}
pytestmark = pytest.mark.skipif(not EXPECTED, reason="needs the folder cases beside KINEHUB_SOURCES")

# The recorded values count rows. In these files, the rows are not the even frames of a clip.
UNEVEN = {
    # The sensor dropped two frames, which are gaps; the probe's row lies after one of them.
    "real/kinect_v2_no_header.csv": {"frames": 156, "rate": 30},
    # The first two rows hold Simi's start time and time step.
    "real/simi.xlsx": {"frames": 1609, "rate": 100, "frame": 803},
}
RESAMPLED = "real/freemocap_segments.csv"


def quietly(case, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return read(CASES / case, **options)


def probe_column(clip, point):
    if point in clip.joints:
        return clip.joints.index(point)
    return clip.joints.index(COCO[int(point)]) if point.isdigit() else int(point.removeprefix("index "))


@pytest.mark.parametrize("case", [case for case in EXPECTED if case != RESAMPLED] or ["none"])
def test_a_case_gives_its_frames_rate_and_probe(case):
    expected = EXPECTED[case] | EXPECTED[case]["probe"] | UNEVEN.get(case, {})
    clip = quietly(case, fps=None if expected["rate"] else 30)
    assert len(clip.values) == expected["frames"]
    assert clip.fps == pytest.approx(expected["rate"] or 30, rel=1e-3)
    assert clip.values.shape[1] == expected.get("persons", clip.values.shape[1])
    if "kinect_v2" in case:
        expected["frame"] = np.flatnonzero(~np.isnan(clip.values).all(axis=(1, 2, 3)))[expected["frame"]]
    found = clip.values[expected["frame"], 0, probe_column(clip, expected["point"])]
    coords = np.array(expected["coords"][: len(found)])
    if clip.unit == "m":
        coords = coords * METRES_PER[expected["unit"].split()[0]]
    if clip.up:
        inferred = [note.split()[1].strip(",") for note in clip.history if note.startswith("vertical")]
        up = (expected["up"] or "").partition(" ")[0]
        coords, _ = to_upright(coords, inferred[0] if up in ("", "unclear") else up)
    np.testing.assert_allclose(found, coords, rtol=5e-5, atol=5e-5)  # the files are rounded
    for point, frames in expected.get("gaps", {}).items():
        assert np.flatnonzero(np.isnan(clip.values[:, 0, clip.joints.index(point), 0])).tolist() == frames


def test_uneven_nanosecond_stamps_keep_the_duration_and_the_probe_at_its_time():
    expected, clip = EXPECTED[RESAMPLED], quietly(RESAMPLED, up="z")
    lines = (CASES / RESAMPLED).read_text().splitlines()[1:]
    times = np.array([float(line.partition(",")[0]) for line in lines]) / 1e9
    assert len(times) == expected["frames"] and clip.fps == pytest.approx(expected["rate"])
    assert len(clip.values) / clip.fps == pytest.approx(times[-1] - times[0], abs=1 / clip.fps)
    knee, at = clip.values[:, 0, clip.joints.index("left_knee")], (times[150] - times[0]) * clip.fps
    step = abs(knee[int(at) + 1] - knee[int(at)]).max()
    np.testing.assert_allclose(knee[round(at)], expected["probe"]["coords"], atol=step)
