"""Videos from the OpenCap project, each paired with 3D points."""

import json
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.clip import Clip
from kinehub.core.files import staged
from kinehub.core.home import cache_folder
from kinehub.loaders.builtin import NO_TERMS, Builtin, Config, github_commit
from kinehub.loaders.paired.views import View, pair, piece
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files

_MAKERS = "The OpenCap team, Stanford Neuromuscular Biomechanics Laboratory"
_CITATION = (
    'Uhlrich, Falisse, Kidziński et al., "OpenCap: Human movement dynamics from smartphone videos", '
    "PLoS Computational Biology 19(10), 2023"
)
_NIMBLE = "keenon/nimblephysics/c405b056fc35068027e03e0c384e84e12870b475/data/grf/Subject4/MarkerData"


def _view(files: Files, name: str, offset: float) -> View:
    """The makers pair frames by number, so all their videos count as 60 fps."""
    content = files[name]
    path = cache_folder("videos") / f"{sha256(content).hexdigest()}{Path(name).suffix}"
    with staged(path) as copy:
        copy.write_bytes(content)
    return View(path, offset, 60)


def _markers(files: Files, name: str, **metadata: str) -> Clip:
    return replace(parse(files[name], name, unit="m", up="y"), start_time=0.0, history=(), **metadata)  # type: ignore[arg-type]


def _repetitions(clip: Clip, starts: tuple[int, ...], tests: int) -> Iterator[tuple[str, Clip]]:
    for number, (start, end) in enumerate(pairwise([*starts, len(clip.values)]), 1):
        yield "train" if number <= len(starts) - tests else "test", piece(clip, start, end, f"{clip.id}-{number}")


def _two_view(files: Files) -> Iterator[tuple[str, Clip]]:
    def trial(stem: str, label: str, offset: float) -> Clip:
        views = {"cam0": _view(files, f"cam0/{stem}.mov", offset), "cam1": _view(files, f"cam1/{stem}.mov", 0)}
        return pair(_markers(files, f"{stem}.trc", id=label, label=label, subject="s01"), views)

    squats = trial("squats-with-arm-raise", "squat", 3)
    yield "train", replace(piece(squats, 0, 250, "arm-raise"), label="arm raise")
    yield from _repetitions(squats, (250, 331, 406, 482, 554, 628), tests=2)
    yield "walk", trial("walk", "walk", 6)


def _squat(files: Files) -> Iterator[tuple[str, Clip]]:
    clip = _markers(files, "squats1.trc", id="squat", label="squat", subject="s01")
    return _repetitions(pair(clip, {"main": _view(files, "squat/video.mp4", 1)}), (0, 265, 534, 809, 1090), tests=1)


def _sit_to_stand(files: Files) -> Iterator[tuple[str, Clip]]:
    bodies = json.loads(files["STS/sample_mocap.json"])["bodies"]
    points = np.stack([body["translation"] for body in bodies.values()], axis=1)
    metadata = {"id": "sit-to-stand", "label": "sit to stand", "subject": "s02"}
    clip = Clip.from_array(points, joints=list(bodies), fps=100, unit="m", up="y", **metadata)
    return _repetitions(pair(clip, {"main": _view(files, "STS/video.mp4", -4)}), (0, 254, 529, 800, 1060), tests=1)


OPENCAP_TWO_VIEW = Builtin(
    About(
        "OpenCap two-view squats",
        "Six squats and a short walk by one adult, filmed by two fixed phones, with 63 3D points per frame.",
        _MAKERS,
        _CITATION,
        "https://github.com/stanfordnmbl/opencap-test-data",
        NO_TERMS,
        limits=(
            "OpenCap computed the points from these same videos: they are not optical markers.",
            "One person, and both cameras face them.",
            "The right ankle and heel are mistracked in frames 257 to 263 of the walk.",
        ),
    ),
    r"(?:cam[01]/)?(?:squats-with-arm-raise|walk)\.(?:trc|mov)",
    {
        "squat": Config(
            "An arm raise and four squats train; the last two squats test; the walk stands apart.", _two_view
        )
    },
    "c911d4edc99661b4bf1b4bc21c6bac317fe647f24425a46acb145a8842201ba7",
    (github_commit("willwng/opencap-overlay", "15ae7d25c0662ba11806b6c0698f23003a933aac"),),
)

OPENCAP_VIDEO = Builtin(
    About(
        "OpenCap laboratory videos",
        "Five squats and five sit-to-stands, each filmed by one fixed phone, with optical motion capture at 100 Hz.",
        _MAKERS,
        _CITATION,
        "https://simtk.org/projects/opencap",
        "The videos and the sit-to-stand points come from opencap-visualizer (Apache 2.0), and the squat markers from "
        "nimblephysics (BSD-style). The people wear masks, but could be recognised.",
        limits=(
            "One person and one view per task.",
            "The sit-to-stand points are the origins of the segments of an OpenSim model fitted to the markers.",
        ),
    ),
    r"(?:squat|STS)/video\.mp4|STS/sample_mocap\.json|squats1\.trc",
    {
        "squat": Config("Four squats train, and the fifth, from 10.9 s, tests.", _squat),
        "sit-to-stand": Config("Four repetitions train, and the fifth, from 10.6 s, tests.", _sit_to_stand),
    },
    "42a01597c3d1d0fe9ca58c477b3e668ebcf59a813a15df0c136452f6ddb3c104",
    (
        github_commit("Seeeeeyo/opencap-visualizer", "795d1ef1080c2633c918448ff59190477cbee34f"),
        f"https://raw.githubusercontent.com/{_NIMBLE}/squats1.trc",
    ),
)
