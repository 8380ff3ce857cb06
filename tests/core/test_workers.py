import os
import pickle

import numpy as np
import pytest
from distributed import Client, get_task_stream

from kinehub import Clips, analysis, load_dataset, parallel, save_dataset, zoo
from kinehub.core.workers import run_all
from kinehub.hub import dataset_files
from kinehub.transforms import TMP, Legendre, Smooth


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client.scheduler.address


@pytest.fixture
def mapped(train, store, monkeypatch):
    """Memory-mapped clips, in several parts."""
    monkeypatch.setattr(dataset_files, "_IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(Clips.parts, "__defaults__", (600_000,))
    save_dataset(train, "mapped")
    return Clips(load_dataset("mapped", split="train"))


def outcomes(clips):
    return [
        Legendre().transform(Smooth().transform(clips)),
        TMP(3, 12).fit(clips).transform(clips),
        zoo.load("quick.ui-prmd").predict_proba(clips),
        analysis.cross_validate(zoo.create("posture-forest", trees=5), clips, folds=2).probabilities,
    ]


def test_cores_and_a_cluster_give_the_results_of_one_process(mapped, address):
    alone = outcomes(mapped)
    for where in ({"n_jobs": 2}, {"cluster": address}):
        with parallel(**where):
            assert os.getpid() not in run_all(lambda _: os.getpid(), range(2), "")
            for spread, expected in zip(outcomes(mapped), alone, strict=True):
                np.testing.assert_allclose(spread, expected, atol=1e-4)


def test_a_worker_that_dies_loses_nothing(address, tmp_path):
    def square(number):
        if number == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number**2

    with parallel(cluster=address):
        assert list(run_all(square, range(12), "")) == [number**2 for number in range(12)]
    assert (tmp_path / "died").exists()


def test_a_selection_travels_without_the_rest(train, mapped):
    assert len(pickle.dumps(train[:2])) < len(pickle.dumps(train)) / 20
    assert len(pickle.dumps(mapped)) < 10_000


def test_a_command_runs_on_the_cluster(address, cli):
    words = ("evaluate", "posture-forest", "demo-exercises", "--folds", 2, "--set", "trees=3")
    with Client(address, set_as_default=False) as client, get_task_stream(client) as stream:
        printed = cli(*words, "--cluster", address)
    assert printed == cli(*words)
    assert len(stream.data) >= 2


@pytest.mark.filterwarnings("error:Waiting for")
def test_a_cluster_without_workers_says_so():
    empty = Client(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with empty, pytest.raises(UserWarning, match="dask worker"):
        list(run_all(abs, range(2), ""))
