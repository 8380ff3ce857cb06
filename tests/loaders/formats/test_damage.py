"""Truncated and corrupted files give a clear error, or a warning and the frames that are whole."""

import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_files import FILES, c3d

from kinehub import Clips, read
from kinehub.loaders.parsing.recording import RecordingWarning
from kinehub.loaders.recordings import parse

PIECES = [
    b"",
    b"\n",
    b"\t",
    b",",
    b" ",
    b'"',
    b"{",
    b"}",
    b"[",
    b"]",
    b"-",
    b"e99",
    b"e38",
    b"nan",
    b"9" * 12,
    b"\xff\x7f",
]
EDITS = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 6), st.sampled_from(PIECES) | st.binary(max_size=4)))


def attempt(content, name):
    """The clip or None, and whether there was a warning. An error must name the file."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("error")
        warnings.simplefilter("always", RecordingWarning)
        warnings.filterwarnings("ignore", ".*the vertical was given")  # one serves all files, and tells of no damage
        try:
            return parse(content, name, fps=50, up="-y"), bool(said)
        except ValueError as error:
            assert name in str(error)
            return None, False


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_anywhere_gives_only_whole_frames(name):
    content = FILES[name]
    whole, _ = attempt(content, name)
    states_count = name not in ("vicon.csv", "wide.csv", "long.csv", "deeplabcut.csv")
    for size in {*range(0, len(content), 7), *range(len(content) - 100, len(content))}:
        clip, warned = attempt(content[:size], name)
        if clip is not None:
            found, expected = clip.values, whole.values[: len(clip.values), :, : len(clip.joints)]
            assert warned or not states_count or len(found) == len(whole.values)
            if not states_count and not warned:  # nothing tells such a file from one that was saved shorter
                found, expected = found[:-1], expected[:-1]
            elif not name.endswith(".c3d") and len(content[size:].split()) == 1:  # nor a last number from a shorter one
                found, expected = found[: len(whole.values) - 1], expected[: len(whole.values) - 1]
            np.testing.assert_array_equal(np.where(np.isnan(found[-1:]), expected[-1:], found[-1:]), expected[-1:])
            np.testing.assert_array_equal(found[:-1], expected[:-1])


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=100)
@given(edits=EDITS.filter(lambda edits: 0 < len(edits) < 5))
def test_a_corrupted_file_gives_a_valid_clip_or_an_error_that_names_it(name, edits):
    content = bytearray(FILES[name])
    for at, size, piece in edits:
        at %= len(content)
        content[at : at + (len(piece) if name.endswith(".c3d") else size)] = piece
    clip, _ = attempt(bytes(content), name)
    assert clip is None or (len(Clips(clip)) == 1 and not np.isinf(clip.values).any())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.c3d", c3d(last=65535, extra=[("LONG_FRAMES", 4, [], np.float32(2e9).tobytes())])),
        ("a.trc", FILES["small.trc"].replace(b"\t14\t2\t", b"\t999999999\t999999\t")),
        ("a.trc", FILES["small.trc"].replace(b"\n14\t", b"\n999999999\t")),
        ("a.bvh", FILES["small.bvh"].replace(b"Frames: 14", b"Frames: 999999999")),
        ("a.tsv", FILES["qualisys.tsv"].replace(b"\t14\n", b"\t999999999\n")),
        ("a.csv", FILES["long.csv"].replace(b"0.26,", b"9999999.26,")),
        ("a.json", FILES["mmpose.json"].replace(b'"frame_id": 13', b'"frame_id": 999999999')),
        ("a.skeleton", b"999999999" + FILES["small.skeleton"][1:]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_claim_beyond_the_file_allocates_nothing(name, content):
    attempt(content, name)  # so that imports are not counted
    tracemalloc.start()
    clip, warned = attempt(content, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20 and (clip is None or (warned and len(clip.values) == 14))


def test_what_is_no_recording_is_refused_unread(tmp_path):
    with (tmp_path / "huge.c3d").open("wb") as file:
        file.truncate(3 << 30)
    (tmp_path / "a.slp").touch()
    for name, message in {
        "huge.c3d": "at most 2 GiB",
        "a.slp": "analysis file",
        "b.trc": "no such",
        "": "OpenPose",
    }.items():
        with pytest.raises((ValueError, OSError), match=message):
            read(tmp_path / name)
