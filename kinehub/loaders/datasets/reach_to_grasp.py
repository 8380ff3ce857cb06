"""Reaches to grasp a cube of three sizes, by 8 people in front of one camera."""

import csv
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.terms import OPEN
from kinehub.core.body.vocabulary import sided
from kinehub.core.clip import Clip, Event
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import at_even_rate, cut_action
from kinehub.loaders.datasets.tracks import smoothed, split_profiles
from kinehub.loaders.sources import Files
from kinehub.transforms.fill_gaps import FillGaps

_FILE, _BOUNDS = r"(P(\d)_([SML])_\d+)\.csv", "RtG_onset_end.csv"
_FPS = 60
_CUBES = {"S": ("small", 2.5), "M": ("medium", 5.5), "L": ("large", 7.5)}
_ARM = ("shoulder", "elbow", "wrist")
_BODY = ("neck", *(f"{side}_{part}" for side in ("right", "left") for part in _ARM), "pelvis")
_FINGERS = ("index", "middle", "ring", "pinky")
_HAND = (
    "palm_base",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("mcp", "pip", "dip", "tip")),
)
_JOINTS = (*_BODY, *sided(*_HAND))  # in the order of the files' columns
_KEPT = (*_BODY, *(f"right_{point}" for point in _HAND))
_WRIST = "right_wrist"


def _recordings(files: Files) -> Iterator[tuple[str, Clip]]:
    """A row holds the time, and then x, y and the confidence of each point. The last row's time is unsound."""
    import polars as pl  # which is slow to import

    _, *rows = csv.reader(files[_BOUNDS].decode().splitlines())
    bounds = {name: (float(onset), float(end)) for name, onset, end in rows}
    kept = [_JOINTS.index(name) for name in _KEPT]
    for match in files.matching(_FILE):
        table = pl.read_csv(files[match[0]], infer_schema=False).cast(pl.Float64).to_numpy()[:-1]
        points = table[:, 1:].reshape(len(table), -1, 3)[:, kept]
        points[points[..., 2] == 0, :2] = np.nan
        points = at_even_rate(table[:, 0], points, _FPS)
        onset, end = (round((seconds - table[0, 0]) * _FPS) for seconds in bounds[match[0]])
        label, size = _CUBES[match[3]]
        clip = Clip.from_array(
            points[..., :2],
            joints=_KEPT,
            fps=_FPS,
            unit="px",
            up="-y",
            id=match[1],
            label=label,
            subject=f"p{match[2]}",
            recording=match[1],
            events=(Event("reach", onset, end + 1),),
            extra={"size_cm": size},
        )
        yield by_parity(int(match[2])), clip


def _cut(recording: Clip) -> Clip:
    _, start, end = recording.events[0]
    return cut_action(recording, 1, str(recording.label), start, end)


def _reaches(files: Files) -> Iterator[tuple[str, Clip]]:
    return ((split, _cut(recording)) for split, recording in _recordings(files))


def _wrist(files: Files) -> Iterator[tuple[str, Clip]]:
    """The path is filtered before it is cut, so that the ends of a reach keep their speed."""
    at = _KEPT.index(_WRIST)
    paths = (replace(clip, values=clip.values[:, :, [at]], joints=(_WRIST,)) for _, clip in _recordings(files))
    return split_profiles(map(_cut, FillGaps().transform(smoothed(paths))), _WRIST)


REACH_TO_GRASP = Builtin(
    About(
        "Reach to grasp",
        "OpenPose keypoints of the upper body and the right hand of 8 people, who each reached 90 times for a small, "
        "medium or large cube, picked it up and moved it. The column size_cm is the cube's edge.",
        'M. Dagioglou, N. Soulounias and T. Giannakopoulos, NCSR "Demokritos"',
        'Dagioglou, Soulounias and Giannakopoulos, "Object Size Prediction from Hand Movement Using a Single RGB '
        'Sensor", International Conference on Human-Computer Interaction, 2022',
        "https://github.com/nsoul97/object_size_prediction",
        f'{OPEN["mit"]}, copyright 2022 Roboskel, NCSR "Demokritos"',
        limits=(
            "The points are pixels of one camera, in which the grip opens by only 10 to 20 pixels.",
            "The onset and end of each reach come from the makers' own procedure, and from no second instrument.",
            f"Frames are interpolated to {_FPS} a second by their times. The resting left hand and each file's last "
            "row are left out. The makers removed 5 of the 720 movements.",
        ),
    ),
    f"{_FILE}|{_BOUNDS}",
    {
        "reaches": Config(f"Each reach from its onset to the grasp. {EVEN_SUBJECTS}", _reaches),
        "recordings": Config(f"Whole recordings, with the reach as an event. {EVEN_SUBJECTS}", _recordings),
        "wrist": Config(f"Profiles of the wrist in each reach, low-passed at 10 Hz. {EVEN_SUBJECTS}", _wrist),
    },
    "4835ccd3b43c65092e164d29ac609a1e6f6e6a3ba1a1e83fe60cbe6fac2d7c05",
    (github_commit("nsoul97/object_size_prediction", "976a3461396fb3ec1b13e07678d0c5ef068b2718"),),
    "mit",
)
