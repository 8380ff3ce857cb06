"""A checked Arrow table of clips, shared by every selection of its rows."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinehub.core.arrow import schema
from kinehub.core.arrow.channels import channels_in, sample_counts, units_in
from kinehub.core.arrow.frames import FrameColumn
from kinehub.core.arrow.series import find_series
from kinehub.core.arrow.spool import Source
from kinehub.core.body.axes import UNITS, UPS
from kinehub.core.channels import Channel, ForcePlate, channels_of_columns
from kinehub.core.clip import SIGNALS, Clip, Event
from kinehub.core.errors import listed

_DEFAULTS: dict[str, Any] = {"anchor": "world", "sources": [], "history": []}


class Common(NamedTuple):
    """What a selection has in common, which some of its rows alone may not show."""

    joints: tuple[str, ...]
    bones: tuple[tuple[str, str], ...]
    anchor: str
    series: tuple[str, ...]


class Rows:
    """The columns of `source`, with the layout that the `selected` rows share."""

    def __init__(
        self, source: Source, selected: np.ndarray, class_names: list[str] | None = None, common: Common | None = None
    ) -> None:
        self.source, self._selected, self._class_names = source, selected, class_names
        table = source if isinstance(source, pa.Table) else source.table
        self.is_profile = "positions" not in table.column_names and "speed" in table.column_names
        needed = ("fps", *SIGNALS) if self.is_profile else ("positions", "joints", "fps")
        missing = [name for name in needed if name not in table.column_names]
        if missing:
            raise ValueError(
                f"Expected a dataset with the columns {listed(needed)}, but it lacks {listed(missing)}. "
                "Build one with Clips.from_arrays or load_dataset."
            )
        if not len(selected):
            raise ValueError("Expected at least one clip, but the dataset is empty. Check the filter that made it.")
        self.metadata = _metadata(table, class_names)
        self.ids = self.metadata["id"].to_numpy()
        self.fps = self.metadata["fps"].to_numpy()
        self.unit, self.up = self._shared("unit", selected), self._shared("up", selected)
        self.anchor = "body" if "body" in self.metadata["anchor"].take(selected).unique().to_pylist() else "world"
        self.joints = self._shared_joints(selected)
        self.frames = {name: self._frames(table, name) for name in schema.PER_FRAME if name in table.column_names}
        main = self.frames["speed" if self.is_profile else "positions"]
        self.lengths, self.frame_shape = main.lengths, main.shape or (len(SIGNALS),)
        self.only_channels = self.frame_shape[2:] == (1,)
        self.channels = None
        if schema.CHANNELS in table.column_names:
            self.channels = table[schema.CHANNELS].cast(schema.OPTIONAL[schema.CHANNELS])
        self._check(selected)
        if common:
            self.joints, self.bones, self.anchor, self.series = common

    @property
    def common(self) -> Common:
        return Common(self.joints, self.bones, self.anchor, self.series)

    @property
    def is_mapped(self) -> bool:
        if isinstance(self.source, pa.Table):
            return False
        from datasets.table import list_table_cache_files

        return bool(list_table_cache_files(self.source))

    @cached_property
    def pickled(self) -> bytes:
        """A token, which tells this table from a later one at the same path, and the arguments that open it again."""
        from kinehub.core.parallel.shards import pickle_by_origin

        return pickle_by_origin((uuid4(), self.source, self._selected[:1], self._class_names, self.common))

    def values(self, rows: np.ndarray) -> np.ndarray:
        if self.is_profile:
            return np.stack([self.frames[name].take(rows) for name in SIGNALS], axis=1)
        return self.frames["positions"].take(rows)

    def channel_rows(self, rows: np.ndarray) -> pa.ChunkedArray | None:
        """Views of the rows' channels, or None if the table has none. `take` would copy the whole column."""
        if self.channels is None:
            return None
        runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1) if len(rows) else []
        chunks = [chunk for run in runs for chunk in self.channels.slice(run[0], len(run)).chunks]
        return pa.chunked_array(chunks, self.channels.type)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of values in each row."""
        samples = 0 if self.channels is None else sample_counts(self.channels)
        return self.lengths * int(np.prod(self.frame_shape)) + samples

    @cached_property
    def bones(self) -> tuple[tuple[str, str], ...]:
        """Every bone that some selected row names."""
        if "bones" not in self.metadata.column_names:
            return ()
        pairs = pc.binary_join(pc.list_flatten(self.metadata["bones"].take(self._selected)), "\0").unique()
        return tuple(tuple(pair.split("\0")) for pair in pairs.to_pylist())

    @cached_property
    def series(self) -> tuple[str, ...]:
        """The user's own columns that hold a value per frame."""
        return find_series(self.metadata, self.lengths, self._selected)

    def clip(self, row: int) -> Clip:
        starts, chunks = self._metadata_chunks
        chunk = bisect_right(starts, row) - 1
        metadata = {name: column[row - starts[chunk]].as_py() for name, column in chunks[chunk].items()}
        plates = tuple(map(_plate, metadata.pop(schema.PLATES, None) or ()))
        extra = {name: metadata.pop(name) for name in list(metadata) if name not in schema.CLIP_FIELDS}
        metadata["sources"], metadata["history"] = tuple(metadata["sources"]), tuple(metadata["history"])
        metadata["events"] = tuple(Event(**event) for event in metadata.get("events") or ())
        if extra:
            metadata["not_per_frame"] = self._not_per_frame(row, extra, metadata.get("not_per_frame") or ())
        else:
            metadata.pop("not_per_frame", None)
        if "confidence" in self.frames:
            metadata["confidence"] = self.frames["confidence"].row(row)
        values = self.values(np.array([row])) if self.is_profile else self.frames["positions"].row(row)
        metadata |= {"channels": self._channels(row, values), "plates": plates}
        return Clip(values, self.joints, unit=self.unit, up=self.up, bones=self.bones, extra=extra, **metadata)

    def _channels(self, row: int, values: np.ndarray) -> dict[str, Channel]:
        stored = {} if self.channels is None else channels_in(self.channels[row])
        if not self.only_channels:
            return stored
        units = {name: stored[name].unit if name in stored else "" for name in self.joints}
        return channels_of_columns(values[:, 0, :, 0], units, float(self.fps[row]))

    def _not_per_frame(self, row: int, extra: dict[str, Any], marked: Iterable[str]) -> tuple[str, ...]:
        """The lists that only other rows show not to be per frame, which a clip on its own must therefore be told."""
        lists = [name for name, entry in extra.items() if isinstance(entry, list) and name not in schema.EXTRA]
        lookalikes = [name for name in lists if len(extra[name]) == self.lengths[row] and name not in self.series]
        return tuple(sorted({*marked, *lookalikes}))

    @cached_property
    def _metadata_chunks(self) -> tuple[list[int], list[dict[str, pa.Array]]]:
        names = [name for name in self.metadata.column_names if name not in ("joints", "unit", "up", "bones")]
        batches = self.metadata.select(names).to_batches()
        starts = list(accumulate(map(len, batches), initial=0))
        return starts, [dict(zip(names, batch.columns, strict=True)) for batch in batches]

    def _frames(self, table: pa.Table, name: str) -> FrameColumn:
        if name in SIGNALS:
            return FrameColumn(name, table[name], ())
        return FrameColumn(name, table[name], schema.frame_shape_of(table[name]))

    def _shared(self, name: str, selected: np.ndarray) -> Any:
        found = self.metadata[name].take(selected).unique().to_pylist()
        if len(found) > 1:
            raise ValueError(
                f"Expected all clips to have the same {name}, but got {listed(found)}. "
                "State it when reading them, or keep them in separate datasets."
            )
        return found[0]

    def _shared_joints(self, selected: np.ndarray) -> tuple[str, ...]:
        joints = self.metadata["joints"]
        if joints[1:].equals(joints[:-1]):  # as is usual, and far quicker to tell
            return tuple(dict.fromkeys(joints[0].as_py() or ()))
        layouts = pc.binary_join(joints.take(selected), "\0").unique().to_pylist()
        if len(layouts) > 1 and not self.is_profile:
            raise ValueError(
                f"Expected all clips to have the same joints in the same order, but got {len(layouts)} layouts. "
                "Apply ToSkeleton to each dataset before joining them."
            )
        return tuple(dict.fromkeys(joint for layout in layouts if layout for joint in layout.split("\0")))

    def _check(self, selected: np.ndarray) -> None:
        shape = self.frame_shape
        if not self.is_profile:
            if (
                len(shape) != 3
                or shape[2] not in (1, *UPS)
                or not shape[1] == len(self.joints) == len(set(self.joints))
            ):
                raise ValueError(
                    f"Expected positions of frames × persons × joints × 2 or 3 with a name for each joint, but "
                    f"frames have shape {shape} and there are {len(set(self.joints))} different names."
                )
            if self.up not in (None, UPS.get(shape[2])):
                expected = UPS.get(shape[2])
                raise ValueError(f"Expected up={expected!r}, but got {self.up!r}. Clips.from_arrays converts it.")
        if self.only_channels and self.channels is not None:
            for name, units in units_in(self.channel_rows(selected)).items():
                if len(set(units) - {""}) > 1:
                    raise ValueError(
                        f"Expected the channel {name!r} in one unit, but the clips have it in {listed(units)}. "
                        "Convert them, or keep them in separate datasets."
                    )
        if self.unit not in (None, *UNITS):
            raise ValueError(f"Expected a unit of {listed(UNITS)}, but got {self.unit!r}. Clips.from_arrays converts.")
        fps, lengths = self.fps[selected], self.lengths[selected]
        faults = {"have no frames": lengths == 0, "have no positive fps": ~(np.isfinite(fps) & (fps > 0))}
        for name, column in self.frames.items():
            faults[f"have another number of frames in {name!r}"] = column.lengths[selected] != lengths
        for fault, faulty in faults.items():
            if faulty.any():
                raise ValueError(f"These clips {fault}: {listed(self.ids[selected][faulty])}. Mend or drop them.")


def _plate(entry: dict[str, Any]) -> ForcePlate:
    return ForcePlate._make(tuple(value) if isinstance(value, list) else value for value in entry.values())


def _metadata(table: pa.Table, class_names: list[str] | None) -> pa.Table:
    """Every column but the frames and channels, with the required ones present and in their stored types."""
    columns = {name: table[name] for name in table.column_names if name not in (*schema.PER_FRAME, schema.CHANNELS)}
    if class_names:
        codes = columns["label"]
        columns["label"] = pa.array(class_names).take(pc.if_else(pc.less(codes, 0), None, codes))
    if "id" not in columns:
        columns["id"] = pa.array(np.arange(len(table)))
    for name, kind in (schema.REQUIRED | schema.OPTIONAL | schema.EXTRA).items():
        if name in columns:
            columns[name] = columns[name] if columns[name].type == kind else columns[name].cast(kind)
            if name in _DEFAULTS and columns[name].null_count:
                columns[name] = columns[name].fill_null(pa.scalar(_DEFAULTS[name], kind))
        elif name in schema.REQUIRED:
            columns[name] = schema.repeated(_DEFAULTS.get(name), kind, len(table))
    return pa.table(columns)
