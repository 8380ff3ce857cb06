"""Which joints move, and which of their movements a classifier relies on."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kinehub.core.body.joints import combine, recipe
from kinehub.core.body.landmarks import one_clip
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_whole, unknown
from kinehub.core.progress import progress
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.taylor import Taylor
from kinehub.zoo.base.classifier import Classifier


def joint_saliency(model: Classifier, clip: Data, label: Any = None, windows: int = 8) -> pl.DataFrame:
    """How far the log odds of a label fall when one joint is held still for a while.

    The joint is held at its median place relative to the pelvis, in every person.

    Parameters
    ----------
    model
        Any trained classifier that gives probabilities.
    clip
        One skeleton clip.
    label
        The label to explain; by default the predicted one.
    windows
        The number of overlapping stretches of time.

    Returns
    -------
    polars.DataFrame
        `joint`, the `time` of the window's middle in seconds, `saliency` and `label`.
    """
    require_whole("windows", windows, 1)
    clip = one_clip(clip)
    points, classes = FillGaps().apply(Clips(clip).batch()).positions, list(map(str, model.classes_))
    if label is not None and str(label) not in classes:
        raise unknown("label", label, classes)
    untouched = model.predict_proba(replace(clip, values=points))
    chosen = untouched.argmax() if label is None else classes.index(str(label))

    def log_odds(shares: np.ndarray) -> np.ndarray:
        return np.log(shares[:, chosen] + 1e-30) - np.log(np.delete(shares, chosen, axis=1).sum(axis=1) + 1e-30)

    pelvis = recipe(clip.joints, "pelvis")
    root = np.nan_to_num(combine(points, pelvis))[:, :, None] if pelvis else np.zeros_like(points[:, :, :1])
    still = np.median(points - root, axis=0) + root
    if pelvis and len(pelvis) == 1:  # the pelvis itself is held in the room
        still[:, :, list(pelvis)] = np.median(root, axis=0)
    windows = min(windows, len(points))
    middles = (np.arange(windows) + 0.5) / windows
    distance = np.abs(np.linspace(0, 1, len(points)) - middles[:, None]) * windows
    holds = np.clip(3 - 2 * distance, 0, 1).astype(np.float32)[:, :, None, None]  # eased in and out, to make no jump

    def falls(joint: int) -> np.ndarray:
        copies = np.repeat(points[None], windows, axis=0)
        copies[:, :, :, joint] += holds * (still - points)[:, :, joint]
        return log_odds(untouched) - log_odds(model.predict_proba([replace(clip, values=copy) for copy in copies]))

    saliency = np.concatenate([falls(joint) for joint in progress(range(len(clip.joints)), "Holding joints still")])
    columns = {"joint": np.repeat(clip.joints, windows), "time": np.tile(middles * clip.duration, len(clip.joints))}
    return pl.DataFrame(columns | {"saliency": saliency, "label": classes[chosen]})


def saliency_by_frame(table: pl.DataFrame, clip: Clip) -> np.ndarray:
    """The table of `joint_saliency` as frames × persons × joints, to draw on the moving skeleton."""
    times = np.arange(len(clip.values)) / clip.fps
    joints = table.partition_by("joint", maintain_order=True)
    values = np.column_stack([np.interp(times, rows["time"], rows["saliency"]) for rows in joints])
    return np.broadcast_to(values[:, None], clip.positions.shape[:3])


def motion_intensity(clip: Data) -> np.ndarray:
    """The length of each joint's Taylor displacement.

    Parameters
    ----------
    clip
        One skeleton clip. Its gaps are filled.

    Returns
    -------
    numpy.ndarray
        Frames × persons × joints, in the clip's unit per frame. The last three frames have none.
    """
    return np.linalg.norm(Taylor().apply(FillGaps().apply(Clips(one_clip(clip)).batch())).positions, axis=3)
