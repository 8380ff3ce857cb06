"""Tells the JSON of pose estimators apart, and reads that of AlphaPose and of the Azure Kinect."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from kinehub.core.errors import listed
from kinehub.loaders.formats import mmpose, openpose
from kinehub.loaders.parsing.dialect import tidy
from kinehub.loaders.parsing.keypoints import MISSHAPEN, load_json, misfit, names_by_count
from kinehub.loaders.parsing.recording import NoPositions, Recording
from kinehub.loaders.tidying.tracking import follow

_ALPHAPOSE_LAYOUTS = ("coco", "halpe", "coco-wholebody", "halpe-wholebody")


def parse(content: bytes, name: str) -> Recording:
    results = load_json(content, name)
    is_list = isinstance(results, list)
    first = results[0] if is_list and results else results
    keys = first.keys() if isinstance(first, dict) else set()
    if not is_list and "people" in keys:
        return openpose.from_frames({0: (name, results)}, name)
    if not is_list and {"joint_names", "frames"} <= keys:
        return _azure_kinect(results, name)
    if is_list and {"image_id", "keypoints"} <= keys:
        return _alphapose(results, name)
    if keys & ({"instances", "keypoints"} if is_list else {"instance_info"}):
        return mmpose.from_results(results, name)
    found = f"a record with {listed(repr(key[:30]) for key in keys)}" if keys else "no record with named fields"
    seems = (
        "COCO's annotations of separate images"
        if "annotations" in keys
        else "a list that begins with " * is_list + found
    )
    raise NoPositions(
        f"{name}: expected the results of MMPose, OpenPose, AlphaPose or the Azure Kinect, but it seems to hold "
        f"{seems}. Save the positions as a table."
    )


@np.errstate(over="raise")
def _finite(values: Any, *shape: int) -> np.ndarray:
    array = np.array(values, np.float32).reshape(shape)
    if np.isinf(array).any():
        raise ValueError("a number is infinite")
    return array


def _alphapose(detections: list[dict[str, Any]], name: str) -> Recording:
    """A list of detections, each with its image. An image's last number is its frame."""
    images, tracks = defaultdict(list), defaultdict(list)
    place = 0
    try:
        count = len(detections[0]["keypoints"]) // 3
        for place, detection in enumerate(detections):  # noqa: B007
            image = str(detection["image_id"])
            images[image].append(_finite(detection["keypoints"], max(count, 1), 3))
            tracks[image].append(detection.get("idx"))
    except MISSHAPEN as error:
        raise ValueError(
            f"{name}, entry {place + 1}: expected AlphaPose's 'image_id' and 'keypoints', as x, y and a score for "
            f"each point, but {misfit(error)}."
        ) from error
    numbers = {image: int(["-1", *re.findall(r"\d{1,15}", image.rsplit(".", 1)[0])][-1]) for image in images}
    if len(set(numbers.values())) < len(images):
        raise NoPositions(f"{name}: the images {listed(images, 3)} are not the numbered frames of one video.")
    order = sorted(images, key=numbers.__getitem__)
    ids = [tracks[image] for image in order]
    is_tracked = all(len({who for who in frame if isinstance(who, int)}) == len(frame) for frame in ids)
    people, notes = follow([np.array(images[image]) for image in order], name, ids if is_tracked else None)
    joints, frames = names_by_count(count, *_ALPHAPOSE_LAYOUTS), np.array(sorted(numbers.values()))
    points, scores = people[..., :2], people[..., 2]
    return Recording(points, joints, None, "px", "-y", confidence=scores, frames=frames, notes=notes, is_named=False)


def _azure_kinect(results: dict[str, Any], name: str) -> Recording:
    """As the body tracker's offline processor writes it: millimetres in the camera's axes, whose y points down."""
    frames, ids, microseconds = [], [], []
    try:
        joints = [tidy(str(joint)) for joint in results["joint_names"]]
        bones = [(parent, child) for parent, child in results.get("bone_list", ()) if {parent, child} <= {*joints}]
        for frame in results["frames"]:
            bodies = frame.get("bodies") or []
            points = _finite([body["joint_positions"] for body in bodies], len(bodies), max(len(joints), 1), 3)
            ids.append([body["body_id"] for body in bodies])
            microseconds.append(np.int64(frame["timestamp_usec"]))
            frames.append(np.insert(points, 3, 1, axis=2))  # with a score, by which to follow them
    except MISSHAPEN as error:
        raise ValueError(
            f"{name}, frame {len(frames) + 1}: expected the Azure Kinect's 'timestamp_usec' and 'bodies', whose "
            f"'joint_positions' fit the 'joint_names', but {misfit(error)}."
        ) from error
    people, notes = follow(frames, name, ids)
    times = np.array(microseconds) / 1e6
    return Recording(people[..., :3], joints, None, "mm", "-y", times=times, bones=bones, notes=notes)
