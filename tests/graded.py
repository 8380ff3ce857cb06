"""Synthetic arm raises whose scores are known."""

import numpy as np

from kinehub import Clips

BODY = {
    "head": (0, 0, 1.65),
    **{
        f"{side}_{part}": (sign * across, 0, height)
        for side, sign in (("left", -1), ("right", 1))
        for part, across, height in [
            ("shoulder", 0.2, 1.45),
            ("elbow", 0.2, 1.15),
            ("wrist", 0.2, 0.88),
            ("hip", 0.1, 0.95),
            ("knee", 0.1, 0.5),
            ("ankle", 0.1, 0.08),
        ]
    },
}


def arm_raise(degrees, seconds, side="right", size=1.0, fps=20):
    """Frames × joints × 3: one straight arm goes forward and up, and down again."""
    angle = np.radians(degrees) * np.sin(np.linspace(0, np.pi, round(seconds * fps) + 1)) ** 2
    points = np.tile(np.array(list(BODY.values()), float), (len(angle), 1, 1))
    for part, length in (("elbow", 0.3), ("wrist", 0.57)):
        joint = list(BODY).index(f"{side}_{part}")
        points[:, joint, 1], points[:, joint, 2] = length * np.sin(angle), 1.45 - length * np.cos(angle)
    return points * size


def raises(people=8, each=6, seed=0):
    """Raises with the columns degrees, seconds, size, side, and `rating`: the degrees as a noisy rater gives them."""
    random, count = np.random.default_rng(seed), people * each
    degrees, seconds = random.uniform(40, 160, count), random.integers(20, 60, count) / 20
    sides, sizes = random.choice(["left", "right"], count), random.uniform(0.8, 1.2, people).repeat(each)
    arrays = [arm_raise(*facts) for facts in zip(degrees, seconds, sides, sizes, strict=True)]
    clips = Clips.from_arrays(
        [points + random.normal(0, 0.002, points.shape) for points in arrays],
        joints=list(BODY),
        fps=20,
        unit="m",
        up="z",
        labels=["raise"] * count,
        subjects=[f"p{seed}-{person}" for person in np.arange(people).repeat(each)],
        ids=[f"raise{seed}-{row}" for row in range(count)],
    )
    rating = degrees + random.normal(0, 6, count) + random.normal(0, 4, people).repeat(each)
    return clips.with_columns(degrees=degrees, seconds=seconds, size=sizes, side=sides.tolist(), rating=rating)
