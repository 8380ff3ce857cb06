"""NTU RGB+D 60 and 120."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.terms import RESEARCH_ONLY
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.core.progress import progress
from kinehub.loaders.builtin import Builtin, Config
from kinehub.loaders.datasets.kinect import kinect_clip
from kinehub.loaders.datasets.ntu_actions import ACTIONS
from kinehub.loaders.formats.ntu import parse_bodies, real_bodies
from kinehub.loaders.sources import Files

_NAME = r"S(?P<setup>\d{3})C(?P<camera>\d{3})P(?P<person>\d{3})R\d{3}A(?P<action>\d{3})"
_MISSING = r"NTU_RGBD(?:120)?_samples_with_missing_skeletons\.txt"
_TRAINING_PEOPLE = {
    1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50, 52, 53, 54, 55, 56,
    57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91, 92, 93, 94, 95, 97, 98, 100, 103,
}  # fmt: skip
_LISTS = "https://github.com/shahroudy/NTURGB-D/blob/ac2ebc87e6e9777ea6bac67e65e53b325b903f74/Matlab"
_LIST_NAMES = {
    60: "NTU_RGBD_samples_with_missing_skeletons.txt",
    120: "NTU_RGBD120_samples_with_missing_skeletons.txt",
}
# For each number of classes: the samples that the makers say to ignore, and those that remain.
IGNORED = {60: 302, 120: 535}
USABLE = {60: 56_578, 120: 113_945}


def _ignored(classes: int, files: Files) -> set[str]:
    """The makers' list of samples with missing skeletons. That of NTU 120 holds that of NTU 60."""
    text = b" ".join(files[name] for name in _LIST_NAMES.values() if name in files).decode("latin-1")
    names = {match[0] for match in re.finditer(_NAME, text) if int(match["action"]) <= classes}
    if len(names) != IGNORED[classes]:
        raise ValueError(
            f"Expected the makers' list of the {IGNORED[classes]} samples of ntu-{classes} to leave out, but the "
            f"source {f'lists {len(names)}' if names else 'has none'}. Save {_LISTS}/{_LIST_NAMES[classes]} under "
            "that name, and put it in the source folder or give it as a further source."
        )
    return names


def _require_all(classes: int, samples: list[re.Match[str]]) -> None:
    if len(samples) != USABLE[classes]:
        setups = sorted({int(match["setup"]) for match in samples})
        raise ValueError(
            f"Expected the {USABLE[classes]:,} usable samples of ntu-{classes}, but the source has {len(samples):,}, "
            f"of the setups {listed(setups, 32) or 'none'}. Setups 1 to 17 are in one of the makers' zips, and "
            "ntu-120 also needs the other, with 18 to 32. Give their folder, or each of them: source=[...], or "
            f"--source again on the command line. To work with a part, load ntu-{classes}.partial."
        )


def _read(
    classes: int, field: str, trains: Callable[[int], bool], files: Files, whole: bool = True
) -> Iterator[tuple[str, Clip]]:
    ignored = _ignored(classes, files)
    found = files.matching(rf"(?P<id>{_NAME})\.skeleton")
    samples = [match for match in found if match["id"] not in ignored and 1 <= int(match["action"]) <= classes]
    if whole:
        _require_all(classes, samples)
    for match in progress(samples, "Reading files"):
        bodies = real_bodies(parse_bodies(files[match[0]], match[0]))
        if bodies.shape[1]:
            clip = kinect_clip(
                np.pad(bodies, [(0, 0), (0, 2 - bodies.shape[1]), (0, 0), (0, 0)], constant_values=np.nan),
                KINECT_V2,
                id=match["id"],
                label=ACTIONS[int(match["action"]) - 1],
                subject=f"p{match['person']}",
                recording=re.sub(r"C\d+", "", match["id"]),
                extra={"setup": int(match["setup"]), "camera": int(match["camera"])},
            )
            yield "train" if trains(int(match[field])) else "test", clip


def _ntu(classes: int, citation: str, own_configs: dict[str, Config]) -> Builtin:
    about = About(
        f"NTU RGB+D {classes}",
        f"Kinect v2 skeletons of {classes} daily, medical and two-person actions, each seen by three cameras.",
        "The ROSE Lab, Nanyang Technological University",
        citation,
        "https://rose1.ntu.edu.sg/dataset/actionRecognition/",
        "By request to the makers, for academic research. It may not be redistributed.",
        limits=(
            "The loader was tried on six real files, not on the full set. It counts the files, but checks no digest. "
            "The list of training people is the customary one and has not been compared with the paper's.",
            f"The {IGNORED[classes]} samples in the makers' list of missing skeletons are left out, as are files "
            f"without any body. The list must be among the sources: {_LISTS}/{_LIST_NAMES[classes]}",
            "Brief and furniture-shaped bodies are removed. The one that moves most is first; an absent second is NaN.",
        ),
    )
    by_person = partial(_read, classes, "person", _TRAINING_PEOPLE.__contains__)
    configs = {
        "cross-subject": Config("The makers' split by performer.", by_person),
        **own_configs,
        "partial": Config(
            "Whichever samples were given, in the makers' split by performer. Figures on it cannot be compared with "
            "published ones.",
            partial(by_person, whole=False),
        ),
    }
    return Builtin(about, rf"{_NAME}\.skeleton|{_MISSING}", configs, license=RESEARCH_ONLY)


NTU_60 = _ntu(
    60,
    'Shahroudy, Liu, Ng and Wang, "NTU RGB+D: A Large Scale Dataset for 3D Human Activity Analysis", CVPR 2016',
    {
        "cross-view": Config(
            "Cameras 2 and 3 train and camera 1 tests. The same people are in both.",
            partial(_read, 60, "camera", lambda camera: camera != 1),
        )
    },
)
NTU_120 = _ntu(
    120,
    'Liu et al., "NTU RGB+D 120", IEEE TPAMI 42(10), 2020',
    {
        "cross-setup": Config(
            "Even setups train and odd ones test. The same people are in both.",
            partial(_read, 120, "setup", lambda setup: setup % 2 == 0),
        )
    },
)
