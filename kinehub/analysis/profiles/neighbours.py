"""The clips that others resemble most."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from sklearn.neighbors import NearestNeighbors

from kinehub.analysis.profiles.realism import in_one_unit, stretched_speeds
from kinehub.core.clips import Clips, Data
from kinehub.core.tables import text_columns
from kinehub.transforms import BodyFrame, FillGaps, Resample, ToSkeleton

_FRAMES = 16


def nearest_clips(data: Data, among: Data) -> pl.DataFrame:
    """The clip that each clip resembles most.

    The distance is a root mean square over time, which is stretched to one length: of the speed of profiles, and of the
    coordinates of skeletons, in body heights and in the body's own frame.

    Parameters
    ----------
    data
        The clips to look up.
    among
        The clips to search, of the same kind.

    Returns
    -------
    polars.DataFrame
        For each clip of `data`, the `row`, `id`, `label` and `distance` of the nearest.
    """
    clips, known = Clips(data), Clips(among)
    if clips.is_profile:
        in_one_unit(clips, known)
    features = [_features(each, clips) for each in (known, clips)]
    distances, rows = NearestNeighbors(n_neighbors=1).fit(features[0]).kneighbors(features[1])
    found = known[rows[:, 0]]
    texts = text_columns(id=found.ids, label=found.labels)
    return pl.DataFrame({"row": rows[:, 0]} | texts | {"distance": distances[:, 0] / np.sqrt(features[0].shape[1])})


def neighbour_summary(found: Mapping[str, pl.DataFrame], label: str) -> pl.DataFrame:
    """A row per generator, from the `nearest_clips` of its samples of one label."""
    rows = pl.concat(table.with_columns(generator=pl.lit(name)) for name, table in found.items())
    return rows.group_by("generator", maintain_order=True).agg(
        samples=pl.len(),
        nearest_has_the_label=(pl.col("label") == label).sum(),
        distinct_neighbours=pl.col("row").n_unique(),
        least_distance=pl.min("distance"),
        median_distance=pl.median("distance"),
    )


def _features(clips: Clips, like: Clips) -> np.ndarray:
    if like.is_profile:
        return stretched_speeds(clips).astype(float)
    for step in (ToSkeleton(like.joints), FillGaps(), Resample(_FRAMES), BodyFrame()):
        clips = step.transform(clips)
    return np.nan_to_num(clips.batch().positions[:, 0]).reshape(len(clips), -1).astype(float)
