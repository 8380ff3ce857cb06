import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from filmed import figure, film, squats
from reaches import reaches
from sklearn.base import clone

from kinehub import zoo
from kinehub.loaders.paired.views import View, pair
from kinehub.training.checkpoint import Checkpoint

PROFILES = reaches()[:20]
SKELETONS = {"hybrid": {"members": 2, "partner": 0}, "st-gcn": {}}


@pytest.mark.parametrize("name", [*SKELETONS, "cnn", "gru", "cvae", "cgan", "cwgan", "cvq-vae", "flow"])
def test_an_interrupted_run_resumes_to_the_same_model(name, train, tmp_path, monkeypatch):
    data, settings = PROFILES, {"epochs": 3, "batch_size": 256 if name == "flow" else 8}
    if name in SKELETONS:
        data, settings = train[:20], settings | SKELETONS[name] | {"width": 4, "frames": 8}
    write, writes = Checkpoint.write, []

    def write_and_die(checkpoint, state):
        write(checkpoint, state)
        writes.append(len(state.losses))
        if writes == [1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "write", write_and_die)
    with pytest.raises(KeyboardInterrupt):
        zoo.create(name, checkpoint=tmp_path / "run", **settings).fit(data)
    resumed = zoo.create(name, checkpoint=tmp_path / "run", **settings).fit(data)
    assert writes == [1, 2, 3]
    torch.testing.assert_close(resumed.weights_, zoo.create(name, **settings).fit(data).weights_, rtol=0, atol=0)


def test_one_adversarial_loss_does_not_resume_the_other(tmp_path):
    settings = {"epochs": 1, "checkpoint": tmp_path / "run"}
    zoo.create("cgan", **settings).fit(PROFILES)
    with pytest.raises(ValueError, match="no checkpoint of this data"):
        zoo.create("cwgan", **settings).fit(PROFILES)


def test_a_video_models_checkpoint_is_refused_for_corrected_markers_or_other_losses(tmp_path):
    clip = pair(figure(squats(np.arange(100) / 100)), {"a": View(film(tmp_path / "a.mp4", 1), 0)})
    model = zoo.create("rrae", side=16, steps=2, perceptual=0, warp=0, checkpoint=tmp_path / "run")
    np.testing.assert_equal(clone(model).fit(clip).weights_, clone(model).fit(clip).weights_)
    with pytest.raises(ValueError, match="no checkpoint of this data"):
        model.fit(replace(clip, values=clip.values[:, :, ::-1]))
    with pytest.raises(ValueError, match="no checkpoint of this data"):
        model.set_params(image=0.5).fit(clip)


KILLED_WHILE_SAVING = """
import os, signal, sys
from pathlib import Path
from kinehub.cli.main import main

def write_and_die(path, content, write=Path.write_bytes, written=[]):
    written.append(path.name)
    if written.count("run") == 3:  # in the third epoch, with half a file written
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    write(path, content)

Path.write_bytes = write_and_die
main()
"""


@pytest.mark.slow
def test_a_killed_process_resumes_to_the_same_model(cli, tmp_path):
    command = ["train", "cwgan", "demo-reaches", "--set", "epochs=4", "--set", "batch_size=16"]
    resumable = [*command, "--set", f"checkpoint={tmp_path / 'run'}", "--out", tmp_path / "resumed"]
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *resumable]).returncode == -signal.SIGKILL
    assert (tmp_path / "run").exists()
    assert list(tmp_path.glob(".partial-*"))
    cli(*resumable)
    assert not list(tmp_path.glob(".partial-*"))
    cli(*command, "--out", tmp_path / "unbroken")
    resumed, unbroken = (zoo.load(tmp_path / name).weights_ for name in ("resumed", "unbroken"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)
