"""Writes checkpoints of MMPose's three models with random weights. It runs in MMPose's environment."""

import sys
from pathlib import Path

import torch
from with_mmpose import prepare

prepare()
torch.manual_seed(0)

import mmpose  # noqa: E402
from mmdet.apis import init_detector  # noqa: E402
from mmpose.apis import init_model  # noqa: E402

CONFIGS = Path(mmpose.__file__).parent / ".mim"
detector = init_detector(CONFIGS / "demo/mmdetection_cfg/rtmdet_m_640-8xb32_coco-person.py", device="cpu")
pose2d, lifter = (
    init_model(CONFIGS / "configs" / name, device="cpu")
    for name in (
        "body_2d_keypoint/rtmpose/body8/rtmpose-m_8xb256-420e_body8-256x192.py",
        "body_3d_keypoint/motionbert/h36m/motionbert_dstformer-ft-243frm_8xb32-120e_h36m.py",
    )
)
with torch.no_grad():  # boxes large enough to hold a person, and keypoints that count as seen
    for layer in detector.bbox_head.rtm_reg:
        layer.bias.fill_(8)
    pose2d.head.cls_x.weight *= 30
    pose2d.head.cls_y.weight *= 30

for name, model in {"detector": detector, "pose2d": pose2d, "lifter": lifter}.items():
    meta = {"dataset_meta": model.dataset_meta}
    torch.save({"state_dict": model.state_dict(), "meta": meta}, Path(sys.argv[1], f"{name}.pth"))
