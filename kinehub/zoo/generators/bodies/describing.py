"""From recorded clips to the curves of each label, lined up with each other."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.hierarchy import parents_of
from kinehub.core.body.kinematics import norm
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.folds import some_rows
from kinehub.core.parallel.runner import map_batches
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.zoo.base.layout import Layout
from kinehub.zoo.generators.bodies.curves import Curves, curves_of
from kinehub.zoo.generators.bodies.feet import smoothed
from kinehub.zoo.generators.bodies.rhythm import period_of
from kinehub.zoo.generators.bodies.rig import Rig

_FEW_CYCLIC, _MOSTLY_CYCLIC = 0.25, 0.7  # shares of a label's clips; in between, it is made in both ways
_FEWEST_OF_A_WAY = 4
_ONE_SIDED = 0.25
_LEAST_KEPT = 0.5  # of a label's movement


@dataclass(frozen=True)
class Described:
    """One clip, as a single movement and, if it repeats, as a cyclic one."""

    lengths: np.ndarray  # of its bones
    single: Curves
    cyclic: Curves | None
    on_left: bool  # then `single` is its mirror image
    kept: float  # the share of its movement that `single` holds


def obstacle(layout: Layout) -> str | None:
    """Why clips of this layout cannot be described, and what to do about it."""
    if layout.frame_shape[2] != 3 or layout.frame_shape[0] != 1:
        persons, _, dims = layout.frame_shape
        found = "channels alone" if dims == 1 else f"{dims}D skeletons" if persons == 1 else f"{persons} people a clip"
        return f"needs 3D skeletons of one person, but got {found}"
    if layout.up is None:
        return "needs the vertical, but the data does not state it. Give up= when loading it"
    if absent := [joint for joint in layout.joints if joint not in layout.required]:
        return f"needs every joint, but some clips never show {listed(absent)}. Name the others in the setting joints"
    return None


def rig_of(clips: Clips) -> Rig:
    poses = FillGaps().apply(clips[some_rows(len(clips), 20)].batch()).positions[:, 0].astype(float)
    rig = Rig(clips.joints, parents_of(clips.joints, clips.bones, poses), np.empty(0), clips.anchor == "world")
    lengths = norm(rig.bones(poses)).mean(axis=0)
    return replace(rig, usual=lengths / rig.size(lengths))


def describe(rig: Rig, clips: Clips) -> list[Described]:
    return list(chain.from_iterable(map_batches(partial(_describe, rig), clips, "Describing movements")))


def ways_of(label: object, clips: list[Described]) -> tuple[list[Described], list[Described]]:
    """The clips from which a label is learned as a single movement, and those from which as a cyclic one."""
    single, cyclic = [clip for clip in clips if not clip.cyclic], [clip for clip in clips if clip.cyclic]
    share = len(cyclic) / len(clips)
    if share >= _MOSTLY_CYCLIC or (share >= 0.5 and len(single) < _FEWEST_OF_A_WAY):
        return [], cyclic
    if share < _FEW_CYCLIC or len(cyclic) < _FEWEST_OF_A_WAY:
        single, cyclic = clips, []
    if np.median([clip.kept for clip in single]) >= _LEAST_KEPT:
        return single, cyclic
    if cyclic:
        warnings.warn(f"Left out the {len(single)} clips of {label!r} that have no steady rhythm.", stacklevel=2)
        return [], cyclic
    raise ValueError(
        f"Expected each clip to hold one movement or a steady rhythm, but those of {label!r} hold many different "
        "movements, which samples would lose. Cut them into shorter clips, as Segment does."
    )


def in_phase(groups: list[list[Curves]]) -> list[list[Curves]]:
    """Cyclic clips that all begin at the same point of their cycle, within each group and between the groups."""
    groups = [list(map(Curves.advanced, own, _lags(np.stack([each.fundamental for each in own])))) for own in groups]
    if not groups:
        return groups
    lags = _lags(np.stack([np.mean([each.fundamental for each in own], axis=0) for own in groups]))
    return [[each.advanced(lag) for each in own] for own, lag in zip(groups, lags, strict=True)]


def _lags(fundamentals: np.ndarray) -> np.ndarray:
    units = fundamentals / (np.linalg.norm(fundamentals, axis=1, keepdims=True) + 1e-12)
    shared = np.linalg.svd(units, full_matrices=False)[0][:, 0]
    return -np.angle(shared * shared[0].conj())


def _describe(rig: Rig, batch: Batch) -> list[Described]:
    batch.refuse(batch.lengths < 3, "A movement needs three frames, but these clips have fewer", "Drop them")
    clips = np.split(FillGaps().apply(batch).positions[:, 0], batch.offsets[1:-1])
    return [_describe_clip(rig, points, fps) for points, fps in zip(clips, batch.fps, strict=True)]


def _describe_clip(rig: Rig, points: np.ndarray, fps: float) -> Described:
    tracks, bones = rig.tracks(points, fps), rig.order[1:] or rig.order
    period = period_of(tracks[:, bones].reshape(len(tracks), -1), fps)
    cyclic = None if period is None else curves_of(tracks, fps, period)
    on_left = rig.leftness(tracks) > _ONE_SIDED
    tracks = rig.mirrored(tracks) if on_left else tracks
    single = curves_of(tracks, fps, None)
    lost = smoothed((single.tracks(len(tracks), single.seconds) - tracks)[:, bones], 0.05 * fps)
    kept = 1 - (lost**2).mean(axis=0).sum() / (tracks[:, bones].var(axis=0).sum() + 1e-3)
    return Described(norm(rig.bones(points)).mean(axis=0), single, cyclic, on_left, kept)
