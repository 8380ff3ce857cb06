"""Flights against force plates, angles against OpenSim's and those stored in files, and estimated video offsets.

Needs KINEHUB_SOURCES, with gait-lab, opencap-markers, plugin-gait, opencap-two-view and opencap-video.
"""

import io
import os
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinehub import Clip, Clips, load_dataset
from kinehub.analysis import flights, joint_angles
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.videos import videos_of
from kinehub.loaders.paired import View, pair
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files
from kinehub.transforms import SelectJoints

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stored_angles import STORED, angle_errors

SOURCES = Path(os.environ["KINEHUB_SOURCES"])
PLATES = {"4/DJ1": 0.40, "4/DJ2": 0.37, "4/DJ3": 0.37, "5/DJ1": 0.505, "5/DJ2": 0.5085}  # seconds below 20 N


def knee_errors(clip: Clip, times: np.ndarray, reference: dict[str, np.ndarray]) -> str:
    markers = [name for name in clip.joints if not any(part in name for part in ("HJC", "FEP", "FEO", "TIO"))]
    errors = [
        np.nanmean(
            np.abs(np.interp(times, angles["time"], angles[f"{side}_knee_flexion"].to_numpy()) - reference[side])
        )
        for angles in (joint_angles(clip), joint_angles(SelectJoints(markers).transform(clip)))
        for side in SIDES
    ]
    return "knee {:.1f}° left, {:.1f}° right; without centres {:.1f}°, {:.1f}°".format(*errors)


with Files([SOURCES / "opencap-markers"], r"subject\d/\w+\.(?:trc|mot)") as files:
    for match in files.matching(r"subject(.*)\.trc"):
        clip, trial = parse(files[match[0]], match[0]), match[1]
        motion = files.get(f"subject{trial}_manual_scaling_ik.mot") or files[f"subject{trial}.mot"]
        opensim = np.genfromtxt(io.BytesIO(motion.partition(b"endheader")[2].strip()), names=True)
        print(trial, knee_errors(clip, opensim["time"], {side: opensim[f"knee_angle_{side[0]}"] for side in SIDES}))
        found = (flights(clip, method=method)["duration"].round(3).to_list() for method in ("contact", "paper"))
        print("  flights {}, by the paper's rule {}, on the plates".format(*found), PLATES.get(trial))

with Files([SOURCES / "plugin-gait"], r"[\w-]+\.c3d") as files:
    for name, content in files.items():
        clip = parse(content, name)
        knees = {side: clip.channels[f"{side[0].upper()}KneeAngles.x"].values for side in SIDES}
        print(name, knee_errors(clip, joint_angles(clip)["time"].to_numpy(), knees))

warnings.simplefilter("ignore")
with Files([SOURCES / "gait-lab"], r"\w[\w-]*\.c3d") as files:
    walks = {name: parse(content, name, up="z") for name, content in files.items()}
for with_measurements in (True, False):
    print("Skin markers", "with" if with_measurements else "without", "the stored measurements of the body")
    by_trial = {name: angle_errors(clip, with_measurements) for name, clip in walks.items()}
    for angle in STORED:
        errors = {name: each[angle] for name, each in by_trial.items() if angle in each}
        worst = ", ".join(f"{name} {errors[name]:.1f}°" for name in sorted(errors, key=errors.get, reverse=True)[:2])
        print(f"  {angle}: mean {np.mean([*errors.values()]):.1f}° over {len(errors)} trials; worst {worst}")

for dataset in ("opencap-two-view", "opencap-video", "opencap-video.sit-to-stand"):
    clips = Clips(list(load_dataset(dataset).values()))
    for recording in dict.fromkeys(clips.column("recording")):
        parts = sorted(clips[clips.column("recording") == recording], key=lambda part: part.start_time)
        whole = replace(parts[0], values=np.concatenate([part.values for part in parts]))
        known = videos_of(whole)
        for view, video in videos_of(pair(whole, {view: View(known[view].path) for view in known})).items():
            print(dataset, whole.recording or whole.id, view, "offset", video.offset, "known", known[view].offset)
