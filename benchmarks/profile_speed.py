"""Processor time of Profile against NumPy and SciPy clip by clip, and of 1,000 samples from each shipped generator."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from kinehub import Clips, zoo
from kinehub.transforms import Profile

GENERATORS = ("flow", "cvq-vae", "cvae", "cgan", "cwgan")


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def clip_by_clip(paths: list[np.ndarray]) -> None:
    for path in paths:
        norms = [np.linalg.norm(path := np.gradient(path, 1 / 120, axis=0, edge_order=2), axis=1) for _ in range(3)]
        CubicSpline(np.linspace(0, 1, len(path)), uniform_filter1d(norms, 5), axis=1)(np.linspace(0, 1, 128))


random = np.random.default_rng(0)
for count in (100, 5000):
    paths = [random.normal(size=(frames, 3)).cumsum(axis=0) for frames in random.integers(60, 240, count)]
    clips = Clips.from_arrays([path[:, None] for path in paths], joints=["wrist"], fps=120)
    ours, theirs = seconds(partial(Profile(frames=128).transform, clips)), seconds(partial(clip_by_clip, paths))
    print(f"Profile, {count} clips: {ours:.3f} s, {theirs / ours:.1f} times as fast as clip by clip")
for name in (name for name in zoo.list_models() if name.partition(".")[0] in GENERATORS):
    print(f"1,000 samples of {name}: {seconds(partial(zoo.load(name).sample, 1000)):.2f} s")
