"""Made-up walks whose step rate and step length are known, and measures of any walk."""

import numpy as np

from kinehub import Clips
from kinehub.core.body.joints import bones, locate
from kinehub.core.body.vocabulary import sided

JOINTS = ("pelvis", "neck", *sided("shoulder", "elbow", "wrist"), *sided("hip", "knee", "ankle"))
GAITS = {"stroll": (1.5, 0.5), "hurry": (2.4, 0.7)}  # steps a second, and their length


def walk(rate, step, seconds=6, phase=0.0, heading=0.0, fps=30):
    """Frames × joints × 3. Each foot stands for 60 % of its stride."""
    time = np.arange(round(seconds * fps)) / fps + phase
    pelvis = np.column_stack([0 * time, step * rate * time, 0.88 + 0 * time])
    points = {"pelvis": pelvis, "neck": pelvis + np.array([0, 0, 0.5])}
    for side, x, lag in (("left", -1, 0), ("right", 1, 0.5)):
        strides, within = np.divmod(time * rate / 2 + lag, 1)
        swing = np.clip((within - 0.6) / 0.4, 0, 1)
        ahead = 2 * step * (strides - lag + 0.3 + (1 - np.cos(np.pi * swing)) / 2)
        hip = pelvis + np.array([0.1 * x, 0, 0])
        ankle = np.column_stack([hip[:, 0], ahead, 0.08 + 0.1 * np.sin(np.pi * swing) ** 2])
        span = np.linalg.norm(ankle - hip, axis=1, keepdims=True)
        knee = (hip + ankle) / 2 + np.cross([1, 0, 0], (ankle - hip) / span) * np.sqrt(0.47**2 - span**2 / 4)
        shoulder, angle = points["neck"] + np.array([0.18 * x, 0, 0]), -0.4 * np.cos(2 * np.pi * within)
        arm = 0.28 * np.column_stack([0 * angle, np.sin(angle), -np.cos(angle)])
        limbs = {"hip": hip, "knee": knee, "ankle": ankle, "shoulder": shoulder, "elbow": shoulder + arm}
        points |= {f"{side}_{name}": point for name, point in (limbs | {"wrist": shoulder + 2 * arm}).items()}
    cos, sin = np.cos(heading), np.sin(heading)
    return np.stack([points[joint] for joint in JOINTS], axis=1) @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]


def walks(each=6):
    """Of each gait, with any heading, start and duration."""
    random, labels = np.random.default_rng(0), np.repeat(list(GAITS), each)
    arrays = [
        walk(*np.multiply(GAITS[label], random.uniform(0.96, 1.04, 2)), *random.uniform([5, 0, 0], [8, 2, 6]))
        for label in labels
    ]
    subjects = [f"p{row % each}" for row in range(len(labels))]
    return Clips.from_arrays(arrays, joints=JOINTS, fps=30, unit="m", up="z", labels=labels, subjects=subjects)


def track(clip, name):
    return locate(clip.positions, clip.joints, name)[:, 0]


def steps_of(clip):
    """Steps a second, from the spectrum of the distance between the ankles, and their length."""
    apart = np.linalg.norm(track(clip, "left_ankle") - track(clip, "right_ankle"), axis=1)
    rate = abs(np.fft.rfft(apart - apart.mean(), 8192)).argmax() * clip.fps / 8192
    travel = np.linalg.norm((track(clip, "pelvis")[-1] - track(clip, "pelvis")[0])[:2])
    return rate, travel * clip.fps / (len(apart) - 1) / rate


def stretching(clip):
    """The most that any bone's length changes, in metres."""
    points, (parents, children) = clip.positions[:, 0], np.transpose(bones(clip.joints))
    return np.ptp(np.linalg.norm(points[:, parents] - points[:, children], axis=2), axis=0).max()
