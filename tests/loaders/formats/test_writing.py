"""What written files hold, for kinehub and for other programs."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from small_files import METRES, NAMES, POINTS, c3d, same

from kinehub import Clip, read, write
from kinehub.core.clip import Event
from kinehub.loaders.formats.c3d_parameters import Parameters

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("suffix", [".c3d", ".trc", ".csv"])
def test_gaps_stay_gaps_through_export(load, tmp_path, suffix):
    points = POINTS.copy()
    points[3, 1] = np.nan
    write(load("a.c3d", c3d(points)), tmp_path / f"b{suffix}")
    same(read(tmp_path / f"b{suffix}").values[:, 0], points / 1000)


@pytest.mark.parametrize("suffix", [".c3d", ".trc", ".csv"])
def test_writing_keeps_the_metadata(tmp_path, suffix):
    values = np.random.default_rng(0).normal(size=(5, 2, 3, 3))
    clip = Clip.from_array(values, joints=["a b", "=ü,1", "x"], fps=29.97, unit="m", up="z", anchor="body")
    write(clip, path := tmp_path / f"a{suffix}")
    copy = read(path)
    same(copy.values, clip.values)
    assert (copy.joints, copy.fps, copy.unit, copy.up, copy.anchor) == (clip.joints, 29.97, "m", "z", "body")
    with pytest.raises(FileExistsError):
        write(clip, path)
    flat = replace(clip, values=clip.values[..., :2], unit="px", up="-y", confidence=clip.values[..., 2])
    if suffix == ".csv":
        write(flat, path, overwrite=True)
        same(read(path).confidence, flat.confidence)
        assert (read(path).unit, read(path).up) == ("px", "-y") and ",=" not in path.read_text()
    else:
        with pytest.raises(ValueError, match="holds 3D lengths"):
            write(flat, path, overwrite=True)
        same(read(path).values, clip.values)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".c3d", ".trc", ".csv"])
def test_infinite_points_are_written_as_gaps(tmp_path, suffix):
    values = METRES.copy()
    values[3, 0, 1] = np.inf
    write(Clip(values, NAMES, 50, "m", "z"), tmp_path / f"a{suffix}")
    same(read(tmp_path / f"a{suffix}").values, np.where(np.isinf(values), np.nan, values))


def test_a_written_trc_has_no_empty_cell_for_opensim_to_overlook(load, tmp_path):
    points = POINTS.copy()
    points[3, 1] = np.nan
    write(load("a.c3d", c3d(points)), tmp_path / "b.trc")
    assert (tmp_path / "b.trc").read_text().splitlines()[9].split("\t")[5:] == ["nan"] * 3


@pytest.mark.parametrize(("start_time", "first"), [(1.0, 51), (1310.68, 65535), (1400.0, 1), (-2.0, 1), (1.7e9, 1)])
def test_a_written_c3d_has_sided_events_on_the_clock_of_its_header(load, tmp_path, start_time, first):
    events = (Event("Left Foot Strike", 2, 3), Event("Right Foot Off", 5, 6), Event("Leftover", 7, 12))
    write(replace(load("a.c3d", c3d()), events=events, start_time=start_time), path := tmp_path / "b.c3d")
    written = Parameters(path.read_bytes(), "b.c3d")
    assert written.texts("EVENT:CONTEXTS") == ["Left", "Right", "General"]
    assert written.texts("EVENT:LABELS") == ["Foot Strike", "Foot Off", "Leftover"]
    seconds = np.reshape(written.numbers("EVENT:TIMES"), (-1, 2)) @ [60, 1]
    assert struct.unpack_from("<H", path.read_bytes(), 6) == (first,)
    assert seconds * 50 - (first - 1) == pytest.approx([2, 5, 7], abs=0.01)
    assert (read(path).events, read(path).start_time) == (events, start_time)
