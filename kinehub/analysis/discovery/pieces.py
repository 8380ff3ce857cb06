"""The actions in recordings that have no labels."""

from collections import defaultdict
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from kinehub.analysis.discovery.grouping import group_steps
from kinehub.analysis.discovery.vectors import embed_spans, network_of
from kinehub.core.batch import Batch
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_positive, require_whole
from kinehub.core.files import PathLike
from kinehub.core.parallel.runner import map_batches
from kinehub.transforms.detectors.track import between, runs
from kinehub.transforms.pieces import cut_clip
from kinehub.zoo.base.model import Model
from kinehub.zoo.encoders.cutting import require_limbs, standard_points
from kinehub.zoo.encoders.trained import EncoderNetwork, unit_length

_STEPS = 12  # in the shortest action
_WINDOWS = (4, 12)  # steps around each one, whose vectors describe it
_MOST_GROUPS = 200
_LONGEST_SHOWN = 6  # seconds of a typical piece
_COLUMNS = {
    "id": pl.String,
    "subject": pl.String,
    "start": pl.Float64,
    "end": pl.Float64,
    "group": pl.Int64,
    "typicality": pl.Float64,
}


def discover(
    recordings: Data, groups: int | None = None, *, shortest: float = 3.0, encoder: PathLike | Model | None = None
) -> pl.DataFrame:
    """Cut recordings where the first person's action changes, and group the pieces across recordings and people.

    Parameters
    ----------
    recordings
        Skeletons in 3D or 2D. Their labels and events are not read. A list may hold different skeletons.
    groups
        How many kinds of action there are. By default, as many as each explain a good share of the differences.
    shortest
        About the seconds that the briefest action lasts, with its repetitions.
    encoder
        Another trained encoder than "encoder.everyday".

    Returns
    -------
    DataFrame
        A row per piece: `id`, `subject`, `start` and `end` in seconds, `group`, and `typicality`, which is 1 at the
        centre of the group. Groups count from 1, the largest first. Where no limbs are seen, the group is null.

    Examples
    --------
    >>> from dataclasses import replace
    >>> from kinehub import load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> parts = [clips[clips.labels == label][:4].batch().values for label in ("deep squat", "hurdle step")]
    >>> discover(replace(clips[0], values=np.concatenate(parts)), groups=2)["group"].n_unique()
    2
    """
    require_positive("shortest action", shortest)
    if groups is not None:
        require_whole("groups", groups, 1)
        if groups > _MOST_GROUPS:
            raise ValueError(f"Expected at most {_MOST_GROUPS} groups, but got {groups}.")
    sets = _sets(recordings)
    describe = partial(_described, network_of(encoder), shortest / _STEPS)
    described = list(chain.from_iterable(part for clips in sets for part in map_batches(describe, clips, "Embedding")))
    stretches = [(own, a, b) for own, (_, vectors) in enumerate(described) for a, b in runs(np.any(vectors, axis=1))]
    if not stretches:
        require_limbs(standard_points(sets[0][:1].batch()))
        raise ValueError(f"Expected a person to be seen for about {shortest / _STEPS:g} s at a time, but nobody is.")
    paths, centres = group_steps([described[own][1][a:b] for own, a, b in stretches], groups)
    found = [np.full(len(vectors), -1) for _, vectors in described]
    for (own, a, b), path in zip(stretches, paths, strict=True):
        found[own][a:b] = path

    rows = []
    names = chain.from_iterable(zip(clips.ids, clips.subjects, strict=True) for clips in sets)
    for name, (times, vectors), path in zip(names, described, found, strict=True):
        for a, b in between([0, *np.flatnonzero(np.diff(path)) + 1, len(path)]):
            typicality = float(unit_length(vectors[a:b].sum(axis=0)) @ centres[path[a]])
            rows.append((*name, times[a], times[b], *((path[a] + 1, typicality) if path[a] >= 0 else (None, None))))
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _sets(recordings: Data) -> list[Clips]:
    """Each entry of a list alone, so that they may differ in skeleton, unit and dimensions."""
    sets = list(map(Clips, recordings)) if isinstance(recordings, list | tuple) and recordings else [Clips(recordings)]
    ids, counts = np.unique(np.concatenate([clips.ids for clips in sets]).astype(str), return_counts=True)
    if (counts > 1).any():
        raise ValueError(f"Expected an id of its own for each recording, but {listed(ids[counts > 1])} repeat.")
    return sets


def _described(network: EncoderNetwork, seconds: float, batch: Batch) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each recording, the times at which its steps meet, and a vector per step, which is zero if it is unseen."""
    points, result = standard_points(batch, persons=1), []
    for first, frames, fps in zip(points.offsets, points.lengths, points.fps, strict=False):
        step = max(seconds * fps, 1)
        edges = np.linspace(0, frames, max(1, round(frames / step)) + 1)
        middles = (edges[:-1, None] + edges[1:, None]) / 2
        short, long = (
            embed_spans(network, points, first + np.round(middles + reach).astype(int).clip(0, frames))
            for reach in np.outer(_WINDOWS, [-step / 2, step / 2])
        )
        result.append((edges.round() / fps, unit_length(short + long) * short.any(axis=1, keepdims=True)))
    return result


def typical_pieces(recordings: Data, pieces: pl.DataFrame, most: int = 3) -> dict[int, list[Clip]]:
    """Examples of each group, to look at before naming it.

    Parameters
    ----------
    recordings, pieces
        What `discover` was given, and what it returned.
    most
        How many of each group. They come from different recordings as far as possible.

    Returns
    -------
    dict
        For each group its most typical pieces, or the middle 6 s of longer ones.
    """
    places = {name: clips[row : row + 1] for clips in _sets(recordings) for row, name in enumerate(clips.ids)}
    ranked = pieces.drop_nulls("group").sort("typicality", descending=True)
    ranked = ranked.sort("group", pl.int_range(pl.len()).over("group", "id"), maintain_order=True)
    chosen = ranked.group_by("group", maintain_order=True).head(most)
    typical = defaultdict(list)
    for (name,), own in chosen.with_row_index().partition_by("id", as_dict=True).items():
        times = own.select("start", "end").to_numpy()
        times = times + np.maximum(np.diff(times) - _LONGEST_SHOWN, 0) * [0.5, -0.5]
        cut = cut_clip(places[name], np.round(times * places[name].fps[0]).astype(int), "discover")
        for rank, group, clip in zip(own["index"], own["group"], cut, strict=True):
            typical[group].append((rank, clip))
    return {group: [clip for _, clip in sorted(typical[group], key=lambda pair: pair[0])] for group in sorted(typical)}
