"""The column that holds each clip's channels."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinehub.core.batch import offsets_of
from kinehub.core.channels import Channel
from kinehub.core.clip import as_stored
from kinehub.core.errors import require_positive

_DESCRIPTION = {"name": pa.string(), "rate": pa.float64(), "unit": pa.string(), "offset": pa.float64()}
_ENTRY = pa.struct(_DESCRIPTION | {"values": pa.list_(pa.float32())})
CHANNELS_TYPE = pa.list_(_ENTRY)


def channel_column(rows: Sequence[Mapping[str, Channel]]) -> pa.Array:
    """A row for each clip's channels."""
    channels = [channel for row in rows for channel in row.values()]
    names = [name for row in rows for name in row]
    for name, channel in zip(names, channels, strict=True):
        if np.ndim(channel.values) != 1:
            raise ValueError(f"Expected a number per sample in {name!r}, but got the shape {np.shape(channel.values)}.")
        require_positive(f"rate of {name!r}", channel.rate)
    samples = as_stored(np.concatenate([np.empty(0, np.float32), *(channel.values for channel in channels)]))
    offsets = offsets_of(np.array([len(channel.values) for channel in channels]))
    fields = [
        pa.array(names, pa.string()),
        pa.array([channel.rate for channel in channels], pa.float64()),
        pa.array([channel.unit for channel in channels], pa.string()),
        pa.array([channel.offset for channel in channels], pa.float64()),
        pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), samples),
    ]
    entries = pa.StructArray.from_arrays(fields, fields=list(_ENTRY))
    return pa.ListArray.from_arrays(pa.array(offsets_of(np.array([len(row) for row in rows])), pa.int32()), entries)


def channels_in(row: pa.ListScalar) -> dict[str, Channel]:
    """One row's channels, whose values are not copied."""
    if not row.is_valid or not len(row):
        return {}
    *description, lists = row.values.flatten()
    names, rates, units, offsets = (field.to_pylist() for field in description)
    samples = lists.flatten().to_numpy(zero_copy_only=False)
    edges = (lists.offsets.to_numpy() - lists.offsets[0].as_py()).tolist()
    values = (samples[start:stop] for start, stop in pairwise(edges))
    return dict(zip(names, map(Channel, values, rates, units, offsets), strict=True))


def units_in(column: pa.ChunkedArray) -> dict[str, list[str]]:
    """The units in which each channel occurs."""
    pairs: dict[tuple[str, str], None] = {}
    for chunk in column.chunks:
        entries = chunk.flatten()
        pairs |= dict.fromkeys(zip(entries.field("name").to_pylist(), entries.field("unit").to_pylist(), strict=True))
    units: dict[str, list[str]] = {}
    for name, unit in pairs:
        units.setdefault(name, []).append(unit)
    return units


def sample_counts(column: pa.ChunkedArray) -> np.ndarray:
    """The number of samples in each row."""
    counts = []
    for chunk in column.chunks:
        totals = offsets_of(pc.list_value_length(chunk.flatten().field("values")).fill_null(0).to_numpy())
        counts.append(np.diff(totals[offsets_of(pc.list_value_length(chunk).fill_null(0).to_numpy())]))
    return np.concatenate(counts)


def digest_of(channels: Mapping[str, Channel]) -> str:
    """Equal for equal channels."""
    digest = sha256()
    for name, channel in channels.items():
        digest.update(ascii((name, channel.rate, channel.unit, channel.offset, len(channel.values))).encode())
        digest.update(np.where(np.isfinite(channel.values), channel.values, np.float32("nan")).astype("<f4").data)
    return digest.hexdigest()
