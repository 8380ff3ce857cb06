import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from kinehub import load_dataset
from kinehub.hub.store import DATASETS
from kinehub.loaders.datasets import utd_mhad
from kinehub.loaders.sources import Files


def members(value=1.0):
    savemat(content := io.BytesIO(), {"d_skel": np.full((20, 3, 5), value)})
    fixed = b"MATLAB 5.0".ljust(116) + content.getvalue()[116:]  # the header holds the time
    return {f"any/folder/a1_s{subject}_t1_skeleton.mat": fixed for subject in (1, 2)}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def served(tmp_path, store, monkeypatch):
    """The file that a server on loopback offers as a two-clip UTD-MHAD."""
    (archive := tmp_path / "set.zip").write_bytes(zipped(members()))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    with Files([archive], utd_mhad.UTD_MHAD.pattern) as files:
        where = {"urls": (f"http://127.0.0.1:{server.server_port}/set.zip",), "digest": files.digest()}
    monkeypatch.setattr(utd_mhad, "UTD_MHAD", replace(utd_mhad.UTD_MHAD, **where))
    monkeypatch.delenv("KINEHUB_SOURCES", raising=False)
    yield archive
    server.shutdown()
    server.server_close()


def test_downloads_once(served):
    assert load_dataset("utd-mhad").num_rows == {"train": 1, "test": 1}
    served.unlink()
    assert list(load_dataset("utd-mhad", split="test")["subject"]) == ["s02"]


def test_a_failed_download_says_where_to_get_the_files(served):
    served.unlink()
    with pytest.raises(ConnectionError, match=r"Get it from http://127.*source="):
        load_dataset("utd-mhad")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(members(2.0)), "missing or altered"),
        (zipped(members())[:900], "cut off"),
        (zipped(members() | {"../../escaped.txt": b"x"}), "leaves its folder"),
        (zipped({"other.txt": b"x"}), "no path there"),
    ],
    ids=["digest", "cut off", "escape", "other"],
)
def test_a_bad_archive_leaves_the_store_as_it_was(served, content, message):
    good = served.read_bytes()
    served.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_dataset("utd-mhad")
    assert not DATASETS.root.exists()
    served.write_bytes(good)
    assert len(load_dataset("utd-mhad", split="train")) == 1


def test_any_packaging_gives_one_revision(served, tmp_path):
    zipfile.ZipFile(served).extractall(tmp_path / "folder")
    with tarfile.open(tmp_path / "set.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "folder", "top")
    for source in (served, tmp_path / "folder", tmp_path / "set.tar.gz"):
        load_dataset("utd-mhad", source=source)
    assert len(DATASETS.versions("utd-mhad")) == 1
