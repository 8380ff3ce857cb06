"""HumanAct12: 12 everyday actions by 12 people, as the joints of the SMPL body model."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import paired
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.sources import Files

_FILE = r"(P(\d\d)G\d\dR\d\d)F\d{4}T\d{4}A(\d\d)(\d\d)\.npy"
_JOINTS = (
    "pelvis", *paired("hip"), "lower_spine", *paired("knee"), "spine", *paired("ankle"), "chest", *paired("foot"),
    "neck", *paired("collar"), "head", *paired("shoulder", "elbow", "wrist", "hand"),
)  # fmt: skip
_ACTIONS = (
    ("warm up", "wrists and ankles", "chest", "elbows back", "lean, right arm", "lean, left arm", "bow right",
     "bow left"),
    ("walk", ""),
    ("run", ""),
    ("jump", "hands up", "vertical"),
    ("drink", "bottle, right hand", "bottle, left hand", "cup, right hand", "cup, left hand", "both hands"),
    ("lift dumbbell", "right hand", "left hand", "both hands", "over head", "both hands, bending the legs"),
    ("sit", ""),
    ("eat", "fingers, right hand", "pie or hamburger", "left hand"),
    ("turn steering wheel", ""),
    ("phone", "take out, call and put back", "left hand"),
    ("boxing", "left then right", "left upwards", "right upwards", "right then left"),
    ("throw", "right hand", "both hands"),
)  # fmt: skip


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_FILE):
        recording, subject, action, variant = match.groups()
        label, *variants = _ACTIONS[int(action) - 1]
        clip = Clip.from_array(
            np.load(BytesIO(files[match[0]])),
            joints=_JOINTS,
            fps=20,
            unit="m",
            up="-y",
            id=match[0].removesuffix(".npy"),
            label=label,
            subject=f"p{subject}",
            recording=recording,
            extra={"fine_label": f"{label}: {variants[int(variant) - 1]}".removesuffix(": ")},
        )
        yield by_parity(int(subject)), clip


def _finely_labelled(files: Files) -> Iterator[tuple[str, Clip]]:
    for split, clip in _read(files):
        yield split, replace(clip, label=clip.extra["fine_label"])


HUMANACT12 = Builtin(
    About(
        "HumanAct12",
        "The 24 joints of the SMPL body model, fitted to multi-camera recordings of 12 everyday actions by 12 people. "
        "The column fine_label holds the makers' 34 finer classes.",
        "Guo et al., from the PHSPD recordings",
        'Guo et al., "Action2Motion: Conditioned Generation of 3D Human Motions", arXiv:2007.15240',
        "https://ericguo5513.github.io/action-to-motion/",
        "The makers ask for the citation and state no licence; others list it as non-commercial. Ask them before "
        "redistributing it.",
        limits=(
            "The files state no rate. Gravity in the jumps gives about 20 frames/s, at which steps look slow.",
            "The origin is the camera, and its tilt of about 10° is not removed.",
            "The side in the fine labels for drinking from a bottle is not always that of the moving arm.",
        ),
    ),
    _FILE,
    {
        "cross-subject": Config(EVEN_SUBJECTS, _read),
        "fine": Config(f"Labelled by the 34 finer classes. {EVEN_SUBJECTS}", _finely_labelled),
    },
    "b5f97ae7e60c26207a4bcf9d07bd2d47d291486e26cd56cc0b0123fc0bbd6930",
    (github_commit("hyuneu-n/action2pose", "b8eaea1d09442d0c13bcd875418e5a5522a1d723"),),
)
