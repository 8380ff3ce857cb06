"""A dataset's vectors, for whole clips and for windows of long recordings, kept in the cache by revision."""

from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa

from kinehub.analysis.discovery.vectors import embed_spans
from kinehub.core.batch import Batch, counting
from kinehub.core.clips import Clips
from kinehub.core.files import PathLike, cached
from kinehub.core.home import cache_path
from kinehub.core.parallel.runner import map_parts
from kinehub.hub.revision import revision_of
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.encoders.cutting import LONGEST, standard_points
from kinehub.zoo.encoders.trained import EncoderNetwork

_WIDTHS = (1.0, 2.0, 4.0)  # seconds
_STEPS_PER_WINDOW = 4
_WORTH_CACHING = 600  # seconds of recordings that are given as clips
_EDITION = b"1"  # of the cached files


def stored_index(network: EncoderNetwork, name: PathLike) -> pa.Table:
    """The index of a dataset with all its splits. Once it is cached, the dataset is not opened."""
    revision = dataset_manifest(name).revision
    return _cached(network, revision, lambda: list(splits_of(load_dataset(name)).values()))


def index_of(network: EncoderNetwork, clips: Clips) -> pa.Table:
    if clips.durations.sum() < _WORTH_CACHING:
        return pa.concat_tables(_tables(network, [clips]))
    return _cached(network, revision_of({"": clips}), lambda: [clips])


def _cached(network: EncoderNetwork, revision: str, splits: Callable[[], list[Clips]]) -> pa.Table:
    def write(path: Path) -> None:
        tables = _tables(network, splits())
        first = next(tables)
        with pa.ipc.new_file(path, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)

    encoder = sha256(_EDITION + network.weights["embed"].tobytes()).hexdigest()[:12]
    path = cached(cache_path("embeddings") / f"{revision}-{encoder}.arrow", write)
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def _tables(network: EncoderNetwork, splits: list[Clips]) -> Iterator[pa.Table]:
    for clips in splits:
        yield from map_parts(partial(_table, network), clips, "Embedding")


def _table(network: EncoderNetwork, clips: Clips) -> pa.Table:
    """A row per span. Those of one clip follow each other, by width and then in time; `place` counts them."""
    points = standard_points(clips.batch())
    owners, spans = _spans(points, np.array([bool(label) for label in clips.labels]))
    vectors = embed_spans(network, points, spans + points.offsets[owners, None])
    texts = {"id": clips.ids, "label": clips.labels, "subject": clips.subjects}
    return pa.table(
        {name: pa.array(column[owners], pa.string()) for name, column in texts.items()}
        | {
            "start": spans[:, 0] / points.fps[owners],
            "end": spans[:, 1] / points.fps[owners],
            "place": counting(np.bincount(owners)),
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
    )


def _spans(points: Batch, is_labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clip of each span, and its frames. A label vouches that a somewhat longer clip is still one action."""
    is_long = points.durations > np.where(is_labelled, LONGEST, _WIDTHS[-1])
    owners = [np.flatnonzero(~is_long)]
    spans = [np.column_stack([0 * owners[0], points.lengths[~is_long]])]
    for seconds in _WIDTHS:
        width = np.maximum(np.round(seconds * points.fps), 2)
        room = np.maximum(points.lengths - width, 0)
        counts = np.where(is_long, np.ceil(_STEPS_PER_WINDOW * room / width) + 1, 0).astype(int)
        own = np.repeat(np.arange(len(points)), counts)
        starts = np.round(counting(counts) * room[own] / np.maximum(counts[own] - 1, 1))
        owners.append(own)
        spans.append(np.column_stack([starts, np.minimum(starts + width[own], points.lengths[own])]))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(owners)[order], np.vstack(spans)[order].astype(int)
