import os
import pickle
import shutil

import numpy as np
import pytest
from datasets import concatenate_datasets
from distributed import Client, get_task_stream

from kinehub import Clips, analysis, load_dataset, parallel, save_dataset, zoo
from kinehub.core.parallel.runner import map_rows
from kinehub.core.parallel.workers import run_all
from kinehub.transforms import TMP, Legendre, Smooth


@pytest.fixture(scope="module")
def workers_store(tmp_path_factory):
    return tmp_path_factory.mktemp("workers")


@pytest.fixture(scope="module")
def address(workers_store):
    """Two workers with a store of their own, as on other machines."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, env={"KINEHUB_HOME": str(workers_store)}, **options) as client:
        yield client.scheduler.address


@pytest.fixture
def mapped(train, store, monkeypatch):
    """Memory-mapped clips, in several shards."""
    monkeypatch.setattr("kinehub.core.parallel.shards._IN_MEMORY_BYTES", 0)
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


@pytest.mark.slow
def test_cores_and_a_cluster_give_the_results_of_one_process(mapped, address):
    alone = outcomes(mapped)
    for where in ({"n_jobs": 2}, {"cluster": address}):
        with parallel(**where):
            assert os.getpid() not in run_all(lambda _: os.getpid(), range(2), "")
            for spread, expected in zip(outcomes(mapped), alone, strict=True):
                np.testing.assert_allclose(spread, expected, atol=1e-4)


@pytest.mark.slow
def test_workers_read_the_shards_of_their_batches_and_unpack_for_anything_else(mapped, address, store, workers_store):
    expected, unpacked = Legendre().transform(mapped), set(workers_store.rglob("*.arrow"))
    shutil.rmtree(store / "cache")
    with parallel(cluster=address):
        np.testing.assert_array_equal(Legendre().transform(mapped), expected)
        assert set(workers_store.rglob("*.arrow")) == unpacked
        renamed = Clips(load_dataset("mapped", split="train").rename_column("subject", "label2").shuffle(seed=0))
        assert list(run_all(lambda row: renamed[row].extra["label2"], range(3), "")) == [*renamed.column("label2")[:3]]
    assert len(set(workers_store.rglob("*.arrow")) - unpacked) == 1


@pytest.mark.parametrize(
    "select",
    [
        lambda data: data,
        lambda data: data.select(range(30, 120)).select(range(7, 60)),
        lambda data: data.shuffle(seed=0),
        lambda data: data.select(range(20, 100)).filter(lambda row: row["label"] > "h"),
        lambda data: data.add_column("visit", list(range(len(data)))),
        lambda data: concatenate_datasets([data.select(range(100, 120)), data]),
    ],
)
def test_any_selection_arrives_under_another_store(mapped, select, monkeypatch, tmp_path):
    clips = Clips(select(load_dataset("mapped", split="train")))[[5, 3, 3, 25, -1]]
    parcel = pickle.dumps(clips)
    monkeypatch.setenv("KINEHUB_HOME", str(tmp_path / "other"))
    shutil.rmtree(tmp_path / "store" / "cache" / "arrow")
    assert pickle.loads(parcel).to_table().to_pylist() == clips.to_table().to_pylist()


def test_a_worker_refuses_a_file_that_has_changed_or_is_out_of_sight(mapped, store):
    parcel, (file,) = pickle.dumps(mapped[:3]), store.rglob("*.parquet")
    shutil.rmtree(store / "cache")
    os.utime(file, (0, 0))
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(parcel)
    file.unlink()
    with pytest.raises(FileNotFoundError, match="shared file system"):
        pickle.loads(parcel)


def test_a_batch_keeps_what_the_whole_selection_has_in_common(train):
    mixed = train[:4].with_columns(anchor=["body", "world", "world", "world"])
    assert pickle.loads(pickle.dumps(mixed[2:])).anchor == "body"


@pytest.mark.slow
def test_a_worker_that_dies_loses_nothing(mapped, address, tmp_path):
    def encode(batch):
        if mapped.ids[len(mapped) // 2] in batch.ids and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return Legendre().apply(batch)

    with parallel(cluster=address):
        features = map_rows(encode, mapped, "")
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(features, Legendre().transform(mapped))


def test_a_selection_travels_without_the_rest(train, mapped):
    assert len(pickle.dumps(train[:2])) < len(pickle.dumps(train)) / 20
    assert len(pickle.dumps(mapped)) < 10_000


@pytest.mark.slow
def test_workers_need_not_find_the_weights_that_a_model_starts_from(address, train, store):
    settings = {"width": 4, "frames": 8, "epochs": 1}
    zoo.save(zoo.create("st-gcn", **settings).fit(train[:20]), "parent")
    model = zoo.create("st-gcn", init="parent", **settings)
    with parallel(cluster=address):
        spread = analysis.cross_validate(model, train[:40], folds=2)
    np.testing.assert_allclose(spread.probabilities, analysis.cross_validate(model, train[:40], folds=2).probabilities)


@pytest.mark.slow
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
