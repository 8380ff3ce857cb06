"""Test accuracy of the skeleton networks over three seeds. It takes over an hour on one core.

With `overfit FOLDER`, it instead trains the presets on a few NTU files, and scores them on the same.
"""

import sys

import numpy as np

from kinehub import Clips, load_dataset, zoo
from kinehub.analysis.papers.taylor_study import untrained_cells

SETS = (
    "utd-mhad", "msr-action3d", "nw-ucla.cross-view-published", "nw-ucla.cross-view", "sbu-interaction",
    "ui-prmd.correctness",
)  # fmt: skip


def measure(model, name):
    train, test = (Clips(load_dataset(name, split=split)) for split in ("train", "test"))
    scores, alone = [], []
    for seed in range(3):
        scores.append(100 * model.set_params(random_state=seed).fit(train).score(test))
        if hasattr(model, "quick_"):
            model.quick_ = None
            alone.append(100 * model.score(test))
    line = f"{name} {model}: mean {np.mean(scores):.1f} of {np.round(scores, 1)}"
    print(line + (f"; without the partner {np.mean(alone):.1f}" if alone else ""), flush=True)


def overfit(source):
    clips = Clips(list(load_dataset("ntu-60.partial", source=source).values()))
    for architecture, settings in {
        "st-gcn": {"epochs": 200, "learning_rate": 0.02},
        "hyperformer": {"epochs": 60},
    }.items():
        model = zoo.create(architecture, preset="ntu", **settings).fit(clips)
        print(architecture, f"gets {model.score(clips):.0%} of {len(clips)} clips right", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["overfit"]:
        sys.exit(overfit(sys.argv[2]))
    for name in SETS:
        measure(zoo.create("hybrid"), name)
        measure(zoo.create("quick"), name)
    for cell in untrained_cells().values():
        measure(cell, "utd-mhad")
