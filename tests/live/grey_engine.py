"""Stands in for MediaPipe: a grey picture shows knees bent by half its level, a black one nobody, and white crashes."""

import numpy as np
from filmed import JOINTS, figure

from kinehub.core.body.point_orders import MEDIAPIPE
from kinehub.loaders.pose.workers.exchange import serve


def find_people(picture):
    print("an engine's chatter", end="")
    level, size = picture.mean(), np.array(picture.shape[1::-1])
    if level > 250:
        raise RuntimeError("dazzled")
    if level > 5:
        points = dict(zip(JOINTS, figure([level / 2]).values[0, 0], strict=True))
        head = (points["left_shoulder"] + points["right_shoulder"]) / 2 + (0.1, 0, 0.2)
        points |= {
            f"{side}_{a}": points[f"{side}_{b}"]
            for side in ("left", "right")
            for a, b in (("foot_index", "foot"), ("heel", "ankle"))
        }
        pose = np.array([points.get(joint, head) for joint in MEDIAPIPE])
        pose = (pose - (points["left_hip"] + points["right_hip"]) / 2)[:, [0, 2, 1]] * (1, -1, 1)
        pixels = size / 2 + 0.8 * size.max() * pose[:, :2] / (pose[:, 2:] + 3)
        yield np.column_stack([pixels, np.ones(33)]), pose


serve(find_people)
