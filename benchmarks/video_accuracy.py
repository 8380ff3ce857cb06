"""Errors of the video models on held-out repetitions. With --ablation, of rrae without each of its parts.

Needs KINEHUB_SOURCES. Usage: python benchmarks/video_accuracy.py [--ablation] [--seeds N] [--steps N] [DATASET ...]
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from kinehub import Clips, load_dataset, zoo
from kinehub.analysis.agreements import marker_errors

DATASETS = ["opencap-two-view", "opencap-video", "opencap-video.sit-to-stand"]
ABLATION = [{}, {"rank": None}, {"background": False}, {"perceptual": 0}, {"warp": 0}]
KEYPOINTS = ["RHip", "RKnee", "RAnkle"]


def keypoint_knee(clips: Clips) -> np.ndarray:
    """The signed angle of OpenCap's triangulated keypoints, in the laboratory's plane of x and the vertical."""
    points = clips.batch().values[:, 0, [clips[0].joints.index(name) for name in KEYPOINTS]]
    thigh, shank = np.diff(points[..., 0] + 1j * points[..., 2]).T
    return np.angle(thigh / shank, deg=True)


def show(name: str, predicted: Clips, test: Clips, note: str = "") -> None:
    every, moving, knee = marker_errors(predicted, test).values()
    if set(KEYPOINTS) <= set(test[0].joints):
        note = f"(by keypoints {np.abs(keypoint_knee(predicted) - keypoint_knee(test)).mean():.2f}°) {note}"
    print(f"  {name:32} {every:5.2f} mm, moving {moving:5.2f} mm, knee {knee:5.2f}° {note}")


parser = argparse.ArgumentParser()
parser.add_argument("datasets", nargs="*", default=DATASETS)
parser.add_argument("--ablation", action="store_true")
parser.add_argument("--seeds", type=int, default=1)
parser.add_argument("--steps", type=int, default=zoo.create("rrae").steps)
options = parser.parse_args()

for dataset in options.datasets:
    splits = {split: Clips(rows) for split, rows in load_dataset(dataset).items()}
    train, test = splits.pop("train"), splits["test"]
    print(dataset)
    pose = train.batch().values.mean(axis=0)
    show("mean pose", Clips(replace(clip, values=np.broadcast_to(pose, clip.values.shape)) for clip in test), test)
    variants = [
        settings | {"steps": options.steps, "random_state": seed}
        for settings in (ABLATION if options.ablation else [{}])
        for seed in range(options.seeds)
    ]
    for architecture, settings in [("pca-ridge", {}), *(("rrae", variant) for variant in variants)]:
        start = time.process_time()
        model = zoo.create(architecture, **settings).fit(train)
        note = f"{time.process_time() - start:.0f} s of CPU; flags " + ", ".join(
            f"{(np.concatenate(model.novelty(clips)) > 1).mean():.0%} of {split}" for split, clips in splits.items()
        )
        show(" ".join([architecture, *(f"{k}={v}" for k, v in settings.items())]), model.predict(test), test, note)
