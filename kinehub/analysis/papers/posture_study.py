"""The classification experiments of Farahmandi and Blohm on any labelled skeletons, under two protocols."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from kinehub.analysis.evaluation.validation import LabelledFolds
from kinehub.analysis.features.degrees import accuracy_by_degree
from kinehub.analysis.features.joint_selection import JointSelection, select_joints
from kinehub.analysis.features.representations import Representations, compare_representations
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import groups_of
from kinehub.core.parallel.runner import map_rows
from kinehub.core.progress import progress
from kinehub.transforms import BodyFrame, FillGaps

_SWEEP_SHARE = 8  # the sweep over degrees fits two hundred forests, so each gets this many times fewer trees


@dataclass(frozen=True)
class Scores:
    """All that depends on how the clips are split."""

    name: str
    protocol: str
    compared: Representations
    degrees: pl.DataFrame
    reference: float  # TMP's accuracy under the smaller forest of `degrees`
    joints: JointSelection | None  # None for a single point


@dataclass(frozen=True)
class PostureFindings:
    clips: Clips  # centred, and without gaps
    filled: int  # the number of clips that had gaps
    fitted: dict[str, Any]  # each representation, fitted on all clips
    seconds: dict[str, float]  # that this took, with encoding them
    scores: list[Scores]  # the strictest protocol first, and the paper's last
    trees: int
    sweep_trees: int


def posture_study(
    data: Data,
    representations: dict[str, Any],
    by: str | None = None,
    folds: int = 5,
    *,
    trees: int = 200,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> PostureFindings:
    """Score the representations, one of which is named `TMP`, on held-out people and under the paper's random split.

    `by` defaults to the largest unit that the data can hold out: subject, else recording. Under the paper's protocol,
    as in the paper, the representations are fitted on all clips before these are split.
    """
    raw = Clips(data)
    if raw.is_profile:
        raise ValueError("The posture analysis needs skeletons, but got profiles. Use the clips that they came from.")
    filled = int(map_rows(_has_gaps, raw, "Checking clips").sum())
    is_body = len(raw.joints) > 1
    frame = BodyFrame("frame" if is_body else "clip", heading=is_body and raw.up is not None, size=raw.unit != "m")
    clips = frame.transform(FillGaps().transform(raw) if filled else raw)
    kinds = dict.fromkeys([by or groups_of(clips)[1], "clip"])
    protocols = {kind: LabelledFolds(clips, kind, folds, random_state).protocol for kind in kinds}  # refuses early

    fitted, seconds = {}, {}
    for name, transform in representations.items():
        start = time.perf_counter()
        fitted[name] = clone(transform).fit(clips)
        fitted[name].transform(clips)
        seconds[name] = time.perf_counter() - start

    scores, sweep_trees = [], max(trees // _SWEEP_SHARE, min(trees, 10))
    for kind in progress(kinds, "Protocols"):
        used = {name: FrozenEstimator(each) for name, each in fitted.items()} if kind == "clip" else representations
        options: dict[str, Any] = {"by": kind, "folds": folds, "random_state": random_state, "n_jobs": n_jobs}
        compared = compare_representations(clips, used, trees=trees, **options)
        degrees = accuracy_by_degree(clips, trees=sweep_trees, **options)
        reference = compare_representations(clips, {"TMP": used["TMP"]}, ["forest"], trees=sweep_trees, **options)
        joints = select_joints(clips, used["TMP"], trees=trees, **options) if is_body else None
        name = _short_name(kind, protocols[kind])
        scores.append(Scores(name, protocols[kind], compared, degrees, reference.table["accuracy"].item(), joints))
    return PostureFindings(clips, filled, fitted, seconds, scores, trees, sweep_trees)


def _short_name(kind: str, protocol: str) -> str:
    if kind == "clip":
        return "random split"
    return "within person" if ", within person" in protocol else f"by {kind}"


def _has_gaps(batch: Batch) -> np.ndarray:
    return batch.gaps(~np.isfinite(batch.values))[1]
