import gzip
import io
import json
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
import pytest
from fetch_recordings import fetch
from scipy.io import savemat

from kinehub import load_dataset
from kinehub.hub import download
from kinehub.hub.store import DATASETS
from kinehub.loaders.builtin import github_commit
from kinehub.loaders.datasets import utd_mhad
from kinehub.loaders.sources import Files, path_ending

COMMIT = "a" * 40
LISTING = f"/api/repos/lab/data/git/trees/{COMMIT}?recursive=1"
RAW = f"/raw/lab/data/{COMMIT}/"


def members(value=1.0, frames=5):
    content = io.BytesIO()
    savemat(content, {"d_skel": np.full((20, 3, frames), value)})
    fixed = b"MATLAB 5.0".ljust(116) + content.getvalue()[116:]  # the header holds the time
    return {f"any #folder/a1_s{subject}_t1_skeleton.mat": fixed for subject in (1, 2)}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path in self.server.files else 404)
        self.send_header("Content-Length", len(self.server.files.get(self.path, b"")))
        self.end_headers()

    def do_GET(self):
        server, path = self.server, unquote(self.path)
        server.asked.append((path, self.headers["Range"]))
        if path not in server.files or (server.busy and server.busy.pop()):
            self.send_error(429 if path in server.files else 404)
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.knows_ranges else 0
        body = server.files[path][start:]
        self.send_response(206 if start else 200)
        if "gzip" in self.headers["Accept-Encoding"] and path not in server.cuts:
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[: server.cuts.pop(path, None)])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(store, monkeypatch):
    """Stands in for GitHub and any other host. It serves `files`, and breaks off once after `cuts[path]` bytes."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    vars(server).update(files={}, cuts={}, asked=[], busy=[], knows_ranges=True)
    server.address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(download, "GITHUB_API", f"{server.address}/api")
    monkeypatch.setattr(download, "GITHUB_FILES", f"{server.address}/raw")
    monkeypatch.delenv("KINEHUB_SOURCES", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def offer(server, tmp_path, monkeypatch):
    """Makes UTD-MHAD consist of the files given, in a zip on the server or in a repository there."""

    def as_utd_mhad(files, in_repository=False):
        (tmp_path / "set.zip").write_bytes(zipped(files))
        tree = [{"path": name, "type": "blob", "size": len(content)} for name, content in files.items()]
        listing = {"truncated": False, "tree": [{"path": "any #folder", "type": "tree"}, *tree]}
        server.files = {RAW + name: content for name, content in files.items()}
        server.files |= {"/set.zip": zipped(files), LISTING: json.dumps(listing).encode()}
        url = github_commit("lab/data", COMMIT) if in_repository else f"{server.address}/set.zip"
        with Files([tmp_path / "set.zip"], utd_mhad.UTD_MHAD.pattern) as found:
            monkeypatch.setattr(utd_mhad, "UTD_MHAD", replace(utd_mhad.UTD_MHAD, urls=(url,), digest=found.digest()))

    return as_utd_mhad


@pytest.mark.parametrize("in_repository", [False, True])
def test_files_are_downloaded_once(server, offer, in_repository):
    offer(members(), in_repository)
    assert load_dataset("utd-mhad").num_rows == {"train": 1, "test": 1}
    server.files.clear()
    assert list(utd_mhad.UTD_MHAD.build("utd-mhad", "cross-subject", None)["test"].subjects) == ["s02"]


def test_only_the_needed_files_of_a_repository_are_fetched(server, offer, capsys):
    needed = members(frames=1000)  # of 20 × 3 × 1000 × 8 bytes each
    offer(needed | {"weights.pt": bytes(3_000_000)}, in_repository=True)
    load_dataset("utd-mhad")
    assert sorted(path for path, _ in server.asked) == [LISTING, *(RAW + name for name in needed)]
    assert "Downloading utd-mhad: 2 files, 1.0 MB" in capsys.readouterr().err


def test_the_size_is_stated_before_any_file_arrives(server, offer, capsys):
    offer(members(frames=1000), in_repository=True)
    server.files = {LISTING: server.files[LISTING]}
    with pytest.raises(ConnectionError, match=r"404.*Or get it from https://github.com/lab/data/tree/a.*source="):
        load_dataset("utd-mhad")
    assert "2 files, 1.0 MB" in capsys.readouterr().err


@pytest.mark.parametrize("knows_ranges", [True, False])
@pytest.mark.parametrize("in_repository", [False, True])
def test_a_broken_download_continues_where_it_stopped(server, offer, capsys, in_repository, knows_ranges):
    offer(members(frames=1000), in_repository)
    broken = RAW + "any #folder/a1_s2_t1_skeleton.mat" if in_repository else "/set.zip"
    kept = 6 << 16
    server.cuts[broken], server.knows_ranges = kept, knows_ranges
    with pytest.raises(ConnectionError, match="Try again"):
        load_dataset("utd-mhad")
    server.asked.clear()
    assert load_dataset("utd-mhad").num_rows == {"train": 1, "test": 1}
    assert server.asked == [(broken, f"bytes={kept}-")]
    assert f"1 file, {0.1 if in_repository else 0.6} MB" in capsys.readouterr().err


def test_a_busy_server_is_asked_again(server, offer):
    offer(members(), in_repository=True)
    server.busy.append(True)
    assert load_dataset("utd-mhad").num_rows == {"train": 1, "test": 1}


def test_a_page_in_place_of_a_file_is_not_kept(server, offer):
    offer(members(), in_repository=True)
    good = dict(server.files)
    server.files[RAW + "any #folder/a1_s1_t1_skeleton.mat"] = b"<html>Please log in"
    with pytest.raises(ConnectionError, match="but got 19"):
        load_dataset("utd-mhad")
    server.files = good
    assert load_dataset("utd-mhad").num_rows == {"train": 1, "test": 1}


def test_a_listed_path_cannot_leave_the_cache(server):
    listing = {"truncated": False, "tree": [{"path": "../a.csv", "type": "blob", "size": 1}]}
    server.files[LISTING] = json.dumps(listing).encode()
    with pytest.raises(ValueError, match="leaves its folder"):
        download.download("any", [github_commit("lab/data", COMMIT)], path_ending(r"[^/]*/a\.csv"))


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
def test_a_bad_archive_leaves_the_store_as_it_was(server, offer, content, message):
    offer(members())
    server.files["/set.zip"] = content
    with pytest.raises(ValueError, match=message):
        load_dataset("utd-mhad")
    assert not DATASETS.root.exists()
    offer(members())
    assert len(load_dataset("utd-mhad", split="train")) == 1


def test_any_packaging_gives_one_revision(offer, tmp_path):
    offer(members())
    with zipfile.ZipFile(tmp_path / "set.zip") as archive:
        archive.extractall(tmp_path / "folder")
    with tarfile.open(tmp_path / "set.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "folder", "top")
    singly = list(tmp_path.glob("folder/*/*.mat"))
    for source in (tmp_path / "set.zip", tmp_path / "folder", tmp_path / "set.tar.gz", singly):
        load_dataset("utd-mhad", source=source)
    assert len(DATASETS.versions("utd-mhad")) == 1


@pytest.mark.parametrize("in_repository", [False, True])
def test_the_recordings_for_tests_can_be_fetched_into_a_folder(server, offer, tmp_path, in_repository):
    offer(members(), in_repository)
    fetch(tmp_path / "recordings", ["utd-mhad"])
    assert load_dataset("utd-mhad", source=tmp_path / "recordings/utd-mhad").num_rows == {"train": 1, "test": 1}
