"""UI-PRMD: 10 rehabilitation exercises by 10 people, done correctly and incorrectly."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.terms import OPEN
from kinehub.core.body.kinematics import forward_kinematics, rotations
from kinehub.core.body.vocabulary import sided
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.tracks import split_profiles
from kinehub.loaders.sources import Files
from kinehub.transforms.smooth import Smooth

_JOINTS = (
    "waist", "spine", "chest", "neck", "head", "head_tip",
    *sided("collar", "upper_arm", "forearm", "hand"), *sided("upper_leg", "lower_leg", "foot", "toes"),
)  # fmt: skip
_PARENTS = (-1, 0, 1, 2, 3, 4, 2, 6, 7, 8, 2, 10, 11, 12, 0, 14, 15, 16, 0, 18, 19, 20)
MOVEMENTS = (
    "deep squat", "hurdle step", "inline lunge", "side lunge", "sit to stand", "standing active straight leg raise",
    "standing shoulder abduction", "standing shoulder extension", "standing shoulder internal-external rotation",
    "standing shoulder scaption",
)  # fmt: skip


def _movements(files: Files) -> Iterator[tuple[str, Clip]]:
    """The files hold each joint's offset from its parent and its angles, not its position."""
    for match in files.matching(r".*/(m(\d\d)_s(\d\d)_e\d\d)_positions(_inc)?\.txt"):
        offsets, angles = (
            np.loadtxt(BytesIO(files[name]), delimiter=",").reshape(-1, len(_JOINTS), 3)
            for name in (match[0], match[0].replace("positions", "angles").replace("Positions", "Angles"))
        )
        points = forward_kinematics(offsets, rotations(angles[..., [2, 0, 1]], "zxy"), _PARENTS)
        movement = MOVEMENTS[int(match[2]) - 1]
        extra = {"movement": movement, "correct": not match[4]}
        metadata = {"id": match[1] + (match[4] or ""), "label": movement, "subject": f"s{match[3]}", "extra": extra}
        clip = Clip.from_array(points, joints=_JOINTS, fps=30, unit="cm", up="y", **metadata)
        yield by_parity(int(match[3])), clip


def _correctness(files: Files) -> Iterator[tuple[str, Clip]]:
    for split, clip in _movements(files):
        yield split, replace(clip, label="correct" if clip.extra["correct"] else "incorrect")


def _correct(files: Files) -> Iterator[tuple[str, Clip]]:
    return ((split, clip) for split, clip in _movements(files) if clip.extra["correct"])


def _wrist(files: Files) -> Iterator[tuple[str, Clip]]:
    arm_exercises = (clip for _, clip in _correctness(files) if "shoulder" in clip.extra["movement"])
    return split_profiles(Smooth().transform(arm_exercises), "wrist")


UI_PRMD = Builtin(
    About(
        "UI-PRMD",
        "Kinect skeletons of 10 rehabilitation exercises by 10 healthy people: 10 correct and 10 incorrect "
        "repetitions of each. The columns movement and correct hold both labels.",
        "Aleksandar Vakanski, Hyung-pil Jun, David Paul and Russell Baker, University of Idaho",
        'Vakanski, Jun, Paul and Baker, "A Data Set of Human Body Movements for Physical Rehabilitation Exercises", '
        "Data 3(1):2, 2018",
        "https://webpages.uidaho.edu/ui-prmd/",
        OPEN["pddl"],
        limits=(
            "The incorrect repetitions are acted by healthy people, not patients.",
            "Subjects 7 and 10 do the one-arm exercises with the left arm. 'sit to stand' starts and ends standing.",
            "A joint is the near end of the segment that names it: left_forearm is the left elbow.",
        ),
    ),
    r"Kinect/(?:Positions|Angles)/m\d\d_s\d\d_e\d\d_\w+\.txt",  # the Vicon files have the same names
    {
        "movement": Config(f"All repetitions, labelled by exercise. {EVEN_SUBJECTS}", _movements),
        "correctness": Config(f"All repetitions, labelled correct or incorrect. {EVEN_SUBJECTS}", _correctness),
        "correct": Config(f"Only the correct repetitions, labelled by exercise. {EVEN_SUBJECTS}", _correct),
        "wrist": Config(
            "Speed, acceleration and jerk of the moving wrist in the four shoulder exercises, low-passed at 6 Hz and "
            f"labelled correct or incorrect, which is a matter of form and not of affect. {EVEN_SUBJECTS}",
            _wrist,
        ),
    },
    "8caea8bba726b5c7784f2cddd8b0e3dbb6344e4014b2d83dcd9362997ad9f12c",
    (github_commit("niemasd/UI-PRMD-Analysis", "2c5bf130697b4dd7c6aafc1e75f5cb4b60f651c3"),),
    "pddl",
)
