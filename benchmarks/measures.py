"""The speed of `measures`; `compare_curves` beside spm1d; and how often comparisons find an effect that is not there.

    pip install spm1d
    python benchmarks/measures.py [speed] [spm1d] [chance]

Times are processor time on one core, without imports.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d

from kinehub import Clips, load_dataset
from kinehub.analysis import compare_curves, compare_measures, joint_angles, measures

STUDIES = 1000
random = np.random.default_rng(0)


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed() -> None:
    demo = Clips(load_dataset("demo-exercises", split="train"))
    measures(demo[:2])
    print(f"Synthetic skeletons of {len(demo.joints)} joints and {demo.lengths.mean():.0f} frames")
    for count in (2_500, 10_000):
        clips = demo[np.arange(count) % len(demo)]
        whole, point = seconds(partial(measures, clips)), seconds(partial(measures, clips, angles=False))
        print(f"  {count} clips: {whole:.2f} s; without angles {point:.2f} s")
    print(f"  joint_angles alone, a clip at a time: {100 * seconds(partial(joint_angles, demo[:100])):.0f} s for 10000")


def fields(*shape: int) -> np.ndarray:
    """Smooth random curves of 101 points, with a standard deviation of about 1."""
    return 5 * gaussian_filter1d(random.normal(size=(*shape, 101)), 7, mode="wrap")


def cycles_of(a: list[np.ndarray], b: list[np.ndarray], paired: bool) -> pl.DataFrame:
    """From each person's strides × 101."""
    counts = [each.size for each in (*a, *b)]
    people = np.arange(len(counts)) % (len(a) if paired else len(counts))
    columns = {"subject": people.repeat(counts), "label": np.repeat([0] * len(a) + [1] * len(b), counts)}
    return pl.DataFrame(columns | {"percent": np.arange(sum(counts)) % 101, "knee": np.concatenate([*a, *b]).ravel()})


def beside_spm1d() -> None:
    from spm1d.stats import nonparam

    def theirs(a: np.ndarray, b: np.ndarray, paired: bool, iterations: int):
        test = (nonparam.ttest_paired if paired else nonparam.ttest2)(b, a)
        return test.inference(0.05, two_tailed=True, iterations=iterations, force_iterations=True)

    effect = 1.8 * np.exp(-(((np.arange(101) - 60) / 12) ** 2))
    designs = [(True, 10, 10, -1), (True, 20, 20, 10_000), (False, 7, 7, -1), (False, 12, 20, 10_000)]
    for paired, size_a, size_b, iterations in designs:
        a, b = fields(size_a), fields(size_b) + effect * (1 if size_a > 7 else 1.5)
        cycles = cycles_of(list(a[:, None]), list(b[:, None]), paired)
        ours, peer = compare_curves(cycles), theirs(a, b, paired, iterations)
        own_time = seconds(partial(compare_curves, cycles), 3)
        peer_time = seconds(partial(theirs, a, b, paired, iterations), 2)
        same = np.mean((ours.tests["p_adjusted"] <= 0.05).to_numpy() == (np.abs(peer.z) > np.abs(peer.zstar).max()))
        print(
            f"{'paired' if paired else 'groups'} {size_a} and {size_b}, {ours.contrasts['permutations'][0]} "
            f"permutations: t within {np.abs(ours.tests['t'].to_numpy() - peer.z).max():.0e}; threshold "
            f"{ours.contrasts['threshold'][0]:.3f} against {np.abs(peer.zstar).max():.3f}; same verdict at {same:.0%} "
            f"of points; stretches {ours.stretches['start', 'end'].rows()} against "
            f"{[np.round(cluster.endpoints, 1).tolist() for cluster in peer.clusters]}; "
            f"{1000 * own_time:.0f} ms against {1000 * peer_time:.0f} ms"
        )


def chance() -> None:
    for paired, people, most in [(True, 10, 1), (True, 8, 40), (False, 5, 40)]:
        curves = tables = 0
        for _ in range(STUDIES):
            own = fields(2, people) + paired * fields(people)
            a, b = ([each + 0.3 * fields(random.integers(most // 4, most) + 1) for each in level] for level in own)
            cycles = cycles_of(a, b, paired)
            curves += len(compare_curves(cycles).stretches) > 0
            table = cycles.filter(percent=0).with_columns(
                **{f"at_{n}": cycles.filter(percent=n)["knee"] for n in range(20, 100, 20)}
            )
            tables += (compare_measures(table.drop("percent"))["p_adjusted"] <= 0.05).any()
        print(
            f"No effect, {'paired' if paired else 'groups'} of {people} with up to {most} strides each, {STUDIES} "
            f"studies: curves {curves / STUDIES:.1%}, five measures {tables / STUDIES:.1%}"
        )


warnings.simplefilter("ignore")
PARTS = {"speed": speed, "spm1d": beside_spm1d, "chance": chance}
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
