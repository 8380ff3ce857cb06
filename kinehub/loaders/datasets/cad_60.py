"""Cornell Activity Dataset CAD-60: household activities by 4 people."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.joints import mirrored
from kinehub.core.body.vocabulary import paired, sided
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import NOMINAL_RATE, TILTED, kinect_clip
from kinehub.loaders.sources import Files

# Other folders of the copy hold longer pieces under the same names.
_FILE = r"cad60_ori/a(\d\d)_([a-z_()]+)\d?_(\d+)_p(\d)\.txt"
_JOINTS = ("head", "neck", "torso", *sided("shoulder", "elbow"), *sided("hip", "knee"), *paired("wrist", "ankle"))


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    """The copy has a file for about each second of a recording, and in it a line for each joint of each frame."""
    recordings: dict[tuple[str, str, str], dict[int, np.ndarray]] = defaultdict(dict)
    for match in files.matching(_FILE):
        number, activity, piece, subject = match.groups()
        rows = np.loadtxt(BytesIO(files[match[0]]), usecols=(0, 1, 2))
        whole = len(rows) - len(rows) % len(_JOINTS)  # a recording ends with two lines of zeros
        recordings[subject, number, activity][int(piece)] = rows[:whole].reshape(-1, len(_JOINTS), 3)
    for (subject, number, activity), pieces in sorted(recordings.items()):
        metres = np.concatenate([pieces[piece] for piece in sorted(pieces)]) / 1000
        label = activity.replace("_", " ").replace("(", "").replace(")", "")
        clip = kinect_clip(metres, _JOINTS, id=f"p{subject}_a{number}", label=label, subject=f"p{subject}")
        yield by_parity(int(subject)), replace(clip, values=mirrored(clip.values, _JOINTS))


CAD_60 = Builtin(
    About(
        "Cornell Activity Dataset CAD-60",
        "Kinect skeletons of 12 household activities, standing still and random movement, by 4 people.",
        "J. Sung, C. Ponce, B. Selman and A. Saxena, Cornell University",
        'Sung, Ponce, Selman and Saxena, "Unstructured Human Activity Detection from RGBD Images", ICRA 2012',
        "http://pr.cs.cornell.edu/humanactivities/",
        NO_TERMS,
        limits=(
            "It is read from a third party's copy, which cut the recordings into pieces and dropped the confidences. "
            "The makers' own download has another layout, which is not read.",
            "The skeletons are mirrored, since three of the four people would otherwise write with the left hand.",
            "The tracker's hands and feet are named wrists and ankles. Most activities are nearly still.",
            f"{NOMINAL_RATE} {TILTED}",
        ),
    ),
    _FILE,
    {"cross-subject": Config(EVEN_SUBJECTS, _read)},
    "a6cecec9d083a8309f598e3c6fa71e05285a81748c8f1bdabc5af4e482a78de5",
    (github_commit("Mabdou11/Activity-Recognition-skeleton-datasets", "13744cfdba3bfd474a45d8a4d9e5f681d6257b47"),),
)
