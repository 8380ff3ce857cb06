"""PRECOG 2016: continuous punches and kicks by 12 people."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.terms import OPEN
from kinehub.core.body.vocabulary import KINECT_V1
from kinehub.core.clip import Clip, Event
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import NOMINAL_RATE, TILTED, cut_action, kinect_clip
from kinehub.loaders.parsing.recording import zeros_as_missing
from kinehub.loaders.sources import Files

_FILE = r"(Seq(\d)_(\d+))\.csv"
_ACTIONS = (
    "right punch", "left punch", "front right kick", "front left kick", "side right kick", "side left kick",
    "back fist", "elbow strike",
)  # fmt: skip


def _recordings(files: Files) -> Iterator[tuple[str, Clip]]:
    """A row ends with the number of its action, or 0 for none."""
    for match in files.matching(_FILE):
        name, sequence, subject = match[1], int(match[2]), int(match[3])
        table = np.loadtxt(files[match[0]].replace(b";", b" ").splitlines(), skiprows=1)
        points, actions = table[:, :-1].reshape(len(table), -1, 3), table[:, -1].astype(int)
        if not points.any():
            continue
        edges = [0, *(np.flatnonzero(np.diff(actions)) + 1).tolist(), len(actions)]
        events = tuple(
            Event(_ACTIONS[actions[start] - 1], start, end) for start, end in pairwise(edges) if actions[start]
        )
        metadata = {"id": name, "subject": f"s{subject:02}", "recording": name, "extra": {"sequence": sequence}}
        yield by_parity(subject), kinect_clip(zeros_as_missing(points), KINECT_V1, events=events, **metadata)


def _clips(files: Files) -> Iterator[tuple[str, Clip]]:
    for split, recording in _recordings(files):
        for number, event in enumerate(recording.events, 1):
            yield split, cut_action(recording, number, *event)


PRECOG = Builtin(
    About(
        "PRECOG 2016",
        "Kinect skeletons of 8 punches and kicks, which 12 people did in 6 sequences of 5, labelled frame by frame.",
        "David Jardim",
        'Jardim, "PRECOG Dataset 2016"',
        "https://github.com/DavidJardim/precog_dataset_16",
        f"{OPEN['mit']}, copyright 2016 David Jardim",
        limits=(
            "That the last number of a file's name is the person is inferred from the counts.",
            "Seq2_10 and Seq4_10 hold no skeleton and are left out.",
            f"{NOMINAL_RATE} {TILTED}",
        ),
    ),
    _FILE,
    {
        "clips": Config(f"One clip per action. {EVEN_SUBJECTS}", _clips),
        "recordings": Config(f"Whole recordings, with each action as an event. {EVEN_SUBJECTS}", _recordings),
    },
    "39e8ffd48bf471be2b37f0e9dfbe0c5b9351a57dc1a0ec5fc310d2a5c85466dc",
    (github_commit("DavidJardim/precog_dataset_16", "1ff2c9de2559664b2845d992ed60024a173e2eae"),),
    "mit",
)
