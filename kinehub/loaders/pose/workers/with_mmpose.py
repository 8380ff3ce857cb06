"""MMPose's 3D inferencer: RTMDet finds people, RTMPose their 2D keypoints, and MotionBERT lifts those.

A second argument names a folder with detector.pth, pose2d.pth and lifter.pth. Without it MMPose downloads its own.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from exchange import serve

_MOST_PEOPLE = 8


class _Operators(ModuleType):
    """Stands in for MMCV's compiled operators, of which these models need one."""

    @staticmethod
    def nms(boxes: Any, scores: Any, iou_threshold: float, offset: int) -> Any:
        from torchvision.ops import nms

        return nms(boxes, scores, iou_threshold)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def absent(*arguments: Any, **options: Any) -> None:
            raise NotImplementedError(f"This environment has no compiled MMCV operator {name}.")

        return absent


def prepare() -> None:
    """Let MMPose be imported beside current NumPy and torch, with nothing compiled."""
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # the published checkpoints hold NumPy arrays
    os.environ.setdefault("TORCH_HOME", str(Path(sys.prefix).with_name("mmpose-weights")))
    for part in ("", ".coco", ".cocoeval", ".mask"):  # xtcocotools is built for NumPy 1
        sys.modules[f"xtcocotools{part}"] = importlib.import_module(f"pycocotools{part}")
    operators = sys.modules["mmcv._ext"] = _Operators("mmcv._ext")
    operators.__spec__ = ModuleSpec("mmcv._ext", None)


def load(weights: dict[str, str]) -> Any:
    """The inferencer, with MMPose's published weights for each part that `weights` does not name."""
    prepare()
    from mmpose.apis.inferencers import Pose3DInferencer
    from mmpose.apis.inferencers.utils import default_det_models

    detector = default_det_models["human"]
    inferencer = Pose3DInferencer(
        "human3d",
        weights.get("lifter"),
        "human",
        weights.get("pose2d"),
        det_model=detector["model"],
        det_weights=weights.get("detector", detector["weights"]),
        det_cat_ids=detector["cat_ids"],
    )
    inferencer.pose2d_model.detector.model.bbox_head.test_cfg.max_per_img = _MOST_PEOPLE
    return inferencer


def main() -> None:
    parts = ("detector", "pose2d", "lifter") if sys.argv[2:] else ()
    inferencer = load({part: str(Path(sys.argv[2], f"{part}.pth")) for part in parts})

    def find_people(picture: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        [lifted] = next(inferencer(picture[..., ::-1].copy(), return_datasamples=True))["predictions"]  # it reads BGR
        flat = inferencer._buffer["pose2d_results"].pred_instances
        scored = np.concatenate([flat.keypoints, flat.keypoint_scores[..., None]], axis=2)
        return zip(scored, lifted.pred_instances.keypoints, strict=True)

    serve(find_people)


if __name__ == "__main__":
    main()
