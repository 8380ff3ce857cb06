"""Names for points that a file only numbers."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np

from kinehub.core.body.point_orders import COCO, layouts_of, point_names
from kinehub.core.errors import listed
from kinehub.loaders.parsing.recording import Recording, warn
from kinehub.loaders.tidying.body import sampled

_NUMBERED = re.compile(
    r"(?:j|k|l|p|kp|kpt|lm|pt|pose|joint|point|keypoint|(?:pose_)?landmark)?[ _]?(\d{1,4})", re.IGNORECASE
)
_WIDEST_EYES = 0.3  # in trunk lengths; the same points of Human3.6M are about 0.5 apart


def ranks(names: Sequence[str]) -> list[int] | None:
    """Each point's place in its layout, if the names are the numbers from 0 or from 1 in any order."""
    numbers = [int(match[1]) for match in takewhile(bool, map(_NUMBERED.fullmatch, names)) if match]
    first = min(numbers, default=0)
    if first > 1 or sorted(numbers) != list(range(first, first + len(names))):
        return None
    return [number - first for number in numbers]


def name_points(recording: Recording, name: str, joints: str | Sequence[str] | None, renamed: Collection[str]) -> None:
    """Give unnamed points the names of `joints`, or else of COCO if they look like it and are not to be `renamed`."""
    places, count = ranks(recording.joints), len(recording.joints)
    if joints is not None:
        names = point_names(joints)
        if recording.is_named and places is None:
            warn(f"{name} names its points, so the joints that were given are not used. To change names, rename them.")
        elif len(names) != count:
            advice = f"By size, {listed(layouts_of(count))} would fit" if layouts_of(count) else "Give a name for each"
            raise ValueError(f"{name} holds {count} points, but {len(names)} joints were given. {advice}.")
        else:
            _replace_names(recording, [names[place] for place in places or range(count)])
    elif places and not set(renamed) & set(recording.joints) and _looks_like_coco(recording.points, places):
        _replace_names(recording, [COCO[place] for place in places])
        recording.notes.append("17 numbered points named as COCO's")
    elif places and not renamed and layouts_of(count):
        recording.notes.append(f"points without names; by size, joints={' or '.join(layouts_of(count))} would fit")


def _replace_names(recording: Recording, names: list[str]) -> None:
    new = dict(zip(recording.joints, names, strict=True))
    recording.joints, recording.bones = names, [(new[parent], new[child]) for parent, child in recording.bones]


def _looks_like_coco(points: np.ndarray, places: list[int]) -> bool:
    """Whether there are 17 points in 2D, unless those that would be the eyes are too far apart."""
    if points.shape[2:] != (len(COCO), 2):
        return False
    poses = sampled(points)[:, np.argsort(places)]
    eyes, trunk = (np.linalg.norm(poses[:, a] - poses[:, b], axis=-1) for a, b in ((1, 2), (5, 11)))
    return bool((eyes > _WIDEST_EYES * trunk).sum() <= (eyes <= _WIDEST_EYES * trunk).sum())
