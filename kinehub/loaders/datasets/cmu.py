"""The motion-capture database of Carnegie Mellon University."""

import csv
import re
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import sided
from kinehub.core.clip import Clip, Event
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.sources import Files

_TRIAL = r"mocap_3djoints/((\d+)_\d+)\.npy"
_EXERCISE_LABELS = r"truelabels/(\d+_\d+)\.txt"
_JOINTS = (
    "pelvis",
    "chest",
    "head",
    "head_top",
    *sided("shoulder", "elbow", "wrist", "hand"),
    *sided("hip", "knee", "ankle", "foot"),
)
_UNITS_PER_INCH = 0.45
_STEP = 10  # the copy keeps every tenth frame
_EXERCISE_STEP = 12  # the exercises have a label for every twelfth
_FEWEST_FRAMES = 6
_COPIES = (63, 73, 78, 84, 103, 105, 106, 117, 121, 122, 123, 139)  # subjects that repeat the trials of others
_SAME_SESSION = {"78": "102"}  # 78 repeats 102, but for two trials of its own
_SLOWER_THAN_LISTED = ("141", "143")  # gravity in their jumps and their step rates show 60 Hz
_EXERCISES = (
    "jumping jack", "jog", "squat", "knee raise", "arm circle", "twist", "side reach", "box", "up down",
    "toe touch one hand", "side bend", "toe touch two hands",
)  # fmt: skip


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    listed = {f"{row['Subject']:0>2}_{row['Trial #']:0>2}": row for row in _rows(files["CMU data.csv"])}
    categories = {row["motion"]: row["action_type"].lower() for row in _rows(files["pose_clip.csv"])}
    events = dict(_boundary_events(files)) | dict(_exercise_events(files))
    seen = set()
    for match in sorted(files.matching(_TRIAL), key=lambda match: int(match[2]) in _COPIES):
        trial, subject = match[1], _SAME_SESSION.get(match[2], match[2])
        points = np.load(BytesIO(files[match[0]]))
        if len(points) < _FEWEST_FRAMES or points.tobytes() in seen:
            continue
        seen.add(points.tobytes())
        row = listed.get(trial, {})
        captured = 60 if subject in _SLOWER_THAN_LISTED else int(row.get("framerate", 120))
        clip = Clip.from_array(
            points / _UNITS_PER_INCH,
            joints=_JOINTS,
            fps=captured / _STEP,
            unit="in",
            up="y",
            id=trial,
            label=row.get("Motion Description", "").strip() or None,
            subject=f"s{subject}",
            events=_as_events(events.get(trial, []), len(points)),
            extra={"category": categories.get(trial)},
        )
        yield by_parity(int(subject)), clip


def _rows(content: bytes) -> Iterator[dict[str, str]]:
    return csv.DictReader(content.decode().splitlines())


def _boundary_events(files: Files) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    """Subject 86: a line for each action, with an early, a middle and a late estimate of its last captured frame."""
    for trial, lines in re.findall(r"^86 (\d+)\s+((?:[a-z].*\s*)+)", files["moc/mocap.txt"].decode(), re.MULTILINE):
        actions = map(str.split, lines.strip().splitlines())
        yield f"86_{trial}", [(re.sub("[_-]", " ", label), int(middle)) for label, _, middle, _ in actions]


def _exercise_events(files: Files) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    """Subjects 13 and 14: the number of an exercise for each tenth of a second."""
    for match in files.matching(_EXERCISE_LABELS):
        ends, end = [], 0
        for number, run in groupby(files[match[0]].split()):
            end += len(list(run)) * _EXERCISE_STEP
            ends.append((_EXERCISES[int(number) - 1], end))
        yield match[1], ends


def _as_events(ends: list[tuple[str, int]], length: int) -> tuple[Event, ...]:
    """Events from actions that follow each other, each with the captured frame at which it ends."""
    edges = [0, *(min(round(end / _STEP), length) for _, end in ends)]
    return tuple(Event(label, start, end) for (label, _), start, end in zip(ends, edges, edges[1:], strict=False))


CMU = Builtin(
    About(
        "CMU motion-capture database",
        "About ten hours of optical motion capture: walking, running, sport, dance, pantomime and everyday tasks. The "
        "label is CMU's free-text description. The column category holds one of 8 classes by Guo et al. for some "
        "trials, and 20 trials have their actions as events.",
        "The Carnegie Mellon University Graphics Lab. Positions and categories: Guo et al. Events: Zhou (subject 86), "
        "and Fox, Hughes, Sudderth and Jordan (subjects 13 and 14)",
        'CMU asks for the words "The data used in this project was obtained from mocap.cs.cmu.edu. The database was '
        'created with funding from NSF EIA-0196217." Guo et al., "Action2Motion: Conditioned Generation of 3D Human '
        'Motions", arXiv:2007.15240',
        "http://mocap.cs.cmu.edu",
        'CMU, as quoted in 2010: "This data is free for use in research and commercial projects worldwide." The events '
        "of subjects 13 and 14 have a BSD-style licence; the terms for those of subject 86 have not been checked.",
        limits=(
            "The copy keeps every tenth frame: 12 a second, or 6 where the capture was at 60 Hz. That is too few for "
            "velocities or gait events.",
            "Subjects 141 and 143 are listed at 120 Hz, but move as at 60 Hz and are read so. Subject 93 may too.",
            "A subject is a session, and one person can have several, so a person may be in both splits.",
            "364 exact copies of other trials and 11 trials of under 6 frames are left out. Subject 144 is absent.",
            "Labels are not classes: there are about 1,000, and some trials have none. The head is the skull's base.",
        ),
    ),
    rf"{_TRIAL}|{_EXERCISE_LABELS}|pose_clip\.csv|CMU data\.csv|moc/mocap\.txt",
    {"cross-subject": Config(EVEN_SUBJECTS, _read)},
    "f6bfda2fb4c25c5609e716d7009229e26bacb3402a7b75edad1d7e7350e4bf7a",
    (
        github_commit("hyuneu-n/action2pose", "b8eaea1d09442d0c13bcd875418e5a5522a1d723"),
        github_commit("DragonForgedTheArtist/IClone-CMU-Mocap", "79529f962ade3274163af53cd92179cee2ed9407"),
        github_commit("zhfe99/aca", "d93b5c8da12dc473987f6ac5b3d528258fe86a76"),
        github_commit("michaelchughes/mocap6dataset", "0fbfc4d2e13c55e30970aaebc73c90092679f4e1"),
    ),
    "free for research and commercial use",
)
