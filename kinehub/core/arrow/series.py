"""The user's own columns that hold a value per frame, such as a heart rate: how to tell them, and how to read them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinehub.core.arrow import schema
from kinehub.core.batch import offsets_of

_KNOWN = schema.REQUIRED | schema.OPTIONAL | schema.EXTRA


def list_lengths(metadata: pa.Table) -> dict[str, np.ndarray]:
    """For each of the user's columns of lists that can change their length, those lengths; 0 for a null."""
    lengths = {}
    for name in metadata.column_names:
        kind = metadata[name].type
        is_fixed = getattr(kind, "shape", [None])[0] is not None
        kind = getattr(kind, "storage_type", kind)
        if name not in _KNOWN and not is_fixed and (pa.types.is_list(kind) or pa.types.is_large_list(kind)):
            lengths[name] = pc.list_value_length(metadata[name].cast(kind)).fill_null(0).to_numpy()
    return lengths


def find_series(metadata: pa.Table, frames: np.ndarray, selected: np.ndarray) -> tuple[str, ...]:
    """The columns whose every list is as long as its clip, unless they are marked as `not_per_frame`.

    Rows that are not selected count too, unless the selected ones fit at several lengths, which is no accident.
    """
    marked = pc.list_flatten(metadata["not_per_frame"]).to_pylist() if "not_per_frame" in metadata.column_names else ()
    found = []
    for name, lengths in list_lengths(metadata).items():
        fits = (lengths == frames) | (lengths == 0)
        is_telling = len(set(lengths[selected]) - {0}) > 1
        if name not in marked and (fits[selected] if is_telling else fits).all():
            found.append(name)
    return tuple(found)


def mark_lookalikes(metadata: pa.Table, series: Sequence[str], frames: np.ndarray) -> pa.Table:
    """The table, in which any other list that is now as long as its clip is marked, so that later steps leave it."""
    names = [name for name, lengths in list_lengths(metadata).items() if name not in series and any(lengths == frames)]
    if not names:
        return metadata
    if "not_per_frame" in metadata.column_names:
        names += pc.list_flatten(metadata["not_per_frame"]).to_pylist()
    marks = schema.repeated(sorted(set(names)), schema.STRINGS, len(metadata))
    return schema.with_columns(metadata, {"not_per_frame": marks})


def read_series(column: pa.ChunkedArray, rows: np.ndarray, at: np.ndarray, lengths: np.ndarray) -> pa.Array:
    """A list for each of the `rows`, read at `lengths` of the fractional frames `at`. An empty row gets null."""
    lists = column.cast(getattr(column.type, "storage_type", column.type)).combine_chunks()
    is_absent = pc.list_value_length(lists).fill_null(0).to_numpy()[rows] == 0
    at = (at + np.repeat(lists.offsets.to_numpy()[rows], lengths))[np.repeat(~is_absent, lengths)]
    before, after = lists.values.take(np.floor(at).astype(int)), lists.values.take(np.ceil(at).astype(int))
    offsets = offsets_of(np.where(is_absent, 0, lengths))
    result = type(lists).from_arrays(offsets, _between(before, after, at % 1), mask=pa.array(is_absent))
    return result.cast(column.type)


def _between(before: pa.Array, after: pa.Array, weights: np.ndarray) -> pa.Array:
    """Floats, alone or in lists of one size, are interpolated. Anything else takes the nearer value."""
    if pa.types.is_floating(before.type):
        start, end = before.to_numpy(zero_copy_only=False), after.to_numpy(zero_copy_only=False)
        with np.errstate(invalid="ignore"):
            line = np.where(weights == 0, start, start + weights * (end - start))
        is_null = pc.or_(before.is_null(), after.is_null()).to_numpy(zero_copy_only=False)
        return pa.array(line.astype(start.dtype), mask=is_null)
    if pa.types.is_list(before.type) and not before.null_count:
        sizes = before.value_lengths()
        if sizes.equals(after.value_lengths()):
            inner = _between(before.flatten(), after.flatten(), np.repeat(weights, sizes.to_numpy()))
            return pa.ListArray.from_arrays(offsets_of(sizes.to_numpy()), inner)
    return pa.concat_arrays([before, after]).take(np.arange(len(before)) + len(before) * (weights > 0.5))
