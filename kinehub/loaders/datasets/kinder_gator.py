"""Kinder-Gator: 58 movements by 10 children and 10 adults."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import KINECT_V1
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import EVEN_RATE, TILTED, at_even_rate, kinect_clip
from kinehub.loaders.sources import Files

_FILE = r"(Adults|Children)/POSE-(p(\d+)_\d+-([^/]+?)-+\d+)\.csv"
_GROUPS = {"Adults": "adult", "Children": "child"}


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_FILE):
        folder, name, subject, movement = match.groups()
        table = np.loadtxt(BytesIO(files[match[0]]), delimiter=",", skiprows=1, usecols=range(1 + 3 * len(KINECT_V1)))
        points = at_even_rate(table[:, 0] / 1000, table[:, 1:].reshape(len(table), -1, 3))
        label = movement.replace("-", " ").lower().replace("and imaginary", "an imaginary")
        metadata = {"id": name, "label": label, "subject": f"p{subject}", "extra": {"group": _GROUPS[folder]}}
        yield by_parity(int(subject)), kinect_clip(points, KINECT_V1, **metadata)


KINDER_GATOR = Builtin(
    About(
        "Kinder-Gator",
        "Kinect skeletons of 58 exercises, mimes and gestures, each done once by 10 children of 5 to 9 years and 10 "
        "adults. The column group is child or adult.",
        "A. Aloba, G. Flores, J. Woodward, A. Shaw, A. Castonguay, I. Cuba, Y. Dong, E. Jain and L. Anthony, "
        "University of Florida",
        'Aloba et al., "Kinder-Gator: The UF Kinect Database of Child and Adult Motion", Eurographics 2018',
        "https://jainlab.cise.ufl.edu/publications.html#Kinder-Gator",
        NO_TERMS,
        limits=(
            "People chose their own side, so 'other' in a label means the opposite of their first trial.",
            "Tracking breaks down when people touch their toes. One of the 1,160 trials is absent.",
            f"{EVEN_RATE} {TILTED}",
        ),
    ),
    _FILE,
    {"cross-subject": Config(EVEN_SUBJECTS, _read)},
    "42582d6e2369ca62552f305c12d0066d96cc9fa99f5172311ef7db29ed769834",
    (github_commit("hayeesha/Kinder-Gator", "2c0362357c848d7ce7b2f296fe359f5085efc71a"),),
)
