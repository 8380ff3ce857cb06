"""A made-up person who walks or runs, with known events and lengths."""

import numpy as np

from kinehub import Clip

PARTS = ("shoulder", "hip", "knee", "ankle", "heel", "foot")
JOINTS = [f"{side}_{part}" for side in ("left", "right") for part in PARTS]
FIRST_STRIKE = 0.3  # seconds; that of the left foot
WIDTH = 0.1
_SEGMENT = 0.46


def walker(seconds=6, fps=100, stride=1.2, period=1.0, stance=0.6, limp=0.0, belt=0.0, radius=None, **fields):
    """The left foot strikes at 0.3 s and the right half a period later. `limp` lengthens the left step by so much.

    With a `radius` the path bends to the left. `belt` is the speed of a treadmill.
    """
    times = np.arange(round(seconds * fps)) / fps
    cycles = (times - FIRST_STRIKE) / period
    points = []
    for lag, y, lead in ((0, WIDTH / 2, limp), (0.5, -WIDTH / 2, 0)):
        whole, phase = np.divmod(cycles - lag, 1)
        swing = np.clip((phase - stance) / (1 - stance), 0, 1)
        x = stride * (whole + lag + stance / 2 + (1 - np.cos(np.pi * swing)) / 2) + lead
        ankle = np.column_stack([x, y + 0 * x, 0.08 + 0.06 * np.sin(np.pi * swing) ** 2])
        hip = np.column_stack([stride * cycles, 1.8 * y + 0 * x, 0.9 - 0.03 * np.cos(4 * np.pi * (cycles - 0.05))])
        leg = hip - ankle
        reach = np.linalg.norm(leg, axis=1, keepdims=True)
        knee = (hip + ankle) / 2 + np.sqrt(np.maximum(_SEGMENT**2 - reach**2 / 4, 0)) * np.cross([0, 1, 0], leg) / reach
        offsets = np.array([[0, y, 0.5], [-0.06, 0, -0.05], [0.15, 0, -0.05]])
        points += [hip + offsets[0], hip, knee, ankle, ankle + offsets[1], ankle + offsets[2]]
    values = np.stack(points, axis=1)
    values[..., 0] -= belt * times[:, None]
    if radius:
        angle, distance = values[..., 0] / radius, radius - values[..., 1]
        values[..., 0], values[..., 1] = distance * np.sin(angle), radius - distance * np.cos(angle)
    return Clip.from_array(values, joints=JOINTS, fps=fps, unit="m", up="z", **{"id": "walk"} | fields)
