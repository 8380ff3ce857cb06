"""Synthetic reaches whose speed, acceleration and jerk are known in closed form."""

import numpy as np

from kinehub import Clips
from kinehub.transforms import Profile

FPS = 120
SECONDS = {"gentle": 1.2, "abrupt": 0.6}


def minimum_jerk(seconds, distance):
    phase = np.linspace(0, 1, round(seconds * FPS) + 1)
    return distance * (10 * phase**3 - 15 * phase**4 + 6 * phase**5)


def reaches(people=6, each=5, seed=0):
    """Profiles of reaches of about 0.4 m, gentle ones taking twice as long as abrupt ones."""
    random = np.random.default_rng(seed)
    rows = [(label, f"p{person}") for person in range(people) for label in SECONDS for _ in range(each)]
    paths = [minimum_jerk(SECONDS[label] * random.lognormal(0, 0.08), random.normal(0.4, 0.02)) for label, _ in rows]
    labels, subjects = zip(*rows, strict=True)
    arrays = [path[:, None, None] * [1, 0, 0] for path in paths]
    clips = Clips.from_arrays(arrays, joints=["wrist"], fps=FPS, unit="m", up="z", labels=labels, subjects=subjects)
    return Profile("wrist").transform(clips)
