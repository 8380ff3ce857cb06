"""Times `read` beside other libraries, on a small and a 100 MB file of C3D and BVH, and alone on the text formats.

    pip install ezc3d c3d pybvh bvhio mvnx openpyxl pandas tables
    python benchmarks/reading.py SMALL.c3d SMALL.bvh
    python benchmarks/reading.py --files FILE...
    python benchmarks/reading.py --against OTHER_CHECKOUT FILE...

`--files` times files as they are, each beside the usual way to load its format. `--against` times them beside another
version of kinehub, in alternating processes.

The large files repeat the frames of the small ones. Times are the least processor time of a few runs, and end with
world positions in an array. A library counts only if its positions are those of `read`.
"""

import json
import os
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import bvhio
import c3d
import ezc3d
import h5py
import mvnx
import numpy as np
import pandas as pd
import pybvh
from scipy.io import loadmat

from kinehub import read, write

LARGE = 100_000_000


def by_kinehub(path: Path) -> np.ndarray:
    return read(path, fps=rate_for(path)).values


@cache
def rate_for(path: Path) -> float | None:
    """A rate for a file that holds none."""
    try:
        read(path)
    except ValueError:
        return 30
    return None


def by_ezc3d(path: Path) -> np.ndarray:
    return ezc3d.c3d(str(path))["data"]["points"][:3].T


def by_c3d(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        points = np.array([points for _, points, _ in c3d.Reader(file).read_frames()])
    return np.where(points[..., 3:4] < 0, np.nan, points[..., :3])


def by_pybvh(path: Path) -> np.ndarray:
    return pybvh.read_bvh_file(path).joint_positions()


def by_bvhio(path: Path) -> np.ndarray:
    root = bvhio.readAsHierarchy(str(path))
    joints = [joint for joint, _, _ in root.layout()]
    frames = range(root.getKeyframeRange()[1] + 1)
    return np.array([root.loadPose(frame) and [list(joint.PositionWorld) for joint in joints] for frame in frames])


def by_hdf5(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        if "tracks" in file:
            return file["tracks"][0].T
    table = pd.read_hdf(path)
    axes = [axis for axis in "xyz" if axis in table.columns.get_level_values(-1)]
    return np.dstack([table.xs(axis, axis=1, level=-1) for axis in axes])


def by_openpyxl(path: Path) -> np.ndarray:
    return pd.read_excel(path).filter(regex="(?i)[ _][xyz]$").to_numpy()


def by_pandas(path: Path) -> np.ndarray:
    return pd.read_csv(path, header=None).to_numpy()


def by_numpy(path: Path) -> np.ndarray:
    return np.load(path)


def by_scipy(path: Path) -> np.ndarray:
    return [*loadmat(path).values()][-1]


def by_mvnx(path: Path) -> np.ndarray:
    return mvnx.load(str(path)).position


def by_json(path: Path) -> np.ndarray:
    return np.array([detection["keypoints"] for detection in json.loads(path.read_bytes())])


PEERS = {
    ".c3d": by_ezc3d,
    ".bvh": by_bvhio,
    ".h5": by_hdf5,
    ".xlsx": by_openpyxl,
    ".csv": by_pandas,
    ".npy": by_numpy,
    ".mat": by_scipy,
    ".mvnx": by_mvnx,
    ".json": by_json,
}


def timed(reader: Callable[[Path], np.ndarray], path: Path) -> tuple[float, np.ndarray]:
    times: list[float] = []
    while len(times) < 20 and sum(times) < 1:
        start = time.process_time()
        points = reader(path)
        times.append(time.process_time() - start)
    return min(times), points


def compare(path: Path, *peers: Callable[[Path], np.ndarray]) -> None:
    ours, _ = timed(by_kinehub, path)
    print(f"{path.name}, {path.stat().st_size / 1e6:.2f} MB: kinehub {ours * 1000:.1f} ms", flush=True)
    for peer in peers:
        expected = read(path, up="z", unit="m").values[:, 0]  # as the file holds them
        try:
            seconds, points = timed(peer, path)
        except Exception as error:
            print(f"  {peer.__name__[3:]} fails: {error}")
            continue
        tolerance = 1e-4 * np.nanmax(abs(expected))
        agrees = points.shape == expected.shape and np.allclose(points, expected, atol=tolerance, equal_nan=True)
        print(f"  {peer.__name__[3:]} {seconds * 1000:.1f} ms, {seconds / ours:.1f} times as long; agrees: {agrees}")


def compare_files(paths: list[Path]) -> None:
    """The peers only load numbers, in the file's own arrangement."""
    for path in paths:
        peer = PEERS[path.suffix]
        ours, theirs = timed(by_kinehub, path)[0], timed(peer, path)[0]
        print(f"{path.name}: kinehub {ours * 1000:.1f} ms, {peer.__name__[3:]} {theirs * 1000:.1f} ms", flush=True)


def compare_versions(other: Path, paths: list[Path]) -> None:
    versions = {"this": Path(__file__).parents[1], "other": other}
    runs: dict[str, list[list[float]]] = {name: [] for name in versions}
    for name in [*versions] * 2:
        command = [sys.executable, __file__, "--times", *map(str, paths)]
        search = os.pathsep.join([str(versions[name].absolute()), os.environ.get("PYTHONPATH", "")])
        runs[name].append(json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": search})))
    for path, ours, theirs in zip(paths, np.min(runs["this"], axis=0), np.min(runs["other"], axis=0), strict=True):
        print(f"{path.name}: {ours * 1000:.2f} ms, the other {theirs * 1000:.2f} ms, ratio {ours / theirs:.2f}")


def main(small_c3d: Path, small_bvh: Path, folder: Path) -> None:
    compare(small_c3d, by_ezc3d, by_c3d)
    compare(small_bvh, by_pybvh, by_bvhio)

    clip = read(small_c3d)
    frames = 60_000  # the other libraries stop at 65,535
    joints = LARGE // 16 // frames + 1
    values = clip.values[np.arange(frames) % len(clip.values)][:, :, np.arange(joints) % len(clip.joints)]
    names = (*clip.joints, *(f"M{index}" for index in range(joints)))[:joints]
    large = replace(clip, values=values, joints=names, events=())
    write(large, folder / "large.c3d")
    compare(folder / "large.c3d", by_ezc3d, by_c3d)

    head, step, rows = re.split(rb"Frames:\s*\d+\s*(Frame Time:.*\n)", small_bvh.read_bytes())
    lines = rows.strip().splitlines() * (LARGE // len(rows) + 1)
    (folder / "large.bvh").write_bytes(b"%sFrames: %d\n%s%s\n" % (head, len(lines), step, b"\n".join(lines)))
    compare(folder / "large.bvh", by_pybvh)  # bvhio would take minutes

    for name in ("large.trc", "large.csv"):
        write(replace(large, values=values[:36_000]), folder / name)
        compare(folder / name)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    mode, files = sys.argv[1], [*map(Path, sys.argv[2:])]
    if mode == "--files":
        compare_files(files)
    elif mode == "--against":
        compare_versions(files[0], files[1:])
    elif mode == "--times":  # one process of --against
        print(json.dumps([timed(by_kinehub, path)[0] for path in files]))
    else:
        with TemporaryDirectory() as scratch:
            main(Path(mode), files[0], Path(scratch))
