"""MSR Action3D: 20 actions by 10 people."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import paired
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import kinect_clip
from kinehub.loaders.parsing.recording import zeros_as_missing
from kinehub.loaders.sources import Files

_FILE = r"(a(\d\d)_s(\d\d)_e\d\d)_skeleton3D\.txt"
_JOINTS = (
    *paired("shoulder"), "neck", "spine", *paired("hip"), "hip_center",
    *paired("elbow", "wrist", "hand", "knee", "ankle", "foot"), "head",
)  # fmt: skip
_ACTIONS = (
    "high arm wave", "horizontal arm wave", "hammer", "hand catch", "forward punch", "high throw", "draw x",
    "draw tick", "draw circle", "hand clap", "two hand wave", "side boxing", "bend", "forward kick", "side kick",
    "jogging", "tennis swing", "tennis serve", "golf swing", "pick up and throw",
)  # fmt: skip
_UNUSABLE = {
    "a02_s03_e02", "a04_s03_e01", "a07_s04_e01", "a13_s09_e01", "a13_s09_e02",
    "a13_s09_e03", "a14_s03_e01", "a20_s07_e01", "a20_s07_e03", "a20_s10_e03",
}  # fmt: skip


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_FILE):
        name, action, subject = match.groups()
        if name not in _UNUSABLE:
            table = np.loadtxt(BytesIO(files[match[0]]), np.float32).reshape(-1, 1, len(_JOINTS), 4)
            points, confidence = zeros_as_missing(table[..., :3]), table[..., 3]
            metadata = {"id": name, "label": _ACTIONS[int(action) - 1], "subject": f"s{subject}"}
            yield by_parity(int(subject)), kinect_clip(points, _JOINTS, fps=15, confidence=confidence, **metadata)


MSR_ACTION3D = Builtin(
    About(
        "MSR Action3D",
        "Depth-camera skeletons of 20 game-control actions, by 10 people in up to 3 repetitions each.",
        "Wanqing Li, Zhengyou Zhang and Zicheng Liu, Microsoft Research",
        'Li, Zhang and Liu, "Action Recognition Based on a Bag of 3D Points", CVPR Workshops 2010',
        "https://sites.google.com/view/wanqingli/data-sets/msr-action3d",
        NO_TERMS,
        limits=(
            "It holds the 557 of 567 clips that Wang, Liu, Wu and Yuan found usable (CVPR 2012).",
            "Untracked frames are NaN. The fitted skeleton is larger than life.",
            "The files do not name the sides; left and right follow from the actors' use of the right limb.",
            "Papers differ in split and clip list, so their figures often cannot be compared.",
        ),
    ),
    _FILE,
    {"cross-subject": Config(f"The makers' split, over all 20 classes. {EVEN_SUBJECTS}", _read)},
    "d0c4a210dcb56ece91dcb299d9050af29ceb8273f1b214f0ae80723bead7e746",
    (github_commit("JeslieHCI/UTKinect_3", "590aede4d94d2f2f90b633bb4cefb5a50bb2996d"),),
)
