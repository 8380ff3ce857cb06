"""MSRC-12: continuous repetitions of 12 gestures by 30 people."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import KINECT_V1
from kinehub.core.clip import Clip, Event
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import EVEN_RATE, FPS, TILTED, at_even_rate, cut_action, kinect_clip
from kinehub.loaders.sources import Files

_NAME = r"(?!P1_2_5_p04)[Pp]\d_\d_(\d+)A?_p(\d\d)"  # that one has not been seen, so the digest cannot cover it
_TICKS_PER_SECOND = 49_875_000  # of the clock of the action points; frames count microseconds
_REACH = 2 * FPS  # the most frames of a gesture before and after its action point
_GESTURES = (
    "raise arms", "crouch", "push right", "put on goggles", "wind up", "shoot pistol", "bow", "throw", "protest",
    "change weapon", "beat both arms", "kick",
)  # fmt: skip


def _recordings(files: Files) -> Iterator[tuple[str, Clip]]:
    tags = {name.lower(): name for name in files}  # one name differs in case from its recording's
    for match in files.matching(rf"({_NAME})\.csv"):
        name, gesture, subject = match.groups()
        table = np.loadtxt(BytesIO(files[match[0]]))
        table = table[table[:, 1:].any(axis=1)]  # rows of zeros have no skeleton
        if not len(table):
            continue
        seconds, label = table[:, 0] / 1e6, _GESTURES[int(gesture) - 1]
        points = at_even_rate(seconds, table[:, 1:].reshape(len(table), -1, 4)[..., :3])
        ticks = re.findall(rb"(\d+);", files[tags[f"{name}.tagstream".lower()]])
        frames = sorted(round((int(tick) / _TICKS_PER_SECOND - seconds[0]) * FPS) for tick in ticks)
        events = tuple(Event(label, frame, frame + 1) for frame in frames if 0 <= frame < len(points))
        metadata = {"id": name, "label": label, "subject": f"p{subject}", "recording": name, "events": events}
        yield by_parity(int(subject)), kinect_clip(points, KINECT_V1, **metadata)


def _clips(files: Files) -> Iterator[tuple[str, Clip]]:
    for split, recording in _recordings(files):
        halfway = [(first.start + second.end) // 2 for first, second in pairwise(recording.events)]
        spans = pairwise([0, *halfway, len(recording.values)])
        for number, (event, (earliest, latest)) in enumerate(zip(recording.events, spans, strict=False), 1):
            start, end = max(earliest, event.start - _REACH), min(latest, event.start + _REACH)
            clip = cut_action(recording, number, event.label, start, end)
            if np.isfinite(clip.values).any():
                yield split, clip


MSRC12 = Builtin(
    About(
        "MSRC-12 Kinect gestures",
        "Kinect skeletons of 12 gestures for games and music players, by 30 people. A recording holds about ten "
        "repetitions of one gesture, and the makers marked one moment of each, its action point.",
        "S. Fothergill, H. Mentis, P. Kohli and S. Nowozin, Microsoft Research Cambridge",
        'Fothergill, Mentis, Kohli and Nowozin, "Instructing People for Training Gestural Interactive Systems", '
        "CHI 2012",
        "https://github.com/corazza/pose/tree/d480ab327de810810ee52cf5e1d4ac7666c6e6dc/MicrosoftGestureDataset-RC",
        "The copy asks for the citation and states no licence. Microsoft may have allowed only non-commercial "
        "research, so do not treat it as open.",
        limits=(
            "The makers mark no starts or ends. Clips are cut around the action points, and include some rest.",
            "Some people had only text or pictures to go by, so performances vary. Legs collapse in deep crouches.",
            "Of the 594 recordings, P1_1_12A_p19 holds no skeleton and P1_2_5_p04 is left out. Labels are shortened.",
            f"{EVEN_RATE} {TILTED}",
        ),
    ),
    rf"{_NAME}\.(?:csv|tagstream)",
    {
        "clips": Config(
            "One clip per repetition: up to 2 s on each side of its action point, and no further than halfway to the "
            f"next. {EVEN_SUBJECTS}",
            _clips,
        ),
        "recordings": Config(
            f"Whole recordings, with action points as events of one frame. {EVEN_SUBJECTS}", _recordings
        ),
    },
    "616d2aea901b1833f43f3b4fb53275410b5013bb9a5cda9397a1b5dea59572ee",
    (github_commit("corazza/pose", "d480ab327de810810ee52cf5e1d4ac7666c6e6dc"),),
)
