import errno
import os
import sys
from contextlib import closing

import numpy as np
import pytest
from filmed import film

from kinehub.loaders.pose.detections import Detections, detect
from kinehub.loaders.pose.environment import Environment, _cause, environments
from kinehub.loaders.pose.estimate import _from_mediapipe, _from_mmpose, onto_rays
from kinehub.loaders.pose.worker import Worker

RANDOM = np.random.default_rng(0)


def test_a_pose_that_agrees_with_its_picture_stays_and_a_stray_point_is_put_back():
    pose = RANDOM.uniform(-0.5, 0.5, (4, 33, 3))
    pose -= pose[:, [23, 24]].mean(axis=1, keepdims=True)
    placed = pose + np.array([0.4, -0.2, 3])
    given = pose.copy()
    given[:, 0, :2] += 0.1
    np.testing.assert_allclose(onto_rays(given, placed[..., :2] / placed[..., 2:]), pose, atol=1e-9)


def test_points_that_mediapipe_guesses_outside_the_picture_are_missing():
    image = np.concatenate([RANDOM.uniform(0, 100, (3, 33, 2)), np.ones((3, 33, 1))], axis=2)
    image[:, 27], image[:, 28, 2] = (50, 180, 0.05), 0.05  # below the picture, and hidden inside it
    found = Detections(np.arange(3) / 30, np.arange(3), image, RANDOM.uniform(-0.5, 0.5, (3, 33, 3)))
    for clip in _from_mediapipe(found, "video", (100, 100)):
        assert np.flatnonzero(np.isnan(clip.values).any(axis=(0, 1, 3))).tolist() == [27]


def test_lifted_people_keep_the_identity_that_they_have_in_the_picture():
    body = np.column_stack([RANDOM.uniform(0, 100, (17, 2)), np.ones(17)])
    near, far, nobody = body * (2, 2, 1), body + np.array([500, 0, 0]), body * (9, 9, 0.1)
    lifted = np.array([2, 1, 1, 2, 9, 2])[:, None, None] * np.ones((17, 3))
    found = Detections(
        np.arange(4) / 30, np.array([0, 0, 1, 1, 2, 3]), np.array([far, near, near, far, nobody, far]), lifted
    )
    flat, solid = _from_mmpose(found, "video", (600, 200))
    np.testing.assert_array_equal(solid.values[:, :, 0, 2], [[1, 2], [1, 2], [np.nan, np.nan], [np.nan, 2]])
    np.testing.assert_array_equal(np.isnan(flat.values[..., 0]), np.isnan(solid.values[..., 0]))
    assert (solid.values[0, 0, 0, 0], solid.anchor) == (-1, "body")  # the mirror is undone


def test_lifted_people_keep_the_order_that_they_have_in_the_picture():
    body, solid = np.column_stack([RANDOM.uniform(0, 100, (17, 2)), np.ones(17)]), RANDOM.uniform(0, 1, (17, 3))
    near, far = body * (3, 3, 1), body + np.array([500, 0, 0])
    found = Detections(
        np.arange(3) / 30, np.array([0, 0, 1, 1, 2]), np.array([near, far, near, far, far]), np.array([solid] * 5)
    )
    for clip in _from_mmpose(found, "video", (600, 300)):
        assert np.isnan(clip.values[2, :, 0, 0]).tolist() == [True, False]


@pytest.mark.slow
def test_an_environment_says_its_size_first_and_a_failure_leaves_it_unbuilt(store, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    version, said = f"{sys.version_info.major}.{sys.version_info.minor}", []
    environment = Environment("trial", "about 1 GB", (version,), "./no-such-wheel.whl", "")
    with pytest.raises(OSError, match=r"(?s)Could not install trial.*no-such-wheel"):
        environment.build(said.append)
    assert "about 1 GB" in said[0]
    assert not environment.is_built
    with pytest.raises(OSError, match=r"needs Python 2\.1"):
        Environment("old", "", ("2.1",), "", "").build()


def test_a_damaged_result_in_the_cache_is_estimated_again(store, tmp_path, monkeypatch):
    runs = []

    def worker(command, *_):
        runs.append(command)
        np.savez(command[2], frames=[0], image=np.ones((1, 33, 3)), lifted=np.ones((1, 33, 3)))

    monkeypatch.setattr(Environment, "build", lambda self: "python")
    monkeypatch.setattr("kinehub.loaders.pose.detections._feed", worker)
    video = film(tmp_path / "a.mp4", 0.2)
    detect(video, "mediapipe")
    detect(video, "mediapipe")
    (cached,) = store.rglob("*.npz")
    cached.write_bytes(cached.read_bytes()[:500])
    assert (detect(video, "mediapipe").lifted.sum(), len(runs)) == (99, 2)


@pytest.mark.skipif(os.name == "nt", reason="shims are shell scripts")
def test_a_shim_that_leads_nowhere_is_no_python(store, tmp_path, monkeypatch):
    shim = tmp_path / "python3.2"
    shim.write_text("#!/bin/sh\necho 'pyenv: python3.2: command not found' >&2\nexit 127\n")
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OSError, match=r"needs Python 3\.2, and none that works"):
        Environment("trial", "", ("3.2",), "", "").build()


def test_a_missing_build_is_not_blamed_on_the_connection():
    missing = "ERROR: No matching distribution found for torch==2.14.1"
    assert "no build of torch==2.14.1 for this computer" in _cause(missing)
    assert "connection" in _cause(f"WARNING: Retrying (Retry(total=0)) after connection broken\n{missing}")
    assert environments("Linux", "aarch64")["mediapipe"].bare != environments("Linux", "x86_64")["mediapipe"].bare


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
def test_a_crashed_worker_shows_its_log(code):
    class Broken:
        def write(self, data=b""):
            raise OSError(code, os.strerror(code))

        close = write

    with closing(Worker([sys.executable, "-c", "import no_such_engine"], "It stopped")) as worker:
        worker._process.stdin.close()
        worker._process.stdin = Broken()
        with pytest.raises(OSError, match=r"(?s)It stopped.*No module named 'no_such_engine'"):
            worker.send(np.zeros((2, 2, 3), np.uint8))
