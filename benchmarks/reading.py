"""Times `read` beside other libraries, on a small and a 100 MB file of C3D and BVH, and alone on the text formats.

    pip install ezc3d c3d pybvh bvhio
    python benchmarks/reading.py SMALL.c3d SMALL.bvh

The large files repeat the frames of the small ones. Times are the least processor time of a few runs, and end with
world positions in an array. A library counts only if its positions are those of `read`.
"""

import re
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import bvhio
import c3d
import ezc3d
import numpy as np
import pybvh

from kinehub import read, write

LARGE = 100_000_000


def by_kinehub(path: Path) -> np.ndarray:
    return read(path).values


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


def main(small_c3d: Path, small_bvh: Path, folder: Path) -> None:
    warnings.simplefilter("ignore")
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
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
