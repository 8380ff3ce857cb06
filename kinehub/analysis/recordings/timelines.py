"""What a classifier sees in a recording, and when."""

import warnings

import numpy as np
import polars as pl

from kinehub.analysis.recordings.runs import merged, reader_for, runs_of, table_of
from kinehub.analysis.recordings.windows import Watched, as_seen_by
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.progress import progress
from kinehub.transforms.segment import Segment, as_segment
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.encoders.cutting import require_limbs

_LONG = 2  # training clips: a longer recording gets a timeline


def timeline(
    model: Classifier, data: Data, segment: Segment | str | None = None, point: str | None = None, rests: bool = True
) -> pl.DataFrame:
    """What the first person does when.

    A recording up to twice as long as the model's training clips is one row. A longer one is seen through sliding
    windows, and each run of one label is a row. `transfer`, and any model that learned from `events`, takes the best
    windows of several lengths; the windows of other models vote.

    Parameters
    ----------
    model
        A trained classifier.
    data
        The recordings.
    segment
        A way to cut them; each piece that it finds is then a row.
    point
        The point to follow, for a model of profiles.
    rests
        Call a row `still` where nothing moves, unless it shows a held posture that the model has learned.

    Returns
    -------
    DataFrame
        `id`, `start` and `end` in seconds from the first frame, the columns of `label`, and the number of
        `repetitions` of each action. Rows are `not seen` where the person is missing.
    """
    if model.layout_.is_profile and not point:
        raise ValueError("The model was trained on the profile of one point. Name it, as in --profile wrist.")
    if point and not model.layout_.is_profile:
        raise ValueError(f"The model was trained on skeletons, so it cannot follow {point} alone. Leave the point out.")
    clips, segment = Clips(data), as_segment(segment, point)
    if not clips.is_profile and clips.frame_shape[0] > (most := 1 if point else model.layout_.frame_shape[0]):
        warnings.warn(
            f"Labelled the first {most} of {clips.frame_shape[0]} people in {listed(clips.ids)}.", stacklevel=2
        )
    rows = progress(range(len(clips)), "Recordings")
    return pl.concat(_timeline(model, clips[row : row + 1], segment, point, rests) for row in rows)


def _timeline(model: Classifier, clip: Clips, segment: Segment | None, point: str | None, rests: bool) -> pl.DataFrame:
    batch = as_seen_by(model, clip.batch(), point)
    if model.any_skeleton:
        require_limbs(batch)
    watched = Watched(model, batch, point, rests)
    reader, frames = reader_for(model, watched.fps), len(watched.present)
    first, end = watched.present.argmax(), frames - watched.present[::-1].argmax()
    if segment is not None:
        spans = segment.spans(clip)[0]
        if not len(spans):
            raise ValueError(f"{segment!r} found no pieces in {clip.ids[0]}. Try another method, or none.")
        runs = runs_of(model, watched.judge(spans))
    elif not model.durations_ and end - first <= _LONG * model.usual_seconds * watched.fps:
        runs = runs_of(model, watched.judge(np.array([[first, end]])))
    else:
        edges = reader.edges(0, frames)
        runs = merged(reader.runs(watched, watched.judge(reader.windows(edges)), edges), reader.longest_pause)
    table = table_of([reader.count(watched, run) for run in runs], watched.fps)
    return table.select(pl.lit(clip.ids[0], pl.String).alias("id"), pl.all())
