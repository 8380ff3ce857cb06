"""MMPose's real code, with random weights. `make test-mmpose` runs it; its environment is too large for `make test`."""

import json
import os
import subprocess
from pathlib import Path

import av
import numpy as np

from kinehub import read
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.worker import WORKERS

STORE = os.environ.get("KINEHUB_HOME", "")  # read before the tests move it, so that the environment is built once


def test_a_video_goes_through_detector_estimator_and_lifter(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KINEHUB_HOME", STORE)
    script = Path(__file__).with_name("random_weights.py")
    subprocess.run(
        [environment("mmpose").build(), script, tmp_path], env=os.environ | {"PYTHONPATH": str(WORKERS)}, check=True
    )
    with av.open(str(tmp_path / "noise.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=25, width=160, height=240)
        for picture in np.random.default_rng().integers(0, 255, (3, 240, 160, 3), np.uint8):  # new, so never cached
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())

    words = "--engine", "mmpose", "--weights", tmp_path, "--out", tmp_path, "--json"
    written = json.loads(cli("pose", tmp_path / "noise.mp4", *words))
    flat, lifted = read(written["2d"]), read(written["3d"])
    assert (written["found"], flat.fps, flat.unit, flat.joints[0]) == (3, 25, "px", "nose")
    assert flat.values.shape[:3] == lifted.values.shape[:3] == (3, written["people"], 17)
    # What the lifter does whatever its weights: the root on the vertical axis, and the lowest joint on the floor.
    poses = lifted.values[np.isfinite(lifted.values).all(axis=(2, 3))]
    np.testing.assert_allclose(poses[:, 0, :2], 0, atol=1e-6)
    np.testing.assert_allclose(poses[..., 2].min(axis=1), 0, atol=1e-6)
    assert np.ptp(poses, axis=1).min() > 0
