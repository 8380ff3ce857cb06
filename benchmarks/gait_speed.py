"""From a folder of 100 C3D trials to a table of strides, beside ezc3d with Zeni's method in NumPy and SciPy.

    pip install ezc3d
    python benchmarks/gait_speed.py

Needs KINEHUB_SOURCES, with gait-lab. The trials are copies of those with Plug-in Gait's names, which the baseline
knows. Times are the least processor time of three runs on one core, without imports.
"""

import os
import time
import warnings
from collections.abc import Callable
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import ezc3d
import numpy as np
import polars as pl
from scipy.signal import butter, find_peaks, sosfiltfilt

from kinehub import read
from kinehub.analysis import strides
from kinehub.loaders.sources import Files

TRIALS = r"(?:biomechzoo|aged|gaitalytics)/\w+\.c3d|btk/PiG\w+\.c3d"


def baseline(paths: list[Path]) -> pl.DataFrame:
    """Strikes where the heel is farthest ahead of the pelvis, and offs where the toe is farthest behind."""
    rows = []
    for path in paths:
        file = ezc3d.c3d(str(path))
        names, fps = file["parameters"]["POINT"]["LABELS"]["value"], file["header"]["points"]["frame_rate"]
        wanted = [names.index(name) for name in ("LASI", "RASI", "LHEE", "LTOE", "RHEE", "RTOE")]
        points = np.nan_to_num(file["data"]["points"][:2, wanted]) / 1000
        left, right, *feet = sosfiltfilt(butter(2, 10, fs=fps, output="sos"), points).transpose(1, 0, 2)
        ahead, pelvis = (left - right)[::-1] * [[1], [-1]], (left + right) / 2
        for side, heel, toe in (("left", *feet[:2]), ("right", *feet[2:])):
            strikes, _ = find_peaks(((heel - pelvis) * ahead).sum(axis=0), distance=0.6 * fps)
            offs, _ = find_peaks(((pelvis - toe) * ahead).sum(axis=0), distance=0.6 * fps)
            for start, end in pairwise(strikes):
                length, seconds = np.linalg.norm(heel[:, end] - heel[:, start]), (end - start) / fps
                stance = (min(offs[offs > start], default=np.nan) - start) / fps
                rows.append((path.stem, side, seconds, length, length / seconds, float(stance)))
    return pl.DataFrame(rows, ["id", "side", "stride_time", "stride_length", "speed", "stance_time"], orient="row")


def seconds(work: Callable[[], pl.DataFrame]) -> tuple[float, int]:
    times = []
    for _ in range(3):
        start = time.process_time()
        table = work()
        times.append(time.process_time() - start)
    return min(times), len(table)


warnings.simplefilter("ignore")
with TemporaryDirectory() as folder, Files([Path(os.environ["KINEHUB_SOURCES"], "gait-lab")], TRIALS) as files:
    paths = [Path(folder, f"trial{number}.c3d") for number in range(100)]
    for path, content in zip(paths, islice(cycle(list(files.values())), 100), strict=True):
        path.write_bytes(content)
    for name, work in {
        "ezc3d and NumPy, from the markers": lambda: baseline(paths),
        "kinehub, from the markers": lambda: strides(map(read, paths), "markers"),
        "kinehub, from the stored events": lambda: strides(map(read, paths)),
    }.items():
        print("{}: {:.2f} s for {} strides".format(name, *seconds(work)))
