"""The keypoints of pose estimators, in their order, and their JSON files."""

import json
from typing import Any

from kinehub.core.body.vocabulary import SIDES, SKELETONS, paired, sided
from kinehub.loaders.parsing.dialect import utf8

_FINGERS = ("thumb", "forefinger", "middle_finger", "ring_finger", "pinky_finger")
HAND = ("hand_root", *(f"{finger}{joint}" for finger in _FINGERS for joint in range(1, 5)))
COCO = SKELETONS["coco"]
WHOLE_BODY = (*COCO, *sided("big_toe", "small_toe", "heel"), *(f"face-{n}" for n in range(68)), *sided(*HAND))
HALPE = (*COCO, "head", "neck", "hip", *paired("big_toe", "small_toe", "heel"))
H36M = (
    "root", "right_hip", "right_knee", "right_foot", "left_hip", "left_knee", "left_foot", "spine", "thorax",
    "neck_base", "head", *sided("shoulder", "elbow", "wrist"),
)  # fmt: skip
MEDIAPIPE = (
    "nose", *(f"{side}_eye{part}" for side in SIDES for part in ("_inner", "", "_outer")), *paired("ear"),
    "mouth_left", "mouth_right",
    *paired("shoulder", "elbow", "wrist", "pinky", "index", "thumb", "hip", "knee", "ankle", "heel", "foot_index"),
)  # fmt: skip
# What indexing and converting raise when JSON is valid but not shaped as expected.
MISSHAPEN = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, FloatingPointError)


def numbered(count: int) -> list[str]:
    """Names for a layout that is not known, for the user to rename."""
    return [f"keypoint_{index}" for index in range(count)]


def load_json(content: bytes, name: str) -> Any:
    try:
        return json.loads(utf8(content, name))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is cut off or no JSON: {error}. Copy it again.") from error
