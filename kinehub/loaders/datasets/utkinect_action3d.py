"""UTKinect-Action3D: continuous recordings of 10 actions by 10 people."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import KINECT_V1
from kinehub.core.clip import Clip, Event
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import kinect_clip
from kinehub.loaders.sources import Files
from kinehub.loaders.tidying.timing import interpolated

_FILE = r"joints_(s(\d\d)_e\d\d)\.txt"
_TICKS_PER_SECOND = 60  # frame numbers count these; the files hold no times
_FPS = 15
# Boundaries that a later user of the data corrected: recording, action, the makers' number and the right one.
_CORRECTIONS = {
    ("s01_e02", "walk", 192): 270, ("s03_e01", "push", 2556): 3556, ("s07_e01", "pull", 3350): 3432,
    ("s07_e02", "pull", 2496): 2530, ("s09_e01", "push", 3390): 3300, ("s10_e01", "carry", 1846): 1676,
    ("s10_e02", "pull", 1982): 1994,
}  # fmt: skip

Span = tuple[str, int, int]  # an action with its first and last frame number


def _spans(files: Files, corrected: bool) -> dict[str, list[Span]]:
    if "actionLabel.txt" not in files:
        raise ValueError("Expected actionLabel.txt beside the joints files, but it is missing.")
    fixes = _CORRECTIONS if corrected else {}
    spans: dict[str, list[Span]] = defaultdict(list)
    for recording, lines in re.findall(r"(s\d\d_e\d\d)(.*?)(?=s\d\d_e|\Z)", files["actionLabel.txt"].decode(), re.S):
        for action, *numbers in re.findall(r"(\w+):\s+(\d+)\s+(\d+)", lines):
            first, last = (fixes.get((recording, action, int(number)), int(number)) for number in numbers)
            spans[recording].append((re.sub("([A-Z])", r" \1", action).lower(), first, last))
    return spans


def _tracks(files: Files, corrected: bool) -> Iterator[tuple[str, Clip, np.ndarray, list[Span]]]:
    """Each recording's split, its rows as they were captured, their frame numbers, and its actions."""
    spans = _spans(files, corrected)
    for match in files.matching(_FILE):
        table = np.loadtxt(BytesIO(files[match[0]]))
        table = table[np.append(np.diff(table[:, 0]) != 0, True)]  # the last row of a repeated number
        points = table[:, 1:].reshape(len(table), -1, 3)
        clip = kinect_clip(points, KINECT_V1, fps=_FPS, id=match[1], subject=f"s{match[2]}", recording=match[1])
        yield by_parity(int(match[2])), clip, table[:, 0], spans[match[1]]


def _evenly(track: Clip, ticks: np.ndarray, even: np.ndarray, **metadata: Any) -> Clip:
    """The track, whose rows lie at `ticks`, at the evenly spaced ticks `even`."""
    values = interpolated(even, ticks, track.values).astype(np.float32)
    return replace(track, values=values, fps=_TICKS_PER_SECOND / (even[1] - even[0]), **metadata)


def _clips(files: Files, corrected: bool = True) -> Iterator[tuple[str, Clip]]:
    """Each action keeps its number of frames and its duration, with the frames spaced evenly."""
    for split, track, ticks, spans in _tracks(files, corrected):
        for action, first, last in spans:
            inside = ticks[(first <= ticks) & (ticks <= last)]
            even = np.linspace(inside[0], inside[-1], len(inside))
            name, start = f"{track.id}_{action.replace(' ', '_')}", (inside[0] - ticks[0]) / _TICKS_PER_SECOND
            yield split, _evenly(track, ticks, even, id=name, label=action, start_time=start)


def _recordings(files: Files) -> Iterator[tuple[str, Clip]]:
    """Each recording keeps its number of frames and its duration, like the clips."""
    for split, track, ticks, spans in _tracks(files, corrected=True):
        even = np.linspace(ticks[0], ticks[-1], len(ticks))
        events = [
            Event(action, int(even.searchsorted(a)), int(even.searchsorted(b, "right"))) for action, a, b in spans
        ]
        yield split, _evenly(track, ticks, even, events=tuple(sorted(events, key=lambda event: event.start)))


UTKINECT_ACTION3D = Builtin(
    About(
        "UTKinect-Action3D",
        "Kinect skeletons of 10 everyday actions, done one after another in 2 recordings by each of 10 people.",
        "Lu Xia, Chia-Chih Chen and J. K. Aggarwal, University of Texas at Austin",
        'Xia, Chen and Aggarwal, "View Invariant Human Action Recognition Using Histograms of 3D Joints", '
        "CVPR Workshops 2012",
        "https://cvrc.ece.utexas.edu/KinectDatasets/HOJ3D.html",
        NO_TERMS,
        limits=(
            "Frames were captured unevenly and are interpolated to even spacing. Times are inferred as frame number "
            "/ 60 s.",
            "Seven boundaries follow the corrections in github.com/JeslieHCI/UTKinect_3, except in original-labels.",
            "The makers leave out one clip at a time, with the tested person in training: cross_validate by clip.",
            "People are not always still between actions. One 'carry' has no boundaries, which leaves 199 clips.",
        ),
    ),
    rf"{_FILE}|actionLabel\.txt",
    {
        "clips": Config(f"One clip per action. {EVEN_SUBJECTS}", _clips),
        "recordings": Config(f"Whole recordings, with each action as an event. {EVEN_SUBJECTS}", _recordings),
        "original-labels": Config(
            f"Clips at the makers' boundaries. {EVEN_SUBJECTS}", partial(_clips, corrected=False)
        ),
    },
    "64504f91e2fd8d25e862b5f2ec9656d2ee2626b1317f4299c9717d4f234abb83",
    (github_commit("JeslieHCI/UTKinect_3", "590aede4d94d2f2f90b633bb4cefb5a50bb2996d"),),
)
