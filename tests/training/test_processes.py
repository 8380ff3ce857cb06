import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).with_name("launched.py")
NETWORKS = "hybrid st_gcn st_gcn_preset hyperformer plain cnn cvae cwgan flow autoencoder rrae folds"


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
        assert [run.wait(300) for run in runs] == [0, 0, 0]
    finally:
        for run in runs:
            run.kill()
    return [dict(np.load(folder / f"{rank}.npz")) for rank in ("alone", 0, 1)]


def test_each_process_reads_its_own_part_of_a_batch(outcomes):
    alone, first, second = (outcome["seen"].tolist() for outcome in outcomes)
    assert (first, second) == (alone[:5], alone[5:])


@pytest.mark.parametrize("network", NETWORKS.split())
def test_two_processes_train_the_model_of_one(outcomes, network):
    alone, first, second = (outcome[network] for outcome in outcomes)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first, alone, atol=2e-4, equal_nan=False)


def test_a_users_module_may_branch_and_draws_its_own_numbers(outcomes):
    _, first, second = outcomes
    np.testing.assert_array_equal(first["branching"], second["branching"])
    assert len({*first["draws"], *second["draws"]}) == 12  # two epochs of three batches, in each of two processes
