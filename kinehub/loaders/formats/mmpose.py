"""The results of MMPose, from its inferencer or its demo scripts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinehub.core.body.point_orders import COCO, HALPE, WHOLE_BODY
from kinehub.core.body.vocabulary import sided
from kinehub.core.clip import Clip
from kinehub.loaders.parsing.keypoints import MISSHAPEN, misfit, numbered
from kinehub.loaders.parsing.recording import Recording
from kinehub.loaders.tidying.body import is_mirrored
from kinehub.loaders.tidying.convert import to_clip
from kinehub.loaders.tidying.tracking import follow

H36M = (
    "root", "right_hip", "right_knee", "right_foot", "left_hip", "left_knee", "left_foot", "spine", "thorax",
    "neck_base", "head", *sided("shoulder", "elbow", "wrist"),
)  # fmt: skip
_LAYOUTS = {(17, 2): COCO, (26, 2): HALPE, (133, 2): WHOLE_BODY, (17, 3): H36M, (133, 3): WHOLE_BODY}
_LEAST_SCORE = 0.3  # of the stand-in that the inferencer emits when its detector finds nobody


def mmpose_clip(people: np.ndarray, name: str, times: np.ndarray) -> Clip:
    """A clip from frames × persons × joints × (2 or 3 coordinates and a score), whose frames lie at `times` (s)."""
    return to_clip(replace(_recording(people), times=times), name)


def from_results(results: Any, name: str) -> Recording:
    """From a list of frames or of people, bare or beside `meta_info`."""
    place, numbers, frames, ids = "at its top", [], [], []
    try:
        whole = results if isinstance(results, dict) else {"instance_info": results}
        meta, entries = whole.get("meta_info", {}), whole["instance_info"]
        names = [str(meta["keypoint_id2name"][str(index)]) for index in range(len(meta.get("keypoint_id2name", ())))]
        links = [(names[a], names[b]) for a, b in meta.get("skeleton_links", ()) if names]
        for index, entry in enumerate(entries if "instances" in entries[0] else [{"instances": entries}]):
            place = f"entry {index + 1}"
            numbers.append(np.int32(entry.get("frame_id", index)))
            if index and numbers[-1] <= numbers[-2]:
                raise ValueError(f"frame {numbers[-1]} follows frame {numbers[-2]}")
            people = [person for person in entry["instances"] if not _is_stand_in(person)]
            frames.append(_poses(people, names))
            ids.append([person.get("track_id", -1) for person in people])
    except MISSHAPEN as error:
        raise ValueError(
            f"{name}, {place}: expected MMPose's frames, whose 'instances' have 'keypoints', but {misfit(error)}."
        ) from error
    has_ids = all(-1 not in frame and len(set(map(str, frame))) == len(frame) for frame in ids)
    poses, notes = follow(frames, name, ids if has_ids else None)
    recording = _recording(poses, names)
    return replace(recording, frames=np.array(numbers, np.int64), bones=links, notes=notes + recording.notes)


def _is_stand_in(person: dict[str, Any]) -> bool:
    is_whole_image = person.get("bbox_score") == 1 and not np.ravel(person.get("bbox", 1))[:2].any()
    return is_whole_image and bool(np.mean(person["keypoint_scores"]) < _LEAST_SCORE)


@np.errstate(over="raise")
def _poses(people: list[dict[str, Any]], names: list[str]) -> np.ndarray:
    if not people:
        return np.empty(0)
    points = np.array([person["keypoints"] for person in people], np.float32)
    points = points.reshape(len(people), *points.shape[-2:])  # some versions nest them once more
    if points.shape[-1] not in (2, 3) or np.isinf(points).any():
        raise ValueError("they are not points of two or three finite coordinates")
    if len(names) not in (0, points.shape[1]):
        raise ValueError(f"it has {points.shape[1]} keypoints for {len(names)} names")
    scores = np.array([person.get("keypoint_scores", np.ones(points.shape[1])) for person in people], np.float32)
    return np.concatenate([points, scores.reshape(len(people), -1, 1)], axis=-1)


def _recording(people: np.ndarray, names: Sequence[str] = ()) -> Recording:
    points, scores = people[..., :-1], people[..., -1]
    joints = list(names or _LAYOUTS.get(points.shape[2:]) or numbered(points.shape[2]))
    if points.shape[-1] == 2:
        return Recording(points, joints, unit="px", up="-y", confidence=scores, is_named=bool(names))
    recording = Recording(points, joints, up="z", anchor="body", confidence=scores, is_named=bool(names))
    # The lifters write the camera's axes as (-x, z, -y). For other models, the body tells.
    return unmirrored(recording) if len(joints) == len(H36M) or is_mirrored(points, tuple(joints)) else recording


def unmirrored(recording: Recording) -> Recording:
    """A lifted pose in right-handed axes."""
    recording.points[..., 0] *= -1
    recording.up, recording.anchor = "z", "body"
    recording.notes.append("lifted pose: x negated to undo the mirror; travel and jump height are lost")
    return recording


def looks_lifted(recording: Recording) -> bool:
    """Whether a table holds a lifter's output as it came: the root on the z axis, the lowest joint at 0, mirrored."""
    points = recording.points
    return (
        points.shape[2:] == (len(H36M), 3)
        and not (abs(points[:, :, 0, :2]) > 1e-6).any()
        and not (abs(points[..., 2].min(axis=2)) > 1e-6).any()
        and is_mirrored(points, tuple(recording.joints))
    )
