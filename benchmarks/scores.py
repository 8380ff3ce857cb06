"""Scores and sizes for held-out people, and short actions in long clips.

`--peers` times quick-regressor beside aeon's MiniRocket instead, and needs the extra `bench`.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.analysis.evaluation.result import of_clips
from kinehub.zoo.features.channels import normalised


def by_person(architecture, dataset, folds, target=None):
    """The result for everyone, and for the people of the split test, on whom no setting was chosen."""
    data = load_dataset(dataset)
    result = analysis.cross_validate(zoo.create(architecture), list(data.values()), folds=folds, target=target)
    print(f"{architecture} on {dataset}: {result.headline()}")
    print(f"    test people alone: {of_clips(result, np.isin(result.ids, data['test']['id'])).headline()}", flush=True)
    return result


def sizes_as_scores():
    result = by_person("quick-regressor", "reach-to-grasp", 8, "size_cm")
    sizes = np.unique(result.actual)
    nearest = sizes[abs(result.predicted[:, None] - sizes).argmin(axis=1)]
    print(f"    the nearest size is right for {np.mean(nearest == result.actual):.1%}")


def among_rests(clips, seed):
    """Each clip at a random place in 20 s, with its first and last posture held under 5 mm of jitter."""
    random = np.random.default_rng(seed)
    for clip in clips:
        spare = int(20 * clip.fps) - len(clip.values)
        before = random.integers(spare)
        values = np.pad(clip.values, [(before, spare - before), (0, 0), (0, 0), (0, 0)], "edge")
        yield replace(clip, values=values + 0.005 * random.standard_normal(values.shape, np.float32))


def short_actions():
    train, test = map(Clips, load_dataset("utd-mhad").values())
    long_train, long_test = Clips(among_rests(train, 0)), Clips(among_rests(test, 1))
    on_cut, on_long = zoo.create("quick").fit(train), zoo.create("quick").fit(long_train)
    print(
        f"quick on utd-mhad: {on_cut.score(test):.1%} as it is, {on_long.score(long_test):.1%} within 20 s of rest, "
        f"and {on_cut.score(long_test):.1%} there if trained on the cut clips"
    )


def peers():
    """Fit on the split train and predict the split test. The peer gets its clips ready, and gives no intervals."""
    from aeon.regression.convolution_based import MiniRocketRegressor

    def series(clips):
        return np.nan_to_num(normalised(clips.batch(), 32).stacked().reshape(len(clips), 32, -1).transpose(0, 2, 1))

    train, test = (
        clips[np.isfinite(clips.column("score"))] for clips in map(Clips, load_dataset("remap-sit-to-stand").values())
    )
    contenders = {
        "quick-regressor": (lambda: zoo.create("quick-regressor"), train, test),
        "MiniRocket": (lambda: MiniRocketRegressor(random_state=0), series(train), series(test)),
    }
    for name, (create, known, new) in contenders.items():
        seconds = []
        for _ in range(4):  # the first compiles the peer
            start = time.perf_counter()
            predicted = create().fit(known, train.column("score")).predict(new)
            seconds.append(time.perf_counter() - start)
        error, rank = abs(predicted - test.column("score")).mean(), spearmanr(predicted, test.column("score"))[0]
        print(f"{name}: {min(seconds):.2f} s, MAE {error:.2f}, Spearman {rank:.2f}")


if __name__ == "__main__":
    if "--peers" in sys.argv:
        peers()
    else:
        for architecture in ("quick-regressor", "transfer-regressor"):
            by_person(architecture, "remap-sit-to-stand", 24, "score")
        by_person("quick-regressor", "remap-sit-to-stand", 5, "score")
        by_person("quick-regressor", "remap-sit-to-stand.recordings", 5, "score")
        by_person("quick", "reach-to-grasp", 8)
        by_person("quick", "reach-to-grasp.recordings", 8)
        sizes_as_scores()
        short_actions()
