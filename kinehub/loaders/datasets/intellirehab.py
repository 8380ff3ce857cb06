"""IntelliRehabDS: 9 rehabilitation exercises by patients and healthy people."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.joints import mirrored
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import NOMINAL_RATE, TILTED, kinect_clip
from kinehub.loaders.sources import Files

_FILE = r"((\d{3})_\d+_(\d)_\d+_([123])_([A-Za-z-]+))\.txt"
_EXERCISES = (
    "elbow flexion left", "elbow flexion right", "shoulder flexion left", "shoulder flexion right",
    "shoulder abduction left", "shoulder abduction right", "shoulder forward elevation", "side tap left",
    "side tap right",
)  # fmt: skip
_CORRECTNESS = {"1": "correct", "2": "incorrect", "3": "poorly executed"}


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_FILE):
        name, subject, exercise, correctness, position = match.groups()
        points = np.loadtxt(BytesIO(files[match[0]]), delimiter=",").reshape(-1, len(KINECT_V2), 3)
        extra = {"correctness": _CORRECTNESS[correctness], "position": position.lower()}
        clip = kinect_clip(points, KINECT_V2, id=name, label=_EXERCISES[int(exercise)], subject=f"s{subject}")
        yield by_parity(int(subject)), replace(clip, values=mirrored(clip.values, KINECT_V2), extra=extra)


INTELLIREHAB = Builtin(
    About(
        "IntelliRehabDS",
        "Kinect v2 skeletons of 9 rehabilitation exercises by patients and healthy people, one repetition a clip. The "
        "column correctness holds the makers' judgement, and position says whether the person stood or sat.",
        "A. Miron, N. Sadawi, W. Ismail, H. Hussain and C. Grosan",
        'Miron, Sadawi, Ismail, Hussain and Grosan, "IntelliRehabDS (IRDS): A Dataset of Physical Rehabilitation '
        'Movements", Data 6(5):46, 2021',
        "https://zenodo.org/record/4610859",
        "The makers' article and code are under Creative Commons Attribution 4.0, and others report the same of the "
        "data. The deposit's own terms have not been seen: check them before redistributing it.",
        limits=(
            "The skeletons are mirrored, so that the side that moves is the labelled one in 98% of one-sided trials "
            "(77% for subject 202 and 64% for 203). Which side is true to life is not known.",
            "There are 30 subject numbers, though the article counts 29 people. About half of the trials are seated.",
            f"{NOMINAL_RATE} {TILTED}",
        ),
    ),
    _FILE,
    {"cross-subject": Config(EVEN_SUBJECTS, _read)},
    "49a72db78ba1b31cd25ca55dcc9bea595542ac02b18ff68a63068034956a0060",
    (github_commit("nishantkapps/irds", "8de7309a202478968c177e26877bfcfdd52f118e"),),
)
