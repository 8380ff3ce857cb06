"""NTU RGB+D 60 and 120."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.terms import RESEARCH_ONLY
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import Builtin, Config
from kinehub.loaders.datasets.ntu_actions import ACTIONS
from kinehub.loaders.formats.ntu import parse_bodies, real_bodies
from kinehub.loaders.sources import Files

_NAME = r"S(?P<setup>\d{3})C(?P<camera>\d{3})P(?P<person>\d{3})R\d{3}A(?P<action>\d{3})"
_MISSING = r"NTU_RGBD(?:120)?_samples_with_missing_skeletons\.txt"
_TRAINING_PEOPLE = {
    1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50, 52, 53, 54, 55, 56,
    57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91, 92, 93, 94, 95, 97, 98, 100, 103,
}  # fmt: skip


def _read(classes: int, field: str, trains: Callable[[int], bool], files: Files) -> Iterator[tuple[str, Clip]]:
    left_out = {name for match in files.matching(_MISSING) for name in files[match[0]].decode("latin-1").split()}
    for match in files.matching(rf"{_NAME}\.skeleton"):
        name, action = match[0].removesuffix(".skeleton"), int(match["action"])
        if name in left_out or not 1 <= action <= classes:
            continue
        bodies = real_bodies(parse_bodies(files[match[0]], match[0]))
        if bodies.shape[1]:
            pair = np.pad(bodies, [(0, 0), (0, 2 - bodies.shape[1]), (0, 0), (0, 0)], constant_values=np.nan)
            clip = Clip.from_array(
                pair, joints=KINECT_V2, fps=30, unit="m", up="y", id=name, label=ACTIONS[action - 1],
                subject=f"p{match['person']}", recording=re.sub(r"C\d+", "", name),
                extra={"setup": int(match["setup"]), "camera": int(match["camera"])},
            )  # fmt: skip
            yield "train" if trains(int(match[field])) else "test", clip


def _ntu(classes: int, citation: str, config: str, protocol: str, field: str, trains: Callable[[int], bool]) -> Builtin:
    about = About(
        f"NTU RGB+D {classes}",
        f"Kinect v2 skeletons of {classes} daily, medical and two-person actions, each seen by three cameras.",
        "The ROSE Lab, Nanyang Technological University",
        citation,
        "https://rose1.ntu.edu.sg/dataset/actionRecognition/",
        "By request to the makers, for academic research. It may not be redistributed.",
        limits=(
            "The loader was tried on six real files, not on the full set, and checks no digest. The list of training "
            "people is the customary one and has not been compared with the paper's.",
            "Files without any body are left out, as are those in the makers' list of missing skeletons if it lies "
            "beside them.",
            "Brief and furniture-shaped bodies are removed. The one that moves most is first; an absent second is NaN.",
        ),
    )
    by_person = partial(_read, classes, "person", _TRAINING_PEOPLE.__contains__)
    configs = {
        "cross-subject": Config("The makers' split by performer.", by_person),
        config: Config(f"{protocol} The same people are in both.", partial(_read, classes, field, trains)),
    }
    return Builtin(about, rf"{_NAME}\.skeleton|{_MISSING}", configs, license=RESEARCH_ONLY)


NTU_60 = _ntu(
    60,
    'Shahroudy, Liu, Ng and Wang, "NTU RGB+D: A Large Scale Dataset for 3D Human Activity Analysis", CVPR 2016',
    "cross-view", "Cameras 2 and 3 train and camera 1 tests.", "camera", lambda camera: camera != 1,
)  # fmt: skip
NTU_120 = _ntu(
    120,
    'Liu et al., "NTU RGB+D 120", IEEE TPAMI 42(10), 2020',
    "cross-setup", "Even setups train and odd ones test.", "setup", lambda setup: setup % 2 == 0,
)  # fmt: skip
