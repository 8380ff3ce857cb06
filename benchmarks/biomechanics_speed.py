"""Processor time of reading video for a model, against plain PyAV and Pillow, and of the analyses on long clips.

Needs KINEHUB_SOURCES.
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from kinehub import Clips, load_dataset
from kinehub.analysis import flights, joint_angles
from kinehub.analysis.agreements import agreement
from kinehub.core.videos import videos_of
from kinehub.loaders.video import frames
from kinehub.reports.biomechanics import biomechanics_report


def seconds(work: Callable, *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def plain(path: str) -> list[np.ndarray]:
    with av.open(path) as container:
        return [np.array(f.to_image().resize((32, 80), 4, (180, 480, 468, 1200))) for f in container.decode(video=0)]


def ours(path: str) -> list[np.ndarray]:
    return [picture for _, picture in frames(path, (32, 80), (0.25, 0.375, 0.65, 0.9375))]


squats = Clips(load_dataset("opencap-video", split="train"))
video = videos_of(squats[0])["main"].path
fast, slow = seconds(ours, video), seconds(plain, video)
print(f"807 frames of 720 × 1280 to a small crop: {fast:.2f} s; PyAV and Pillow {slow:.2f} s, {slow / fast:.1f} times")

with tempfile.TemporaryDirectory() as folder:
    for copies in (1, 1, 55):  # the first run pays for imports
        clip = replace(squats[0], values=np.tile(squats.batch().values, (copies, 1, 1, 1)))
        times = {
            "angles": seconds(joint_angles, clip),
            "flights": seconds(flights, clip),
            "agreement": seconds(agreement, clip, clip),
            "report": seconds(biomechanics_report, clip, Path(folder, "page.html"), clip),
        }
        print(f"{len(clip.values)} frames of 51 markers:", ", ".join(f"{k} {v:.3f} s" for k, v in times.items()))
