"""quick beside aeon's MiniRocket and MultiRocket, which get the same body-frame clips. Needs the extra `bench`."""

import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketClassifier

from kinehub import Clips, load_dataset, zoo
from kinehub.zoo.features.channels import normalised

SETS = ("utd-mhad", "msr-action3d", "utkinect-action3d", "nw-ucla", "nw-ucla.cross-view", "ui-prmd", "sbu-interaction")


def body_frame(clips):
    return np.nan_to_num(normalised(clips.batch(), 32).stacked().reshape(len(clips), 32, -1).transpose(0, 2, 1))


def measure(model, train, labels, test, truth):
    start = time.perf_counter()
    predicted = model.fit(train, labels).predict(test)
    return 100 * np.mean(predicted == truth), time.perf_counter() - start


def compare(name):
    """Accuracy and seconds of each. The peers' time leaves out the preprocessing; quick's includes it."""
    train, test = (Clips(load_dataset(name, split=split)) for split in ("train", "test"))
    labels, truth = train.labels.astype(str), test.labels.astype(str)
    rows = [measure(zoo.create("quick"), train, labels, test, truth)]
    for peer in (MiniRocketClassifier, MultiRocketClassifier):
        rows.append(measure(peer(n_jobs=-1, random_state=0), body_frame(train), labels, body_frame(test), truth))
    return rows


if __name__ == "__main__":
    compare("demo-exercises")  # compiles the peers
    results = np.array([compare(name) for name in SETS])
    overall = np.column_stack([results[..., 0].mean(axis=0), results[..., 1].sum(axis=0)])
    print(f"{'':22}{'quick':>16}{'MiniRocket':>16}{'MultiRocket':>16}")
    for name, rows in zip([*SETS, "mean, total"], [*results, overall], strict=True):
        print(f"{name:22}" + "".join(f"{accuracy:7.1f} %{seconds:5.1f} s" for accuracy, seconds in rows))
