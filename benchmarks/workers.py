"""The same work on one process and on two: on cores, on a Dask cluster on loopback, and under accelerate.

It shares the smaller dataset of scale.py. Run it with OMP_NUM_THREADS=1, so that a process means a core.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from scale import SIZES, stored

from kinehub import Clips, load_dataset, parallel, zoo

KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "268435456", "MALLOC_MMAP_THRESHOLD_": "33554432"}


@contextmanager
def cluster(workers, **environment):
    """With a store of their own, workers have no unpacked copy, and read the Parquet shards."""
    from distributed import LocalCluster

    options = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with patch.dict(os.environ, environment):
        local = LocalCluster(**options)
    with local, parallel(cluster=local.scheduler_address):
        yield


def predicting():
    clips = Clips(stored(SIZES[0]))
    model = zoo.create("quick").fit(clips[:1000])
    expected = model.predict_proba(clips)

    def seconds(where):
        with where:
            model.predict(clips[:2000])  # the workers import what they need
            start = time.perf_counter()
            found = model.predict_proba(clips)
            taken = time.perf_counter() - start
        np.testing.assert_array_equal(found, expected)
        return taken

    with TemporaryDirectory() as store:
        ways = {
            "n_jobs": parallel,
            "Dask, unpacked copy": cluster,
            "Dask, Parquet shards": partial(cluster, KINEHUB_HOME=store),
            "Dask, unpacked copy, memory kept": partial(cluster, **KEEP_MEMORY),
            "Dask, Parquet shards, memory kept": partial(cluster, KINEHUB_HOME=store, **KEEP_MEMORY),
        }
        for way, where in ways.items():
            one, two = (seconds(where(count)) for count in (1, 2))
            print(f"predict, {way}: {one:.1f} s on one, {two:.1f} s on two, {one / two:.2f}×", flush=True)


def train(folder):
    """Run in each launched process."""
    clips = Clips(load_dataset("demo-exercises", split="train"))
    zoo.create("st-gcn", width=4, frames=8, epochs=1).fit(clips[:20])  # imports, and joins the processes
    start = time.perf_counter()
    model = zoo.create("st-gcn", width=32, epochs=5).fit(clips)
    if os.environ.get("RANK", "0") == "0":
        np.savez(Path(folder, "run"), seconds=time.perf_counter() - start, losses=model.losses_)


def training():
    accelerate = [Path(sys.executable).with_name("accelerate"), "launch", "--multi_gpu", "--num_processes", "2"]
    ways = {
        "one process": ([sys.executable], 1),
        "one process on two threads": ([sys.executable], 2),  # which changes nothing but the rounding
        "two processes": ([*accelerate, "--main_process_ip", "127.0.0.1"], 1),
    }
    for way, (launcher, threads) in ways.items():
        with TemporaryDirectory() as folder, patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):
            subprocess.run([*launcher, __file__, folder], check=True, stderr=subprocess.DEVNULL)
            run = np.load(Path(folder, "run.npz"))
            print(f"fit st-gcn, {way}: {run['seconds']:.1f} s; losses", run["losses"].round(4), flush=True)


if __name__ == "__main__" and len(sys.argv) == 2:
    train(sys.argv[1])
elif __name__ == "__main__":
    predicting()
    training()
