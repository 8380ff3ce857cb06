"""The $1 unistroke logs: 16 shapes drawn with a stylus at three paces."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, github_commit
from kinehub.loaders.datasets.tracks import at_rate, smoothed, split_profiles
from kinehub.loaders.sources import Files

_FPS = 100
_POINT = re.compile(rb'<Point X="(-?\d+)" Y="(-?\d+)" T="(\d+)"')


def strokes(files: Files, paces: str) -> Iterator[Clip]:
    """The path of the pen's tip in each trial."""
    for match in files.matching(rf"(s\d\d)/({paces})/(\w+?)(\d\d)\.xml"):
        subject, pace, shape, number = match.groups()
        samples = np.array([int(field) for point in _POINT.findall(files[match[0]]) for field in point]).reshape(-1, 3)
        path = at_rate(samples[:, 2] / 1000, samples[:, :2], _FPS)
        metadata = {"id": f"{subject}_{pace}_{shape}{number}", "label": pace, "subject": subject}
        yield Clip.from_array(path, joints=["pen"], fps=_FPS, unit="px", extra={"shape": shape}, **metadata)


def _profiles(paces: str, files: Files) -> Iterator[tuple[str, Clip]]:
    return split_profiles(smoothed(strokes(files, paces)), "pen")


UNISTROKE = Builtin(
    About(
        "$1 unistroke gestures",
        "Speed, acceleration and jerk of a stylus with which 10 people drew 16 shapes, 10 times each, at three "
        "instructed paces. The pen's path is resampled to 100 Hz and low-passed at 10 Hz. The column shape names "
        "what was drawn.",
        "Jacob O. Wobbrock, Andrew D. Wilson and Yang Li",
        'Wobbrock, Wilson and Li, "Gestures without libraries, toolkits or training: a $1 recognizer for user '
        'interface prototypes", UIST 2007',
        "https://depts.washington.edu/acelab/proj/dollar/index.html",
        "The makers' page puts its software under the New BSD licence, and gives no separate terms for the logs.",
        limits=(
            "It is a small 2D movement of a pen's tip in pixels, not a wrist, and the label is pace, not affect.",
            "Only motion with the pen down is recorded, so a profile need not start or end at rest.",
            "The shape also sets the duration and form of a profile. The pilot subject s01 is left out.",
            "The download is a third party's copy, which has not been compared with the makers' archive.",
        ),
    ),
    r"s(?:0[2-9]|1[01])/(?:slow|medium|fast)/\w+\.xml",
    {
        "pace": Config(f"Slow, medium and fast strokes. {EVEN_SUBJECTS}", partial(_profiles, "slow|medium|fast")),
        "slow-fast": Config(f"Only the slow and the fast strokes. {EVEN_SUBJECTS}", partial(_profiles, "slow|fast")),
    },
    "6f520adbe203c9bd5c030040ae2a56ae7115cf952fe194511aaf36b2b42e5a51",
    (github_commit("ITT23/assignment-06-gesture-recognition-vairasza", "2292e0104f4f5e290061a956e8bb8c247728c2c3"),),
)
