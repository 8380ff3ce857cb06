"""Folders whose files differ in what they state, or that hold more than recordings."""

import numpy as np
import pytest
from packed_files import FLAT, SOLID, TABLE, saved, workbook
from small_files import FILES, METRES, NAMES, rows, same, trc

from kinehub import Clips, import_recordings, load_dataset
from kinehub.loaders.importing.plan import recordings_in

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def lab(tmp_path):
    def fill(files):
        (tmp_path / "lab").mkdir()
        for name, content in files.items():
            (tmp_path / "lab" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "lab"

    return fill


def test_a_default_unit_serves_only_files_without_one_and_a_wrong_override_is_refused(lab):
    in_metres = trc(unit="m", body=rows("\t", lambda frame: [frame, frame / 50], METRES[:, 0]))
    folder = lab({"a.trc": in_metres, "b.xlsx": SOLID["a.xlsx"]})
    with pytest.raises(ValueError, match=r"about 0\.0017 m tall"):
        import_recordings(folder, "lab", fps=50, unit="mm")
    import_recordings(folder, "lab", fps=50, default_unit="mm")
    for clip in Clips(load_dataset("lab", split="train")):
        np.testing.assert_allclose(clip.values, METRES, atol=1e-3)


def test_pixels_are_upright_even_where_no_body_shows_it(lab):
    folder = lab({"a.csv": "hand_x,hand_y\n1,2\n3,4\n", "b.h5": FLAT["sleap.h5"]})
    assert import_recordings(folder, "lab", fps=50, default_unit="px").clips == 2


def test_notes_calibrations_and_second_copies_are_left_out_and_named(lab):
    others = {"a.h5": FLAT["dlc.h5"], "camera.npy": saved(np.save, np.eye(3)), "people.xlsx": workbook(s=[["age"]])}
    folder = lab({"a.csv": FILES["deeplabcut.csv"], "notes.txt": "1 2\n", **others})
    summary = import_recordings(folder, "lab", fps=50)
    assert summary.clips == 1
    assert sorted(path for paths in summary.left_out.values() for path in paths) == sorted([*others, "notes.txt"])
    assert recordings_in(folder) == [folder / "a.csv"]


def test_a_damaged_workbook_is_still_bad(lab):
    folder = lab({"a.xlsx": workbook(trial=TABLE), "b.xlsx": workbook(trial=TABLE)[:-40]})
    with pytest.raises(ValueError, match="1 of 2 files are bad"):
        import_recordings(folder, "lab", fps=50)


def test_the_shell_names_the_points_of_arrays_listed_in_a_workbook(lab, tmp_path, cli):
    folder = lab({"a.npy": SOLID["a.npy"], "b.txt": SOLID["bare.txt"]})
    (tmp_path / "list.xlsx").write_bytes(workbook(s=[["file", "label"], ["a.npy", "walk"], ["b.txt", "run"]]))
    options = ["--manifest", str(tmp_path / "list.xlsx"), "--joints", "Head,LAnkle", "--default-unit", "mm"]
    cli("import", str(folder), "--name", "lab", "--fps", "50", *options)
    clips = Clips(load_dataset("lab", split="train"))
    assert (list(clips.labels), clips[1].joints) == (["walk", "run"], NAMES)
    same(clips[1].values, METRES)
