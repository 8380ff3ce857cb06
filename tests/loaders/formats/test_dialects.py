import re

import numpy as np
import pytest
from small_files import FILES, POINTS

from kinehub.loaders.parsing.recording import MissingRate, RecordingWarning
from kinehub.loaders.parsing.text_rows import parse_rows
from kinehub.loaders.recordings import parse

pytestmark = pytest.mark.filterwarnings("error")
SAVED = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";")),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "byte-order mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no last line break": str.rstrip,
    "upper case": lambda text: text.upper(),
    "spaces": lambda text: text.replace(",", " , "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n") + ",,,\n",
    "empty columns": lambda text: text.replace("\n", ",,\n"),
    "title": lambda text: "Trial 3; walking, fast\n\n" + text,
}


def saved(how, text):
    changed = SAVED[how](text)
    return changed if isinstance(changed, bytes) else changed.encode()


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".csv")])
def test_a_table_reads_the_same_however_it_was_saved(name, how):
    fps = 50 if name == "deeplabcut.csv" else None
    clean, clip = (parse(content, name, fps=fps) for content in (FILES[name], saved(how, FILES[name].decode())))
    np.testing.assert_array_equal(clip.values, clean.values)
    assert (clip.fps, clip.unit, str(clip.joints).lower()) == (50, clean.unit, str(clean.joints).lower())


@pytest.mark.parametrize("how", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(how):
    content = saved(how, "Path,Label,Start (s)\na.c3d,Kniebeuge ü,1.5\nb.c3d,walk,20.25\n")
    rows = parse_rows(content, "m.csv", ["file|path", "label"], ["start|start (s)", "subject"])
    assert [(row["file"].lower(), row["label"].lower(), row.number("start"), row["subject"]) for row in rows] == [
        ("a.c3d", "kniebeuge ü", 1.5, ""),
        ("b.c3d", "walk", 20.25, ""),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("word", ["ü", "élévation", "Ölçü", "€5", "Šimon’s", "±×"])
def test_accents_survive_every_encoding_that_excel_writes(word, encoding):
    (row,) = parse_rows(f"file;label\n{word}.c3d;{word}\n".encode(encoding), "m.csv", ["file", "label"])
    assert row == {"file": f"{word}.c3d", "label": word}
    for name in ("small.trc", "wide.csv", "long.csv"):
        assert parse(FILES[name].decode().replace("Head", word).encode(encoding), name).joints[0] == word


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"file,start\na,1,5\n", "line 2: .*'5' has no heading"),
        (b'file,start\na,"1,234"\n', "line 2, column 'start': '1,234' is ambiguous"),
        (b"file;start\na;1,5\nb;1.234\n", "line 3, column 'start': '1.234' is ambiguous"),
        (b"file,start,Start\na,1,2\n", "line 1: more than one column is start"),
        (b'file,start\n"a,1\nb,2\n', "line 2: .*never closed"),
        (b"file,start\na,1\nb\x81,2\n", "Windows-1252 in m.csv. Save it as UTF-8"),
        (b"name,start\na,1\n", "columns file, start, but the nearest line has name, start"),
    ],
)
def test_an_unclear_manifest_is_refused_by_name(content, message):
    with pytest.raises(ValueError, match=message):
        [row.number("start") for row in parse_rows(content, "m.csv", ["file", "start"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a_x,a_y\n1,5,2,5\n", "line 2: expected 2 cells as in the header, but got 4"),
        ("a_x;a_y\n1.234,5;2,5\n", "line 2, column 1: '1.234,5' is ambiguous"),
        ("a_x\ta_y\n1,234\t2,500\n", "line 2, column 1: '1,234' is ambiguous"),
        ("a_x,a_y\n1,2\nTotal,3\n", "line 3, column 1: expected a number"),
        ("a_x,a_y\n1,2\n1,1e35\n", "line 3, column 2: 1e.35 is too large"),
        ("a_x,a_y\n1,2\n1_0,2\n", "line 3, column 1: expected a number"),
        ("a_x,a_y,a_z\n1,2\n1,2,3\n", "line 2: expected 3 cells"),
        ("a_x,a_y,a_z,b_x,b_y\n1,2,3,4,5\n", "lacking for b"),
        ("a_x,a_y,a_z,b_x,b_z\n1,2,3,4,5\n", "lacking for b"),
        ("a_x,a_y,a_x,a_y\n1,2,3,4\n", "more than one column is a_x"),
        ("a_x (mm),a_y (m)\n1,2\n", "one unit"),
        ("frame,a_x,a_y\n1,1,2\n1,3,4\n", "line 3: expected one row for each frame"),
        ("joint,x,y\na,1,2\n", "expected a column 'frame' or 'time'"),
        ("id,frame,x,y\n1,0,1,2\n2,1,3,4\n", "column 'id' to name joints"),
        ("1,2,3\n4,5,6\n", "2 rows of 3 numbers with no header"),
    ],
)
def test_an_unclear_table_is_refused_by_name(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text.encode(), "a.csv", fps=30)


@pytest.mark.parametrize(
    "header",
    ["aX,aY,aZ,bX,bY,bZ", "x_a,y_a,z_a,x_b,y_b,z_b", "a.x,a.y,a.z,b x,b y,b z", "a,,,b,,\nX,Y,Z,X,Y,Z"],
)
def test_headings_are_spelt_in_many_ways(header):
    clip = parse(f"{header}\n1,2,3,4,5,6\n".encode(), "a.csv", fps=30)
    assert (clip.joints, clip.values.ravel().tolist()) == (("a", "b"), [1, 2, 3, 4, 5, 6])


def test_numbers_are_spelt_in_many_ways_in_rows_of_any_length():
    text = 'a_x,a_y,b_x,b_y\n+1, .5 ,"2.",−3\n1E1,\xa04\n NA ,NA,1e+1,-0.5,,\n'
    expected = [1, 0.5, 2, -3, 10, 4, *[np.nan] * 4, 10, -0.5]
    np.testing.assert_array_equal(parse(text.encode(), "a.csv", fps=30).values.ravel(), expected)


def test_rows_of_a_long_table_come_in_any_order():
    header, *lines = FILES["long.csv"].splitlines(keepends=True)
    clip = parse(header + b"".join(lines[::2][::-1] + lines[1::2]), "a.csv")
    np.testing.assert_allclose(clip.values[:, 0], POINTS / 1000, rtol=1e-6)


def test_doubtful_rows_and_times_are_named():
    with pytest.warns(RecordingWarning, match="line 3: a row of empty cells is ambiguous"):
        assert len(parse(b"a_x,a_y\n1,2\n,\n3,4\n", "a.csv", fps=30).values) == 3
    with pytest.warns(RecordingWarning, match="time_ms"), pytest.raises(MissingRate):
        parse(b"time,a_x,a_y\n0,1,2\n20,3,4\n", "a.csv")
    assert parse(b"time_ms,a_x,a_y\n0,1,2\n20,3,4\n", "a.csv").fps == 50


def test_a_row_of_units_is_read():
    clip = parse(b"a_x,a_y,a_z\n[cm],[cm],[cm]\n100,200,300\n", "a.csv", fps=30)
    assert (clip.unit, clip.values.ravel().tolist()) == ("m", [1, 2, 3])


def test_labels_that_look_the_same_are_the_same_but_paths_are_untouched():
    (row,) = parse_rows("file,label\ne\u0301.c3d,e\u0301\xa0a\n".encode(), "m.csv", ["file", "label"])
    assert row == {"file": "e\u0301.c3d", "label": "\xe9 a"}
