import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from reaches import reaches
from scipy.signal import lfilter

from kinehub import Clip, Clips, load_dataset, zoo
from kinehub.training.checkpoint import Checkpoint
from kinehub.zoo.classifiers.arima import fit_arma
from kinehub.zoo.generators.flow import _varied

GENERATORS = ["cvae", "cgan", "cwgan", "cvq-vae", "flow"]
SHIPPED = [f"{name}.unistroke" for name in GENERATORS] + ["cvq-vae.laban-effort", "flow.laban-effort"]
TRAIN, TEST = reaches(), reaches(seed=1)


def durations(samples):
    clips = Clips(samples)
    return {label: np.median(clips.batch().durations[clips.labels == label]) for label in set(clips.labels)}


@pytest.mark.parametrize(
    ("name", "settings"),
    [("quick", {}), ("arima", {}), ("cnn", {"epochs": 15, "signal": "jerk"})]
    + [(name, {"epochs": 20, "learning_rate": 0.01, "signal": "jerk"}) for name in ("lstm", "gru")],
)
def test_classifiers_learn_and_survive_saving(name, settings, tmp_path):
    model = zoo.create(name, **settings).fit(TRAIN)
    assert model.score(TEST) >= 0.9
    np.testing.assert_allclose(zoo.load(model.save(tmp_path)).predict_proba(TEST), model.predict_proba(TEST))


def test_quick_uses_duration_and_amplitude_and_shape():
    random, time = np.random.default_rng(0), np.linspace(0, 1, 60)
    bell, skewed = np.sin(np.pi * time) ** 2, np.sin(np.pi * time**1.5) ** 2
    kinds = {"plain": (bell, 60), "long": (bell, 30), "high": (2 * bell, 60)}
    kinds |= {"early": (skewed[::-1], 60), "skewed": (skewed, 60)}  # mirror images, with equal amplitudes
    clips = Clips([
        Clip(np.outer(speed * random.lognormal(0, 0.05), [1, 1, 1]).astype("f"), ("a",), fps, "m", label=label)
        for _ in range(20) for label, (speed, fps) in kinds.items()
    ])  # fmt: skip
    assert zoo.create("quick").fit(clips[:50]).score(clips[50:]) == 1


def test_arma_recovers_a_known_process():
    series = lfilter([1, 0.4], [1, -0.9, 0.3], 2 * np.random.default_rng(0).normal(size=(20, 3000)))
    coefficients, innovations = fit_arma(series, 2, 1)
    np.testing.assert_allclose([*coefficients.mean(axis=0), innovations.mean()], [0.9, -0.3, 0.4, 2], atol=0.03)


@pytest.mark.parametrize(("name", "epochs", "batch"), [("cvae", 30, 16), ("cvq-vae", 50, 16), ("flow", 10, 256)])
def test_generators_learn_each_labels_duration(name, epochs, batch):
    samples = zoo.create(name, epochs=epochs, batch_size=batch).fit(TRAIN).sample(100, random_state=0)
    assert durations(samples) == pytest.approx({"gentle": 1.2, "abrupt": 0.6}, rel=0.15)


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_generators_give_sound_and_repeatable_samples(name):
    model = zoo.load(name)
    first, again, other = (Clips(model.sample(200, random_state=seed)).batch().values for seed in (1, 1, 2))
    assert np.isfinite(first).all()
    assert first.min() >= 0
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    medians = durations(model.sample(200, random_state=0))
    assert medians.get("slow", medians.get("gentle")) > 1.2 * medians.get("fast", medians.get("abrupt"))


def test_demo_reaches_are_the_shipped_generators():
    clip = Clips(load_dataset("demo-reaches", split="train"))[0]
    sampled = Clips(zoo.load("flow.laban-effort").sample(100, random_state=0, people=10))[0]
    np.testing.assert_allclose(clip.speed, sampled.speed, atol=1e-3)


def test_variants_keep_their_ends_in_place_and_no_variety_changes_nothing():
    shapes = np.tile(np.sqrt(2) * np.sin(np.pi * np.arange(128) / 127), (50, 1)) * np.sqrt(128 / 127)
    np.testing.assert_allclose(_varied(shapes, 0, np.random.default_rng(0)), shapes, atol=1e-5)
    varied = _varied(shapes, 1, np.random.default_rng(0))
    assert np.abs(varied[:, [0, -1]]).max() < 1e-5 < 0.02 < varied[:, 30].std() < 0.2


@pytest.mark.parametrize("name", ["cnn", "gru", *GENERATORS])
def test_an_interrupted_run_resumes_to_the_same_model(name, tmp_path, monkeypatch):
    settings, write, writes = {"epochs": 3, "batch_size": 256 if name == "flow" else 8}, Checkpoint.write, []

    def write_and_die(checkpoint, state):
        write(checkpoint, state)
        writes.append(len(state.losses))
        if writes == [1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "write", write_and_die)
    with pytest.raises(KeyboardInterrupt):
        zoo.create(name, checkpoint=tmp_path / "run", **settings).fit(TRAIN[:20])
    resumed = zoo.create(name, checkpoint=tmp_path / "run", **settings).fit(TRAIN[:20])
    assert writes == [1, 2, 3]
    torch.testing.assert_close(resumed.weights_, zoo.create(name, **settings).fit(TRAIN[:20]).weights_, rtol=0, atol=0)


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


def test_init_starts_from_other_weights_with_other_labels():
    parent = zoo.load("cvq-vae.unistroke")
    child = zoo.create("cvq-vae", init="cvq-vae.unistroke", epochs=1, learning_rate=1e-6).fit(TRAIN)
    np.testing.assert_allclose(child.weights_["words"], parent.weights_["words"], atol=1e-4)
    assert (list(child.classes_), child.parent_.partition("@")[0]) == (["abrupt", "gentle"], "cvq-vae.unistroke")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: zoo.create("cnn").fit(TRAIN[TRAIN.labels == "gentle"]), "two or more labels"),
        (lambda _: zoo.load("flow.laban-effort").sample(1, "gentel"), "Did you mean 'gentle'"),
        (lambda _: zoo.create("cnn", signal="velocity").fit(TRAIN), "Unknown signal"),
        (lambda _: zoo.create("cnn", learning_rate="0,001").fit(TRAIN), "learning_rate above 0"),
        (lambda _: zoo.create("flow", random_state=None).fit(TRAIN), "random_state to be a whole number"),
        (lambda _: zoo.create("flow", init="cvae.unistroke").fit(TRAIN), "trained weights of flow"),
        (lambda _: zoo.create("quick").fit(TRAIN).predict(TEST.with_columns(unit="px")), "in the unit 'm'"),
        (lambda _: zoo.create("cvae").fit([Clip(np.zeros((9, 3), "f"), ("a",), 30, label="x")]), "never do"),
        (lambda _: zoo.create("cvae").fit([Clip(-np.ones((9, 3), "f"), ("a",), 30, label="x")]), "at least 0"),
        (lambda skeletons: zoo.create("flow").fit(skeletons), r"Apply Profile\(point\)"),
    ],
)
def test_refusals(call, message, train):
    with pytest.raises(ValueError, match=message):
        call(train)
