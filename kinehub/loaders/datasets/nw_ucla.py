"""Northwestern-UCLA Multiview Action 3D: 10 actions by 10 people, seen by three cameras."""

import json
from collections.abc import Iterator

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import KINECT_V1
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import kinect_clip
from kinehub.loaders.parsing.recording import zeros_as_missing
from kinehub.loaders.sources import Files

_FILE = r"((a\d\d_s(\d\d)_e\d\d)_v(\d\d))\.json"
_ACTIONS = (
    "pick up with one hand", "pick up with two hands", "drop trash", "walk around", "sit down", "stand up",
    "donning", "doffing", "throw", "carry",
)  # fmt: skip


def _cross_subject(files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_FILE):
        content = json.loads(files[match[0]])
        points = zeros_as_missing(np.array(content["skeletons"]))
        label, view = _ACTIONS[int(content["label"]) - 1], int(match[4])
        clip = kinect_clip(points, KINECT_V1, id=match[1], label=label, subject=f"s{match[3]}", extra={"view": view})
        yield by_parity(int(match[3])), clip


def _published(files: Files) -> Iterator[tuple[str, Clip]]:
    return (("test" if clip.extra["view"] == 3 else "train", clip) for _, clip in _cross_subject(files))


def _cross_view(files: Files) -> Iterator[tuple[str, Clip]]:
    clips = list(_published(files))
    tested = {clip.values.tobytes() for split, clip in clips if split == "test"}
    return ((split, clip) for split, clip in clips if split == "test" or clip.values.tobytes() not in tested)


NW_UCLA = Builtin(
    About(
        "Northwestern-UCLA Multiview Action 3D",
        "Kinect skeletons of 10 everyday actions by 10 people from three views, in the all_sqe JSON edition.",
        "Jiang Wang, Xiaohan Nie, Yin Xia, Ying Wu and Song-Chun Zhu",
        'Wang, Nie, Xia, Wu and Zhu, "Cross-view Action Modeling, Learning and Recognition", CVPR 2014',
        "https://users.eecs.northwestern.edu/~jwa368/my_data.html",
        NO_TERMS,
        limits=(
            "In this edition 95 clips of view 3 are exact copies of clips of view 2. Published figures include them.",
            "The cameras are tilted, so z is only roughly up. The rate is the sensor's nominal one and may be lower.",
            "Two clips have a single frame. The makers' own download has another layout, which is not read.",
        ),
    ),
    _FILE,
    {
        "cross-subject": Config(f"All three views. {EVEN_SUBJECTS}", _cross_subject),
        "cross-view": Config(
            "Views 1 and 2 train, without the 95 copies of test clips; view 3 tests. The same people are in both.",
            _cross_view,
        ),
        "cross-view-published": Config(
            "Views 1 and 2 train and view 3 tests, as published: 95 test clips are also in training.", _published
        ),
    },
    "538b664e936c6361a79dc8438edeecc6c6466160bfcaae55f854221fb29cfbd4",
    (github_commit("Soumyabrata2003/Simba", "4a376c450cc4bdb97f5863a0b30d1040ebc962b2"),),
)
