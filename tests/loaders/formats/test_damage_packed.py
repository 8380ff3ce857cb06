"""Damaged arrays, workbooks, HDF5 and XML give an error that names them, and nothing unpacks past the limit."""

import warnings
from io import BytesIO

import numpy as np
import pytest
from packed_files import FLAT, SLEAP, SOLID, damaged, hdf5, saved, workbook, zipped
from scipy.io import savemat
from small_files import METRES, NAMES, same

from kinehub import Clip, Clips, write
from kinehub.loaders.parsing import packed
from kinehub.loaders.parsing.recording import RecordingWarning
from kinehub.loaders.recordings import parse

FILES = SOLID | FLAT


def require_clip_or_named_error(content, name, mention):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", RecordingWarning)
        try:
            clip = parse(content, name, fps=50, joints=NAMES)
        except ValueError as error:
            assert mention in str(error) and "reshape" not in str(error)
        else:
            assert len(Clips(clip)) == 1 and not np.isinf(clip.values).any()


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_valid_clip_or_an_error_that_names_it(name):
    for content in damaged(FILES[name], seed=0):
        require_clip_or_named_error(content, name, name)


@pytest.mark.parametrize(
    "text",
    [
        "time,knee (deg),Fz\n" + "".join(f"{frame / 50},{frame},700\n" for frame in range(9)),
        "x,y,z\n" + "".join(f"{x},{y},{z}\n" for x, y, z in np.tile(np.random.default_rng(0).random((12, 3)), (3, 1))),
    ],
    ids=["signals", "stacked"],
)
def test_a_damaged_table_of_signals_or_of_stacked_points(text):
    for content in damaged(text.encode(), seed=0):
        require_clip_or_named_error(content, "a.csv", "a.csv")


@pytest.mark.parametrize("ending", ["motion.tsv", "motion.json", "channels.tsv", "events.tsv"])
def test_damaged_motion_bids(tmp_path, ending):
    path = tmp_path / "sub-1_task-a_tracksys-b_motion.tsv"
    write(Clip.from_array(METRES, joints=NAMES, fps=50, unit="m", up="z"), path)
    target = tmp_path / f"sub-1_task-a_tracksys-b_{ending}"
    for content in damaged(target.read_bytes(), seed=0, count=30):
        target.write_bytes(content)
        require_clip_or_named_error(path.read_bytes(), str(path), "sub-1_task-a")


@pytest.mark.parametrize("at", range(128, 208, 4))
def test_no_tag_of_a_mat_file_can_crash_its_reader(at):
    for value in (0, 8, 14, 200, 0x806):
        content = FILES["plain.mat"]
        require_clip_or_named_error(content[:at] + value.to_bytes(4, "little") + content[at + 4 :], "a.mat", "a.mat")


def test_a_cut_mvnx_gives_its_whole_frames():
    content = FILES["a.mvnx"]
    with pytest.warns(RecordingWarning, match="5 whole frames"):
        same(parse(content[: content.index(b'index="5"') + 45], "a.mvnx").values, METRES[:5])


ZEROS = np.zeros((100_000, 2, 3))


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.npz", lambda: saved(np.savez_compressed, joints=ZEROS)),
        ("a.mat", lambda: saved(savemat, {"trial": {"joints": ZEROS}}, do_compression=True)),
        ("a.h5", lambda: hdf5(SLEAP | {"tracks": {"shape": (1, 2, 2, 10**11), "dtype": "f8", "chunks": True}})),
        ("a.xlsx", lambda: workbook(trial=" " * ZEROS.nbytes)),
    ],
)
def test_unpacking_stops_at_the_limit(monkeypatch, name, make):
    monkeypatch.setattr(packed, "_FREE_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="past the limit of 100 times"):
        parse(make(), name, fps=50)


def test_sizes_that_a_file_only_claims_are_refused():
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2, 3)})
    corners = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    for name, content, message in [
        ("a.npy", header.getvalue(), "cannot be read"),
        ("a.npz", zipped({"joints.npy": header.getvalue()}), "cannot be read"),
        ("a.xlsx", workbook(trial=corners), "1,048,576 rows × 16,384 columns"),
        ("a.mvnx", b'<!DOCTYPE mvnx [<!ENTITY a "b">]><mvnx>&a;</mvnx>', "entities"),
    ]:
        with pytest.raises(ValueError, match=message):
            parse(content, name, fps=50)


def test_hdf5_takes_nothing_from_other_files(tmp_path):
    (tmp_path / "private").write_bytes(bytes(448))
    elsewhere = {"shape": (1, 2, 2, 14), "dtype": "f8", "external": str(tmp_path / "private")}
    content = hdf5({"node_names": SLEAP["node_names"], "tracks": elsewhere})
    with pytest.raises(ValueError, match="but it holds node_names"):
        parse(content, "a.h5", fps=50)
