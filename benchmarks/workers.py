"""The same work on one process and on two: on cores, on a Dask cluster on loopback, and under accelerate.

It shares the smaller dataset of scale.py. Run it with OMP_NUM_THREADS=1, so that a process means a core.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scale import SIZES, stored

from kinehub import Clips, load_dataset, parallel, zoo


@contextmanager
def cluster(workers, store=None):
    """With a `store` of their own, workers have no unpacked copy, and read the Parquet shards."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"KINEHUB_HOME": store} if store else {}}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as local:  # noqa: SIM117
        with parallel(cluster=local.scheduler_address):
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
        ways = {"n_jobs": parallel, "Dask, shared store": cluster, "Dask, Parquet shards": lambda n: cluster(n, store)}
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
    runs = []
    for launcher in ([sys.executable], [*accelerate, "--main_process_ip", "127.0.0.1"]):
        with TemporaryDirectory() as folder:
            subprocess.run([*launcher, __file__, folder], check=True, stderr=subprocess.DEVNULL)
            runs.append(dict(np.load(Path(folder, "run.npz"))))
    (one, two), losses = (run["seconds"] for run in runs), [run["losses"].round(4).tolist() for run in runs]
    print(f"fit st-gcn: {one:.1f} s on one, {two:.1f} s on two, {one / two:.2f}×; losses", *losses)


if __name__ == "__main__" and len(sys.argv) == 2:
    train(sys.argv[1])
elif __name__ == "__main__":
    predicting()
    training()
