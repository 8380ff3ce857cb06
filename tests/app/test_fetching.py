"""A download that fails or hangs, from a server on loopback."""

import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import streamlit as st
from scipy.io import savemat

from kinehub.app import fetching
from kinehub.loaders.datasets import utd_mhad

pytestmark = pytest.mark.slow


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(404)

    def do_GET(self):
        self.server.asked.set()
        self.server.answers.wait()
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(store, monkeypatch):
    """Holds every download until `answers` is set, and then has no such file."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.answers = threading.Event(), threading.Event()
    urls = (f"http://127.0.0.1:{server.server_port}/skeletons.zip",)
    monkeypatch.setattr(utd_mhad, "UTD_MHAD", replace(utd_mhad.UTD_MHAD, urls=urls, digest=None))
    monkeypatch.delenv("KINEHUB_SOURCES", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.answers.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    for subject in (1, 2):
        points = np.random.default_rng(subject).random((20, 3, 5))
        savemat(tmp_path / "files" / f"a1_s{subject}_t1_skeleton.mat", {"d_skel": points})
    return tmp_path / "files"


def test_a_failed_download_is_cured_by_a_folder(visit, host, folder, tmp_path):
    host.answers.set()
    page = visit("Datasets", dataset="utd-mhad").click("Fetch")
    assert "Could not download utd-mhad" in page.said("error")
    assert page.said("error").endswith("and name its folder or archive.")
    (tmp_path / "empty").mkdir()
    page.set("Folder or archive", str(tmp_path / "empty")).click("Fetch")
    assert "none of them is there" in page.said("error")
    page.set("Folder or archive", f'"{folder}"').click("Fetch")
    assert "5 frames at 30 fps" in page.said()


def test_a_download_that_hangs_is_named_and_can_be_stopped(visit, host, folder, monkeypatch):
    monkeypatch.setattr(fetching, "_PATIENCE", -1)
    with monkeypatch.context() as patch:  # the page would wait for the user's next click
        patch.setattr(fetching._Fetch, "join", lambda *_: host.asked.wait() and st.stop())
        page = visit("Datasets", dataset="utd-mhad").click("Fetch")
        assert "Nothing has arrived" in page.test.get("progress")[0].proto.text
        first = fetching._RUNNING["utd-mhad"]
        page.click("Fetch")
        assert fetching._RUNNING["utd-mhad"] is first
        assert "90 frames" in page.set("Dataset", "demo-exercises").said()
        page.set("Dataset", "utd-mhad").click("Stop")
    assert not page.test.get("progress")
    assert "5 frames at 30 fps" in page.set("Folder or archive", str(folder)).click("Fetch").said()
    assert first.is_alive()
