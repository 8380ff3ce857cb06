"""Time and private memory on synthetic clips of NTU-120's shape and number, and on a tenth of them.

Each job runs in a new process. All but the pickle and the fit are capped at 2 GB of private memory. The data takes
10 GB in the store, where it is kept for the next run: set KINEHUB_HOME to a scratch folder. Linux only.
"""

import atexit
import pickle
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np

from kinehub import Clips, list_datasets, load_dataset, save_dataset, zoo
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.core.home import cache_folder
from kinehub.transforms import TMP, Legendre, ToSkeleton

SIZES, CAP = (11_448, 114_480), 2 << 30


def synthetic(count):
    """120 classes: ten exercises, each with twelve waves added. A quarter of the clips have a second person."""
    random = np.random.default_rng(0)
    exercises = ToSkeleton([*KINECT_V2[:2], "head_tip", "head", *limbs(), "chest"])
    bases = list(exercises.transform(zoo.load("gaussian.ui-prmd").sample(500, random_state=0)))
    waves = random.normal(0, 0.05, (12, 25, 3))
    for start in range(0, count, 500):
        arrays, labels = [], []
        for base in bases[: count - start]:
            points, wave = base.positions[:, 0, [*range(21), 7, 7, 11, 11]], random.integers(12)
            points = points + np.sin(np.linspace(0, 6, len(points)))[:, None, None] * waves[wave]
            points += random.normal(0, 0.005, points.shape)
            arrays.append(np.stack([points, points[::-1] + (1 if random.random() < 0.25 else np.nan)], axis=1))
            labels.append(f"{base.label} {wave}")
        facts = {"labels": labels, "subjects": random.integers(106, size=len(arrays)), "ids": range(start, count)[:500]}
        yield Clips.from_arrays(arrays, joints=KINECT_V2, fps=30, unit="m", up="z", **facts).to_table()


def limbs():
    parts = ["upper_arm", "forearm", "hand", "collar"], ["upper_leg", "lower_leg", "foot", "toes"]
    return [f"{side}_{part}" for limb in parts for side in ("left", "right") for part in limb]


def stored(size):
    if f"scale-{size}" not in list_datasets():
        save_dataset(Clips.from_tables(synthetic(size)), f"scale-{size}")
    return load_dataset(f"scale-{size}", split="train")  # unpacks it, once


def prepare(job, name):
    """The work to time, and how often it repeats."""
    if job == "open":
        return lambda: Clips(load_dataset(name, split="train")), 1
    clips = Clips(load_dataset(name, split="train"))
    if job == "open pickle":  # a list of clips, which pyskl loads whole
        rows = ({"keypoint": np.array(clip.values), "label": clip.label} for clip in clips)
        with (path := cache_folder("scratch") / "clips.pkl").open("wb") as file:
            pickle.dump(list(rows), file)
        atexit.register(path.unlink)
        return lambda: pickle.load(path.open("rb")), 1
    if job == "random clip":
        rows = np.random.default_rng(0).integers(len(clips), size=20_000).tolist()
        return lambda: sum(len(clips[row].values) for row in rows), len(rows)
    if job == "predict":
        model = zoo.create("quick").fit(clips[:1000])
        return lambda: model.predict(clips), 1
    jobs = {"Legendre": Legendre().fit_transform, "TMP": TMP().fit_transform, "fit quick": zoo.create("quick").fit}
    return lambda: jobs[job](clips), 1


def private_megabytes():
    return next(int(line.split()[1]) for line in Path("/proc/self/status").open() if line.startswith("RssAnon")) / 1024


def run(job, name):
    if job not in ("open pickle", "fit quick"):
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    (work, repeats), peaks, finished = prepare(job, name), [], threading.Event()

    def watch():
        while not finished.wait(0.05):
            peaks.append(private_megabytes())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    work()
    seconds = (time.perf_counter() - start) / repeats
    finished.set()
    print(f"{job:12} {name:14} {seconds:10.3g} s {max([*peaks, private_megabytes()]):6.0f} MB", flush=True)


if __name__ == "__main__" and len(sys.argv) == 3:
    run(*sys.argv[1:])
elif __name__ == "__main__":
    for size in SIZES:
        stored(size)
    for job in ("open", "open pickle", "random clip", "Legendre", "TMP", "predict", "fit quick"):
        for size in SIZES:
            subprocess.run([sys.executable, __file__, job, f"scale-{size}"], check=False)
