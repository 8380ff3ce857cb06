"""Writes C3D files: Intel floats, in millimetres, with the clip's own axes."""

import re
import struct
from typing import BinaryIO

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.plates import CHANNEL_COUNTS
from kinehub.loaders.formats.c3d import FULL
from kinehub.loaders.formats.c3d_parameters import BLOCK, INTEL
from kinehub.loaders.formats.c3d_writer_channels import (
    Value,
    analog_parameters,
    analog_samples,
    in_millimetres,
    model_outputs,
    output_parameters,
    plate_parameters,
    real,
    whole,
)
from kinehub.loaders.tidying.naming import as_markers

_MOST = 255  # entries in a parameter, and blocks of parameters
_LONGEST_NAME = 120
_ICONS = {"foot strike": 1, "foot off": 2}


def write(clip: Clip, file: BinaryIO) -> None:
    markers, names = (np.empty((len(clip.values), 0, 3)), []) if clip.only_channels else as_markers(clip, "C3D")
    outputs = model_outputs(clip)
    among_points = {f"{name}.{axis}" for name in outputs for axis in "xyz"}
    analog = {name: channel for name, channel in clip.channels.items() if name not in among_points}
    plates = [plate for plate in clip.plates if plate.type in CHANNEL_COUNTS and analog.keys() >= {*plate.channels}]
    analog = in_millimetres(plates, analog)
    samples = analog_samples(clip, analog)
    times = np.arange(len(markers)) / clip.fps
    vectors = np.array([[part.at(times) for part in parts] for parts in outputs.values()], "f4").reshape(
        -1, 3, len(times)
    )
    points = np.concatenate([markers * 1000, vectors.transpose(2, 0, 1)], axis=1)
    names += outputs
    labels = [event.label for event in clip.events]
    texts = [*names, *labels, *analog, *(channel.unit for channel in clip.channels.values())]
    if len(labels) > _MOST or len(names) > 1000 or max(len(text.encode()) for text in texts) > _LONGEST_NAME:
        raise ValueError(
            f"A C3D file is written with at most 1000 points, {_MOST} events and {_LONGEST_NAME} bytes to a name, but "
            f"clip {clip.id!r} has {len(names)} points, {len(labels)} events or a longer name. Write a .csv file."
        )
    start_time = clip.start_time or 0.0
    first = round(start_time * clip.fps) + 1
    # Many programs read only the header's frame numbers, and would misplace the events of a later start.
    is_renumbered = not 0 < first <= FULL
    first = 1 if is_renumbered else first
    last = first + len(points) - 1
    spans = np.array([event[1:] for event in clip.events], float).reshape(-1, 2) / clip.fps
    groups: dict[str, dict[str, Value]] = {
        "POINT": {
            "USED": whole(len(names)),
            "FRAMES": whole(min(len(points), FULL)),
            "DATA_START": whole(0),
            "LONG_FRAMES": real(len(points)),
            "SCALE": real(-1),
            "RATE": real(clip.fps),
            "UNITS": "mm",
            **({"X_SCREEN": "+X", "Y_SCREEN": "+Z"} if clip.up else {}),
            "LABELS": names,
            "DESCRIPTIONS": [""] * len(names),
            **output_parameters(outputs),
        },
        "ANALOG": analog_parameters(clip, analog, samples.shape[1]),
        "FORCE_PLATFORM": plate_parameters(plates, list(analog)),
        "TRIAL": {
            "ACTUAL_START_FIELD": whole([first & FULL, first >> 16]),
            "ACTUAL_END_FIELD": whole([last & FULL, last >> 16]),
        },
        "MANUFACTURER": {"SOFTWARE": "kinehub"},
        "KINEHUB": {"UP": clip.up or "unknown", "ANCHOR": clip.anchor},
    }
    if outputs:
        groups["KINEHUB"]["OUTPUT_UNITS"] = [parts[0].unit for parts in outputs.values()]
    if clip.extra.get("file_mass_kg"):
        groups["PROCESSING"] = {"BODYMASS": real(clip.extra["file_mass_kg"])}
    if is_renumbered:
        groups["KINEHUB"]["CLOCK_OFFSET"] = repr(float(start_time))
    if labels:
        groups |= _event_groups(labels, spans[:, 0] + (first - 1) / clip.fps)
        groups["KINEHUB"]["EVENT_SECONDS"] = real(spans[:, 1] - spans[:, 0])
    blocks = (len(_section(groups)) + 4) // BLOCK + 1
    if blocks > _MOST:
        raise ValueError(f"The names of clip {clip.id!r} do not fit in a C3D file. Shorten them, or write a .csv file.")
    groups["POINT"]["DATA_START"] = whole(blocks + 2)
    numbers = (
        len(names),
        samples[0].size,
        min(first, FULL),
        min(last, FULL),
        0,
        -1,
        blocks + 2,
        samples.shape[1],
        clip.fps,
    )
    file.write(struct.pack("<BB5HfHHf", 2, 0x50, *numbers).ljust(BLOCK, b"\0"))
    file.write((bytes([1, 0x50, blocks, INTEL]) + _section(groups)).ljust(blocks * BLOCK, b"\0"))
    words = np.zeros((*points.shape[:2], 4), "<f4")
    words[..., :3] = points
    words[np.isnan(points).any(axis=-1)] = (0, 0, 0, -1)
    words = np.hstack([words.reshape(len(words), -1), samples.reshape(len(words), -1)])
    file.write(words.data)
    if len(points) < FULL:  # ezc3d reads a longer recording to the end of the file, and takes padding for frames
        file.write(bytes(-words.nbytes % BLOCK))


def _event_groups(labels: list[str], seconds: np.ndarray) -> dict[str, dict[str, Value]]:
    """The events as Vicon's programs write them: "Left Foot Strike" is a "Foot Strike" in the context "Left"."""
    sided = [re.fullmatch(r"(left|right) (\S.*)", label, re.IGNORECASE) for label in labels]
    contexts = [match[1] if match else "General" for match in sided]
    names = [match[2] if match else label for match, label in zip(sided, labels, strict=True)]
    known = list(dict.fromkeys(contexts))
    return {
        "EVENT_CONTEXT": {"USED": whole(len(known)), "LABELS": known},
        "EVENT": {
            "USED": whole(len(names)),
            "LABELS": names,
            "CONTEXTS": contexts,
            "ICON_IDS": whole([_ICONS.get(name.lower(), 0) for name in names]),
            "TIMES": real(np.stack(np.divmod(seconds, 60), axis=1)),
        },
    }


def _section(groups: dict[str, dict[str, Value]]) -> bytes:
    records = []
    for number, (group, parameters) in enumerate(groups.items(), 1):
        records.append(_record(group, -number, b""))
        for key, value in parameters.items():
            records += [_record(key + ending, number, _typed(page)) for ending, page in _pages(value).items()]
    return b"".join(records)


def _pages(value: Value) -> dict[str, Value]:
    """The value by the ending of its parameter's name. A long list goes on in `LABELS2`, `LABELS3`…"""
    if isinstance(value, str) or not np.ndim(value) or len(value) <= _MOST:
        return {"": value}
    starts = enumerate(range(0, len(value), _MOST), 1)
    return {str(page) if start else "": value[start : start + _MOST] for page, start in starts}


def _record(key: str, group: int, body: bytes) -> bytes:
    """A name, the distance to the next record, the body, and an empty description."""
    return struct.pack("bb", len(key), group) + key.encode() + struct.pack("<H", len(body) + 3) + body + b"\0"


def _typed(value: Value) -> bytes:
    """The type, the sizes with the fastest first, and the values."""
    if isinstance(value, np.ndarray):
        return bytes([value.itemsize, value.ndim, *value.shape[::-1]]) + value.tobytes()
    if isinstance(value, str):
        return bytes([0xFF, 1, len(value.encode())]) + value.encode()
    texts = [text.encode() for text in value]
    length = max([1, *map(len, texts)])
    return bytes([0xFF, 2, length, len(texts)]) + b"".join(text.ljust(length) for text in texts)
