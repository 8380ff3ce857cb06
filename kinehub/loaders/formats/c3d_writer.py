"""Writes C3D files: Intel floats, in millimetres, with the clip's own axes."""

import re
import struct
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from kinehub.core.clip import Clip
from kinehub.loaders.formats.c3d import FULL
from kinehub.loaders.formats.c3d_parameters import BLOCK, INTEL
from kinehub.loaders.tidying.naming import as_markers

_MOST = 255  # entries in a parameter, and blocks of parameters
_LONGEST_NAME = 120
_ICONS = {"foot strike": 1, "foot off": 2}
Value = str | Sequence[str] | np.ndarray


def write(clip: Clip, file: BinaryIO) -> None:
    points, names = as_markers(clip, "C3D")
    labels = [event.label for event in clip.events]
    if len(labels) > _MOST or len(names) > 1000 or max(len(text.encode()) for text in names + labels) > _LONGEST_NAME:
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
            "USED": _whole(len(names)),
            "FRAMES": _whole(min(len(points), FULL)),
            "DATA_START": _whole(0),
            "LONG_FRAMES": _real(len(points)),
            "SCALE": _real(-1),
            "RATE": _real(clip.fps),
            "UNITS": "mm",
            **({"X_SCREEN": "+X", "Y_SCREEN": "+Z"} if clip.up else {}),
        },
        "ANALOG": {"USED": _whole(0), "RATE": _real(0), "GEN_SCALE": _real(1)},
        "FORCE_PLATFORM": {"USED": _whole(0)},
        "TRIAL": {
            "ACTUAL_START_FIELD": _whole([first & FULL, first >> 16]),
            "ACTUAL_END_FIELD": _whole([last & FULL, last >> 16]),
        },
        "MANUFACTURER": {"SOFTWARE": "kinehub"},
        "KINEHUB": {"UP": clip.up or "unknown", "ANCHOR": clip.anchor},
    }
    for page, start in enumerate(range(0, len(names), _MOST)):
        suffix, some = str(page + 1) * bool(page), names[start : start + _MOST]
        groups["POINT"] |= {f"LABELS{suffix}": some, f"DESCRIPTIONS{suffix}": [""] * len(some)}
    if is_renumbered:
        groups["KINEHUB"]["CLOCK_OFFSET"] = repr(float(start_time))
    if labels:
        groups |= _event_groups(labels, spans[:, 0] + (first - 1) / clip.fps)
        groups["KINEHUB"]["EVENT_SECONDS"] = _real(spans[:, 1] - spans[:, 0])
    blocks = (len(_section(groups)) + 4) // BLOCK + 1
    if blocks > _MOST:
        raise ValueError(f"The names of clip {clip.id!r} do not fit in a C3D file. Shorten them, or write a .csv file.")
    groups["POINT"]["DATA_START"] = _whole(blocks + 2)
    numbers = (len(names), 0, min(first, FULL), min(last, FULL), 0, -1, blocks + 2, 0, clip.fps)
    file.write(struct.pack("<BB5HfHHf", 2, 0x50, *numbers).ljust(BLOCK, b"\0"))
    file.write((bytes([1, 0x50, blocks, INTEL]) + _section(groups)).ljust(blocks * BLOCK, b"\0"))
    words = np.zeros((*points.shape[:2], 4), "<f4")
    words[..., :3] = points * 1000
    words[np.isnan(points).any(axis=-1)] = (0, 0, 0, -1)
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
        "EVENT_CONTEXT": {"USED": _whole(len(known)), "LABELS": known},
        "EVENT": {
            "USED": _whole(len(names)),
            "LABELS": names,
            "CONTEXTS": contexts,
            "ICON_IDS": _whole([_ICONS.get(name.lower(), 0) for name in names]),
            "TIMES": _real(np.stack(np.divmod(seconds, 60), axis=1)),
        },
    }


def _whole(value: object) -> np.ndarray:
    return np.array(value, "<u2")


def _real(value: object) -> np.ndarray:
    return np.array(value, "<f4")


def _section(groups: dict[str, dict[str, Value]]) -> bytes:
    records = []
    for number, (group, parameters) in enumerate(groups.items(), 1):
        records.append(_record(group, -number, b""))
        records += [_record(key, number, _typed(value)) for key, value in parameters.items()]
    return b"".join(records)


def _record(key: str, group: int, body: bytes) -> bytes:
    """A name, the distance to the next record, the body, and an empty description."""
    return struct.pack("bb", len(key), group) + key.encode() + struct.pack("<H", len(body) + 3) + body + b"\0"


def _typed(value: Value) -> bytes:
    """The type, the sizes with the fastest first, and the values."""
    if isinstance(value, np.ndarray):
        return bytes([value.itemsize, value.ndim, *value.shape[::-1]]) + value.tobytes()
    if isinstance(value, str):
        return bytes([0xFF, 1, len(value)]) + value.encode()
    texts = [text.encode() for text in value]
    length = max(1, *map(len, texts))
    return bytes([0xFF, 2, length, len(texts)]) + b"".join(text.ljust(length) for text in texts)
