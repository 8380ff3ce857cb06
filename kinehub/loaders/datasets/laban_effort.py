"""Laban Effort demonstrations: people guide a robot's arm by hand in instructed manners."""

import csv
from collections.abc import Iterator
from io import StringIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.kinematics import forward_kinematics, rotations
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, github_commit
from kinehub.loaders.datasets.tracks import at_rate, smoothed, split_profiles
from kinehub.loaders.sources import Files
from kinehub.transforms.segment import Segment

_FPS = 120
_EFFORTS = {"A": "strong", "B": "light", "G": "sustained", "H": "sudden"}
_MANNERS = {"light": "gentle", "sustained": "gentle", "strong": "abrupt", "sudden": "abrupt"}
# The seven joints of a Kinova Gen3 and its flange: the offset from the joint before, and the twist about x in degrees.
_OFFSETS = np.array([
    (0, 0, 0.15643), (0, 0.005375, -0.12838), (0, -0.21038, -0.006375), (0, 0.006375, -0.21038),
    (0, -0.20843, -0.006375), (0, 0.000175, -0.10593), (0, -0.10593, -0.000175), (0, 0, -0.061525),
])  # fmt: skip
_TWISTS = np.array([180, 90, -90, 90, -90, 90, -90, 0])


def tours(files: Files) -> Iterator[Clip]:
    """The path of the flange in each trial. One file holds only its header, and gives no clip."""
    for match in files.matching(r"(P(\d+)_(.).*)\.csv"):
        rows = list(csv.DictReader(StringIO(files[match[0]].decode(), newline="")))
        if rows:
            seconds = np.array([row["Time"] for row in rows], float)
            angles = np.array([row["Position"].strip("[]").split() for row in rows], float)[:, 1:]  # 0 is the gripper
            path, effort = at_rate(seconds - seconds[0], _flange(angles), _FPS), _EFFORTS[match[3]]
            metadata = {"id": match[1], "label": _MANNERS[effort], "subject": f"p{int(match[2]):02}"}
            yield Clip.from_array(
                path, joints=["flange"], fps=_FPS, unit="m", up="z", extra={"effort": effort}, **metadata
            )


def _flange(radians: np.ndarray) -> np.ndarray:
    degrees = np.stack(np.broadcast_arrays(_TWISTS, np.degrees(np.pad(radians, [(0, 0), (0, 1)]))), axis=2)
    offsets = np.tile(_OFFSETS, (len(radians), 1, 1))
    return forward_kinematics(offsets, rotations(degrees, "xz"), range(-1, len(_OFFSETS) - 1))[:, -1]


def _trials(files: Files) -> Iterator[tuple[str, Clip]]:
    return split_profiles(smoothed(tours(files)), "flange")


def _strokes(files: Files) -> Iterator[tuple[str, Clip]]:
    return split_profiles(Segment("reaches").transform(smoothed(tours(files))), "flange")


LABAN_EFFORT = Builtin(
    About(
        "Laban Effort demonstrations",
        "Speed, acceleration and jerk of the flange of a compliant robot arm, which 29 people guided by hand around "
        "three sides of a cube. Trials in the light and sustained efforts are labelled gentle, and those in the strong "
        "and sudden ones abrupt; the column effort keeps the four apart. The flange's path comes from the joint "
        "angles, at 120 Hz and low-passed at 10 Hz.",
        "Nwagwu, Fitter and colleagues, SHARE research team",
        'Nwagwu et al., "Can We Automatically Label Expressive Robot Arm Motion Qualities? Open Dataset and Machine '
        'Learning Results", 2026',
        "https://github.com/shareresearchteam/laban-motion-dataset",
        "The makers ask for the citation and state no licence. Ask them before redistributing it.",
        limits=(
            "People made the motion, but it is measured on the robot: it is no capture of a human wrist.",
            "The manners were instructed, not induced by a feeling. Gentle and abrupt are kinehub's grouping of the "
            "makers' labels; their efforts of space and flow are left out.",
            "A trial is a tour, not one reach. Strokes are cut automatically and take the label of their trial.",
            "With about 100 trials, an accuracy is uncertain by several points.",
        ),
    ),
    r"P\d+_[ABGH]\d?(?:_new)?\.csv",
    {
        "trials": Config(f"Whole trials. {EVEN_SUBJECTS}", _trials),
        "strokes": Config(f"The trials cut into single reaches. {EVEN_SUBJECTS}", _strokes),
    },
    "2b7c84117bdbba12827f7a623ad5ef8f85aecff0a1ca0d90ebd0439becae7fd0",
    (github_commit("shareresearchteam/laban-motion-dataset", "e4358e82985be5e4836317e3bcb0dee462847969"),),
)
