"""The clips, and the spans of long recordings, that are most like an example."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from kinehub.analysis.discovery.index import index_of, stored_index
from kinehub.analysis.discovery.vectors import network_of
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_whole
from kinehub.core.files import PathLike
from kinehub.loaders.importing.manifest import Entry
from kinehub.loaders.load import load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.transforms.pieces import cut_clip
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.resemblance import embed_both_sides
from kinehub.zoo.encoders.cutting import cut
from kinehub.zoo.encoders.trained import EncoderNetwork, unit_length

_OTHER_SIDE = 0.03  # what a mirror image loses in similarity, so that the example's own side comes first
_STILL_ALIKE = 0.1  # a span grows while its neighbouring windows lose no more similarity than this
_COLUMNS = {
    "dataset": pl.String,
    "id": pl.String,
    "start": pl.Float64,
    "end": pl.Float64,
    "similarity": pl.Float64,
    "label": pl.String,
    "subject": pl.String,
}


def similar(
    example: Data,
    data: Data | PathLike | Sequence[PathLike],
    *,
    start: float | None = None,
    end: float | None = None,
    top: int = 20,
    encoder: PathLike | Model | None = None,
) -> pl.DataFrame:
    """Find a movement again, in data of any skeleton and on either side of the body.

    Parameters
    ----------
    example
        A clip. Several clips of one movement are averaged.
    data
        What to search: clips, a dataset's name, which is fastest, or a list of either. The first search of a version
        embeds it, and later ones read the cache.
    start, end
        The seconds of the example that show the movement; by default all of it.
    top
        The most rows to give.
    encoder
        Another trained encoder than "encoder.everyday".

    Returns
    -------
    DataFrame
        The best first: `dataset`, `id`, `start` and `end` in seconds, `similarity` (1 for the same movement, and under
        about 0.6 for another), `label` and `subject`. Short clips are found whole. Spans do not overlap.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> squat = Clips(load_dataset("demo-exercises", split="test"))[0]
    >>> similar(squat, "demo-exercises", top=3)["label"].to_list()
    ['deep squat', 'deep squat', 'deep squat']
    """
    require_whole("top", top, 1)
    network = network_of(encoder)
    whole = Clips(example)
    batch = (whole if start is None and end is None else span_of(whole, start, end)).batch()
    queries = unit_length(embed_both_sides(network, cut(batch)).mean(axis=1)).astype(np.float32)
    rows = [
        {"dataset": name} | hit
        for name, index in _indexes(network, data)
        for hit in islice(_hits(index, _similarities(index, queries)), top)
    ]
    if not rows:
        raise ValueError("Expected skeletons with arms or legs to search, but the data shows none. Check its names.")
    return pl.DataFrame(rows, _COLUMNS).sort("similarity", descending=True, maintain_order=True).head(top)


def span_of(recording: Clips, start: float | None, end: float | None) -> Clips:
    """The part of one recording between two times."""
    if len(recording) != 1:
        raise ValueError(f"Expected one recording to take a span of, but got {len(recording)}. Choose one.")
    bounds = np.nan if start is None else start, np.nan if end is None else end
    try:
        span = Entry(recording.ids[0], bounds=bounds).span(recording[0])
    except ValueError:
        seconds = recording.lengths[0] / recording.fps[0]
        given = start or 0, seconds if end is None else end
        raise ValueError(
            f"Expected a span within 0 to {seconds:g} s of {recording.ids[0]}, but got {given[0]:g} to {given[1]:g}. "
            "Give its start and end in seconds."
        ) from None
    return cut_clip(recording, np.array([span]), "search")


def _indexes(network: EncoderNetwork, data: Any) -> Iterator[tuple[str | None, pa.Table]]:
    for each in data if isinstance(data, list | tuple) and data else [data]:
        if isinstance(each, str | os.PathLike):
            if Path(each).expanduser().is_file():
                raise ValueError(f"Expected clips or a dataset's name, but got the file {each}. Give read(file).")
            yield os.fspath(each), stored_index(network, each)
        else:
            yield None, index_of(network, Clips(each))


def _similarities(index: pa.Table, queries: np.ndarray) -> np.ndarray:
    """For each row of an index, with -inf where nobody is seen."""
    chunks = [chunk.values.to_numpy().reshape(len(chunk), -1) for chunk in index["vector"].chunks]
    plain, mirrored = np.concatenate([vectors @ queries.T for vectors in chunks]).T
    return np.where((plain == 0) & (mirrored == 0), -np.inf, np.maximum(plain, mirrored - _OTHER_SIDE))


def _hits(index: pa.Table, scores: np.ndarray) -> Iterator[dict[str, Any]]:
    """The best spans that do not overlap, each grown over its like neighbours."""
    starts, ends, places = (index[name].to_numpy() for name in ("start", "end", "place"))
    firsts = np.append(np.flatnonzero(places == 0), len(scores))  # of each clip's rows
    scores = scores.copy()

    def continues(row: int, least: float, later: int) -> bool:
        """Whether the row is like enough, and `later` is the next window after the one before it."""
        is_next = later < len(scores) and places[later] > 0 and starts[later] > starts[later - 1]
        return is_next and scores[row] >= least

    while np.isfinite(scores[best := int(scores.argmax())]):
        first, last, least = best, best, scores[best] - _STILL_ALIKE
        while continues(first - 1, least, first):
            first -= 1
        while continues(last + 1, least, last + 1):
            last += 1
        texts = {name: index[name][best].as_py() for name in ("id", "label", "subject")}
        yield texts | {"start": starts[first], "end": ends[last], "similarity": min(float(scores[best]), 1)}
        clip = np.searchsorted(firsts, best, side="right")
        own = slice(firsts[clip - 1], firsts[clip])
        scores[own][(starts[own] < ends[last]) & (ends[own] > starts[first])] = -np.inf


def found_clips(found: pl.DataFrame, unnamed: Sequence[Clips] = ()) -> list[Clip]:
    """The spans that `similar` found, cut from their datasets, or from the clips that were given without a name."""
    sets = {name: splits_of(load_dataset(name)).values() for name in found["dataset"].drop_nulls().unique()}
    matches = []
    for dataset, name, start, end in found.select("dataset", "id", "start", "end").iter_rows():
        clips = next(clips for clips in sets.get(dataset, unnamed) if name in clips.ids)
        matches.append(span_of(clips[clips.ids == name][:1], start, end)[0])
    return matches
