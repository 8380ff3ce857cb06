"""`transfer` on five sets that the encoder never saw. Needs KINEHUB_SOURCES.

few          from one example of each class and from three, in 3D and projected to 2D, beside `quick`
elsewhere    the general classifier, trained again without each set in turn; needs all its datasets
unfamiliar   what `quick.ui-prmd` says of UTD-MHAD
all          with all training data
"""

import shlex
import sys
from dataclasses import replace

import numpy as np

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.zoo.encoders.pooling import read_mapping

SETS = ("utd-mhad", "msr-action3d", "utkinect-action3d", "ui-prmd.correct", "nw-ucla")
DRAWS = 6


def whole(name):
    return Clips(list(load_dataset(name).values()))


def filmed(clips):
    """The clips as the sensor's own camera would see them, without depth."""
    flat = (
        replace(clip, values=clip.values[..., [0, 2]] * np.float32([300, -300]), unit="px", up="-y") for clip in clips
    )
    return Clips(list(flat))


def draws(clips, people):
    """One clip of each class from each of some people, and all clips of everyone else."""
    random = np.random.default_rng(0)
    for _ in range(DRAWS):
        order = list(random.permutation(np.unique(clips.subjects)))
        rank = np.array([order.index(subject) for subject in clips.subjects])
        examples = [
            random.choice(np.flatnonzero((clips.labels == label) & (rank == person)))
            for label in np.unique(clips.labels)
            for person in np.unique(rank[clips.labels == label])[:people]  # the next one, if someone lacks the class
        ]
        yield np.array(examples), np.flatnonzero(~np.isin(rank, rank[examples]))


def show(title, figures):
    print(
        f"{title:28}",
        *(f"{100 * figure:5.1f}" for figure in figures),
        f" mean {100 * np.mean(figures):.1f}",
        flush=True,
    )


def few():
    sets = [whole(name) for name in SETS]
    for architecture, people, view in [
        ("transfer", 1, "3D"),
        ("transfer", 3, "3D"),
        ("transfer", 1, "2D"),
        ("quick", 1, "3D"),
        ("quick", 3, "3D"),
    ]:
        figures = []
        for clips in sets if view == "3D" else map(filmed, sets):
            model = zoo.create(architecture)
            figures.append(np.mean([model.fit(clips[one]).score(clips[rest]) for one, rest in draws(clips, people)]))
        show(f"{architecture}, from {people}, {view}", figures)


def elsewhere():
    general, mapping = zoo.load("transfer.everyday"), read_mapping("everyday")
    command = shlex.split(general.command_)
    sets, most = {name: whole(name) for name in mapping}, int(command[command.index("--most") + 1])
    rows = []
    for tested in SETS:
        others = {name: clips for name, clips in sets.items() if name != tested}
        model = zoo.create("transfer", **general.get_params()).fit(zoo.pool(others, mapping, most))
        clips = zoo.pool({tested: sets[tested]}, mapping)
        likeliest, given = model.predict(clips), analysis.label(model, clips)["predicted"].to_numpy()
        classes = [clips.labels == label for label in np.unique(clips.labels) if label != "unfamiliar"]
        is_labelled = np.isin(given, model.classes_)
        outcomes = (likeliest == clips.labels, given == clips.labels, is_labelled & (given != clips.labels))
        rows.append([np.mean([outcome[members].mean() for members in classes]) for outcome in outcomes])
        rows[-1].append(is_labelled[clips.labels == "unfamiliar"].mean())
    for title, figures in zip(("recall", "right", "wrong", "unknown but labelled"), np.transpose(rows), strict=True):
        show(title, figures)


def unfamiliar():
    model = zoo.load("quick.ui-prmd")
    for name, clips in (("utd-mhad", whole("utd-mhad")), ("its test split", load_dataset("ui-prmd", split="test"))):
        share = analysis.label(model, clips)["predicted"].is_in(list(model.classes_)).mean()
        print(f"quick.ui-prmd labels {share:.1%} of {name}")


def all_data():
    for steps in (0, 1000):
        for name in ("nw-ucla", "nw-ucla.cross-view-published", "msr-action3d", "pathological-gait"):
            splits = load_dataset(name)
            accuracy = zoo.create("transfer", steps=steps).fit(splits["train"]).score(splits["test"])
            print(f"transfer, steps={steps}, {name}: {accuracy:.1%}", flush=True)


if __name__ == "__main__":
    parts = {"few": few, "elsewhere": elsewhere, "unfamiliar": unfamiliar, "all": all_data}
    for part in sys.argv[1:] or parts:
        parts[part]()
