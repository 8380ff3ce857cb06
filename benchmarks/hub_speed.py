"""Pushing and loading synthetic clips with kinehub and with plain `datasets`, against the tests' double of the Hub."""

import os
import runpy
import tempfile
import time
from pathlib import Path

double = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "hub" / "double.py"))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def first_row(load, name):
    return next(iter(load(name, split="train", streaming=True)))


def compare(hub, count):
    import datasets

    from kinehub import load_dataset, push_dataset, zoo

    datasets.config.USE_PARQUET_EXPORT = False  # a service beside the Hub
    datasets.disable_progress_bars()
    data = zoo.load("gaussian.ui-prmd").sample(count, random_state=0)
    ours, plain = f"lab/kinehub-{count}", f"lab/plain-{count}"
    jobs = {
        "push": (lambda: push_dataset(data, ours), lambda: data.push_to_hub(plain)),
        "first row": (lambda: first_row(load_dataset, ours), lambda: first_row(datasets.load_dataset, plain)),
        "first load": (lambda: load_dataset(ours), lambda: datasets.load_dataset(plain)),
        "cached load": (lambda: load_dataset(ours), lambda: datasets.load_dataset(plain)),
    }
    for job, works in jobs.items():
        own, other = map(seconds, works)
        print(f"{count:6} clips, {job:12} kinehub {own:6.2f} s, datasets {other:6.2f} s, ratio {other / own:.1f}")
    own, other = (sum(map(len, hub.repos["dataset", name].files.values())) / 1e6 for name in (ours, plain))
    print(f"{count:6} clips, {'sent':12} kinehub {own:6.1f} MB, datasets {other:5.1f} MB")


if __name__ == "__main__":
    with double["Hub"]() as hub, tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
            del os.environ[name]
        os.environ.update(hub.environment(folder), KINEHUB_HOME=folder)
        double["confine"](hub.url)
        for count in (10, 300, 10_000):  # the first run pays for imports
            compare(hub, count)
