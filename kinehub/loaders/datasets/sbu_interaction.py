"""SBU Kinect Interaction: 8 two-person interactions."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import sided
from kinehub.core.clip import Clip
from kinehub.core.folds import PAIR
from kinehub.loaders.builtin import Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import kinect_clip
from kinehub.loaders.sources import Files

_FILE = r"(s(\d\d)s(\d\d)/(\d\d)/\d+)/skeleton_pos\.txt"
_JOINTS = ("head", "neck", "torso", *sided("shoulder", "elbow", "hand"), *sided("hip", "knee", "foot"))
_ACTIONS = (
    "approaching", "departing", "kicking", "pushing", "shaking hands", "hugging", "exchanging objects", "punching",
)  # fmt: skip
_FOLDS = (
    {(1, 2), (3, 4), (5, 2), (6, 4)},
    {(2, 3), (2, 7), (3, 5), (5, 3)},
    {(1, 3), (1, 7), (7, 1), (7, 3)},
    {(2, 1), (2, 6), (3, 2), (3, 6)},
    {(4, 2), (4, 3), (4, 6), (6, 2), (6, 3)},
)


def _read(split_of: Callable[[int, int], str | None], files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_FILE):
        folder, first, second, action = match.groups()
        split = split_of(int(first), int(second))
        if split:
            stored = np.loadtxt(BytesIO(files[match[0]]), delimiter=",")[:, 1:].reshape(-1, 2, len(_JOINTS), 3)
            metres = stored * (-2.56, -1.92, 1.28) + (1.28, 0.96, 0)  # undoes the makers' normalisation
            name, label, pair = folder.replace("/", "_"), _ACTIONS[int(action) - 1], f"s{first}{PAIR}s{second}"
            yield split, kinect_clip(metres, _JOINTS, fps=15, id=name, label=label, subject=pair)


def _by_people(first: int, second: int) -> str | None:
    return by_parity(first) if first % 2 == second % 2 else None


def _by_fold(pairs: set[tuple[int, int]], first: int, second: int) -> str:
    return "test" if (first, second) in pairs else "train"


SBU_INTERACTION = Builtin(
    About(
        "SBU Kinect Interaction",
        "Kinect skeletons of 8 interactions between two people, by 21 ordered pairs of 7 people.",
        "Kiwon Yun, Jean Honorio, Debaleena Chattopadhyay, Tamara L. Berg and Dimitris Samaras, Stony Brook University",
        'Yun, Honorio, Chattopadhyay, Berg and Samaras, "Two-person Interaction Detection Using Body-Pose Features '
        'and Multiple Instance Learning", CVPR Workshops 2012',
        "http://vision.cs.stonybrook.edu/~kiwon/Datasets/SBU_Kinect_Interactions/",
        "The files state none, and others describe them as for research only. Ask the makers before redistributing.",
        limits=("The first person is not always the one who acts.", "Feet are often out of view and only estimated."),
    ),
    _FILE,
    {
        "cross-subject": Config(
            "Pairs of odd-numbered people train, pairs of even-numbered people test, and mixed pairs are dropped.",
            partial(_read, _by_people),
        ),
        **{
            f"fold-{number}": Config(
                f"All 282 clips, testing on the makers' fold {number} of 5. The same people are in training and test.",
                partial(_read, partial(_by_fold, pairs)),
            )
            for number, pairs in enumerate(_FOLDS, 1)
        },
    },
    "937cf18f5c34934ea143286d2d0dcf68bcac3619fc37eb34a1655915d9f35ea0",
    (
        github_commit(
            "fandulu/Keras-for-Co-occurrence-Feature-Learning-from-Skeleton-Data-for-Action-Recognition",
            "aedd8f564c937d48f0b8381d3f22ccdabbb88be3",
        ),
    ),
)
