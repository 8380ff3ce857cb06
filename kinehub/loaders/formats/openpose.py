"""The JSON of OpenPose: a folder with a file per frame."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from kinehub.core.body.point_orders import HAND
from kinehub.core.errors import listed
from kinehub.core.progress import progress
from kinehub.loaders.parsing.keypoints import MISSHAPEN, load_json, misfit, names_by_count
from kinehub.loaders.parsing.recording import Recording
from kinehub.loaders.tidying.tracking import follow

_FILE = re.compile(r"([^.].*?)??_?(\d{1,15})_keypoints\.json")
_PARTS = ("pose", "hand_left", "hand_right", "face")


def is_frame(path: Path) -> bool:
    return bool(_FILE.fullmatch(path.name))


def parse_folder(folder: Path) -> Recording:
    matches = [match for path in sorted(folder.iterdir()) if (match := _FILE.fullmatch(path.name))]
    videos = sorted({match[1] or "" for match in matches})
    if len(videos) != 1:
        raise ValueError(
            f"Expected the folder {folder} to hold the OpenPose frames of one video (NAME_000000000000_keypoints.json "
            f"and so on), but it holds those of {listed(videos) or 'none'}. For many recordings, use kinehub import."
        )
    paths = {int(match[2]): folder / match[0] for match in matches}
    numbers = progress(sorted(paths), f"Reading {folder.name}")
    return from_frames(
        {n: (str(paths[n]), load_json(paths[n].read_bytes(), str(paths[n]))) for n in numbers}, str(folder)
    )


def from_frames(files: Mapping[int, tuple[str, Any]], name: str) -> Recording:
    """From the name and content of each frame's file, by rising number. 3D keypoints are taken where there are any."""
    sizes: dict[tuple[int, str], int] = {}
    frames, file = [], name
    try:
        for file, content in files.values():  # noqa: B007
            for person in content["people"]:
                for dims, part in ((dims, part) for dims in (2, 3) for part in _PARTS):
                    values = _values(person, part, dims)
                    if values:
                        sizes[dims, part] = len(values) // (dims + 1)
        dims = max((dims for dims, _ in sizes), default=2)
        parts = {part: sizes[dims, part] for part in _PARTS if (dims, part) in sizes}
        for file, content in files.values():  # noqa: B007
            frames.append(_poses(content["people"], parts, dims))
    except MISSHAPEN as error:
        raise ValueError(
            f"{file}: expected OpenPose's 'people', each with the same keypoints, but {misfit(error)}."
        ) from error
    people, notes = follow(frames, name)
    joints = [joint for part, count in parts.items() for joint in _names(part, count)]
    recording = Recording(
        people[..., :-1], joints, confidence=people[..., -1], frames=np.array(list(files)), notes=notes
    )
    if dims == 2:
        recording.unit, recording.up = "px", "-y"
    return recording


def _values(person: dict[str, Any], part: str, dims: int) -> list[float]:
    return person.get(f"{part}_keypoints_{dims}d") or (person.get(f"{part}_keypoints", []) if dims == 2 else [])


@np.errstate(over="raise")
def _poses(people: list[dict[str, Any]], parts: dict[str, int], dims: int) -> np.ndarray:
    poses = np.zeros((len(people), sum(parts.values()), dims + 1), np.float32)
    for pose, person in zip(poses, people, strict=True):
        at = 0
        for part, count in parts.items():
            values = _values(person, part, dims)
            if values:
                pose[at : at + count] = np.array(values, np.float32).reshape(count, dims + 1)
            at += count
    if np.isinf(poses).any():
        raise ValueError("a number is infinite")
    poses[poses[..., -1] == 0, :-1] = np.nan
    return poses[poses[..., -1].any(axis=1)]


def _names(part: str, count: int) -> list[str]:
    if part == "pose":
        return names_by_count(count, "openpose", "openpose-coco", "openpose-mpi")
    if part != "face" and count == len(HAND):
        return [f"{part.removeprefix('hand_')}_{joint}" for joint in HAND]
    return [f"{part}-{index}" for index in range(count)]
