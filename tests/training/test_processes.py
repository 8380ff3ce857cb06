import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).with_name("launched.py")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """What one process gives alone, and what each of two gives."""
    folder = tmp_path_factory.mktemp("launched")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    launch["GLOO_SOCKET_IFNAME"] = socket.if_nameindex()[0][1]  # loopback
    common = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "ACCELERATE_USE_CPU": "true"}
    runs = [
        subprocess.Popen([sys.executable, SCRIPT, folder], env=common | own)
        for own in [{}, *(launch | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01")]
    ]
    try:
        assert [run.wait(900) for run in runs] == [0, 0, 0]
    finally:
        for run in runs:
            run.kill()
    return [dict(np.load(folder / f"{rank}.npz")) for rank in ("alone", 0, 1)]


def test_each_process_reads_its_own_part_of_a_batch(outcomes):
    alone, first, second = (outcome["seen"].tolist() for outcome in outcomes)
    assert (first, second) == (alone[:4], alone[4:])


def test_gradients_and_losses_are_averaged(outcomes):
    mean_square = np.mean(np.arange(8) ** 2)
    for outcome in outcomes:
        assert outcome["line"] == pytest.approx([0.01 * 4 * mean_square, 4 * mean_square])


@pytest.mark.parametrize("network", ["hybrid", "st-gcn", "branching", "cnn", "rrae"])
def test_two_processes_reach_the_accuracy_of_one(outcomes, network):
    alone, together, _ = (outcome[network] for outcome in outcomes)
    assert alone > 0.7
    assert together > alone - 0.1


@pytest.mark.parametrize(
    "network", ["hybrid", "st-gcn", "hyperformer", "branching", "cnn", "cwgan", "flow", "autoencoder", "rrae"]
)
def test_both_processes_end_with_the_same_weights(outcomes, network):
    _, first, second = (outcome[f"{network} weights"] for outcome in outcomes)
    assert np.isfinite(first).all()
    np.testing.assert_array_equal(first, second)


def test_folds_are_trained_together_whatever_n_jobs_says(outcomes):
    np.testing.assert_array_equal(outcomes[1]["folds"], outcomes[2]["folds"])


def test_each_process_draws_its_own_numbers(outcomes):
    _, first, second = (set(outcome["draws"]) for outcome in outcomes)
    assert first
    assert first.isdisjoint(second)
