"""Measures of a project's clips, and a model's labels for one of its recordings."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl

from kinehub.analysis.measuring.table import measures
from kinehub.analysis.measuring.tracks import one_person, usual_point
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.review import Checked, Review
from kinehub.analysis.projects.saving import clips_by_recording
from kinehub.analysis.recordings.labelling import label
from kinehub.analysis.recordings.timelines import timeline
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings, listed
from kinehub.loaders.importing.union import joined
from kinehub.transforms.pieces import cut_clip
from kinehub.zoo.base.classifier import Classifier


def project_measures(review: Review, point: str | None = None) -> tuple[pl.DataFrame, list[str]]:
    """A row for each clip, and what to know of them. Each skeleton is measured apart, so one may fail alone."""
    by_skeleton, order = defaultdict[tuple, list[Clip]](list), list[str]()
    for whole, clips in clips_by_recording(review):
        by_skeleton[whole.joints, whole.anchor] += clips
        order += [clip.id for clip in clips]
    groups = [joined({"": clips}, [])[""] for clips in by_skeleton.values()]
    point = point or _common_point(groups)
    tables, faults = [], defaultdict[str, list[str]](list)
    with collected_warnings() as notes:
        for group in groups:
            try:
                tables.append(measures(group, point))
            except ValueError as error:
                faults[str(error)] += dict.fromkeys(group.recordings)
    notes += [f"Not measured: {listed(recordings, 4)}. {fault}" for fault, recordings in faults.items()]
    if not tables:
        raise ValueError("\n".join(notes) or "No recording is ready to be measured.")
    table = pl.concat(tables, how="diagonal_relaxed")
    return table.sort(pl.col("id").cast(pl.Enum(list(dict.fromkeys(order))))), notes


def _common_point(groups: list[Clips]) -> str | None:
    """A column must not hold the wrist's speed for some clips and the pelvis's for others."""
    usual = {usual_point(one_person(group.parts()[0].batch(), 0)) for group in groups if not group.only_channels}
    return "pelvis" if len(usual) > 1 else None


def classify(project: Project, checked: Checked, model: Classifier) -> pl.DataFrame:
    """The model's label for each piece, with its `start` and `end` in seconds; or an uncut recording's timeline."""
    clip = replace(project.clip(checked.recording), id=checked.file)
    if not (checked.is_cut and checked.pieces):
        return timeline(model, clip)
    spans = np.array([piece[:2] for piece in checked.pieces])
    start, end = spans.T / clip.fps
    return label(model, cut_clip(clip, spans, "cut into pieces")).with_columns(start=start, end=end)
