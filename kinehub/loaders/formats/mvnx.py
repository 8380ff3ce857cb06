"""Xsens MVNX: the origin of each body segment, in metres with z up."""

from io import BytesIO
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np

from kinehub.loaders.parsing.columns import LARGEST
from kinehub.loaders.parsing.dialect import number
from kinehub.loaders.parsing.recording import Recording, warn


def parse(content: bytes, name: str) -> Recording:
    """The calibration poses before the first frame are left out."""
    if b"<!ENTITY" in content[: 1 << 16]:
        raise ValueError(f"{name} declares XML entities, which no MVNX file has. Export it again.")
    joints, ends, rates, rows = [], [], [], []
    indices: list[str] = []
    try:
        for event, element in iterparse(BytesIO(content), ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if event == "start":
                if tag == "subject":
                    rates.append(element.get("frameRate", ""))
            elif tag == "frame":
                if element.get("type", "normal") == "normal":
                    rows.append((element.findtext(element.tag.removesuffix(tag) + "position") or "").replace("\n", " "))
                    indices.append(element.get("index", str(len(indices))))
                element.clear()
            elif tag == "segment":
                joints.append(element.get("label", ""))
            elif tag in ("connector1", "connector2"):
                ends.append((element.text or "").partition("/")[0])
    except (ParseError, LookupError, ValueError) as error:
        if not rows:
            raise ValueError(f"{name} is cut off or no XML: {error}. Copy it again.") from error
        warn(f"{name} is cut off or damaged ({error}). Read the {len(rows)} whole frames before that.")
    if len(rates) != 1 or not rows or not all(map(str.strip, rows)):
        raise ValueError(f"{name}: expected one Xsens subject with a position in every frame. Export the positions.")
    points, frames = _numbers(rows, indices, len(joints), name)
    joints = joints[: points.shape[2]]  # those of the fingers follow, and have positions of their own
    bones = [bone for bone in zip(ends[::2], ends[1::2], strict=False) if {*bone} <= {*joints}]
    rate = number(rates[0], f"{name}, frameRate")
    return Recording(
        points, joints, rate if rate > 0 else None, "m", "z", frames=frames, bones=bones, zero_is_gap=False
    )


def _numbers(rows: list[str], indices: list[str], count: int, name: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        points = np.loadtxt(rows, comments=None, ndmin=2).reshape(len(rows), 1, -1, 3)
        frames = np.array(indices, np.int64)
        if points.shape[2] <= count and not (abs(points) > LARGEST).any() and (np.diff(frames) > 0).all():
            return points.astype(np.float32), frames
    except (ValueError, OverflowError):
        pass
    raise ValueError(
        f"{name}: expected a rising index and three numbers for each of the {count} segments in every frame. "
        "Export it again."
    )
