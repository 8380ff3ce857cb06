"""A read-only selection of a dataset's rows: the form in which every transform and model takes its data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias, overload
from uuid import uuid4

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from kinehub.core.arrow import schema
from kinehub.core.arrow.channels import channels_in, digest_of, units_in
from kinehub.core.arrow.rows import Rows
from kinehub.core.arrow.selection import class_names, is_dataset, table_and_rows
from kinehub.core.arrow.spool import Spool
from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clip import Clip
from kinehub.core.errors import listed

if TYPE_CHECKING:
    from datasets import Dataset

    from kinehub.core.parallel.parcels import Parcel

BATCH_BYTES = 16 << 20

Data: TypeAlias = Clip | Iterable[Any]  # a Dataset, Clips, or a list of any of these


class Clips:
    """Clips that share their joints, persons, unit and vertical.

    A number selects one `Clip`. A slice, a list of numbers or a mask selects `Clips`.

    Parameters
    ----------
    data
        A `Dataset`, `Clips`, a `Clip`, or a list of them. A dataset is not copied.

    Examples
    --------
    >>> from kinehub import load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> clips[clips.labels == "deep squat"][:2]
    Clips(2 clips of frames × 1 × 22 × 3, unit='m')
    """

    _table: Rows
    _rows: np.ndarray

    def __init__(self, data: Data) -> None:
        if isinstance(data, Clips):
            self._table, self._rows = data._table, data._rows
        elif is_dataset(data):
            source, self._rows = table_and_rows(data)
            self._table = Rows(source, self._rows, class_names(data))
        else:
            joined = Clips.from_tables(_tables_of(data))
            self._table, self._rows = joined._table, joined._rows

    @classmethod
    def from_arrays(
        cls,
        arrays: Iterable[ArrayLike],
        *,
        joints: Sequence[str],
        fps: float | Sequence[float],
        unit: str | None = None,
        up: str | None = None,
        labels: Sequence[Any] | None = None,
        subjects: Sequence[Any] | None = None,
        ids: Sequence[Any] | None = None,
        **fields: Any,
    ) -> "Clips":
        """Clips from arrays, converted to metres and z up. Masked and infinite values become gaps.

        Parameters
        ----------
        arrays
            For each clip, frames × (persons ×) joints × 2 or 3.
        joints
            A name for each point.
        fps
            Frames per second, for all clips or for each.
        unit
            The unit that the numbers are in: `m`, `dm`, `cm`, `mm`, `in`, `ft`, `px` or `body`; None if unknown.
        up
            The axis that points up, such as `z`, `y` or `-y`; None if unknown.
        labels, subjects, ids
            An entry per clip, stored as text. The ids count from 0 by default.
        **fields
            Further fields of `Clip`, such as `license`, which go to every clip.

        Returns
        -------
        Clips
            A clip per array.

        Examples
        --------
        >>> arrays = [np.zeros((31, 1, 3)), np.zeros((61, 1, 3))]
        >>> Clips.from_arrays(arrays, joints=["wrist"], fps=30).durations
        array([1., 2.])
        """
        arrays = list(arrays)
        rates = np.full(len(arrays), fps) if np.ndim(fps) == 0 else np.asarray(fps)
        for name, column in {"fps": rates, "labels": labels, "subjects": subjects, "ids": ids}.items():
            if column is not None and len(column) != len(arrays):
                raise ValueError(f"Expected {len(arrays)} {name}, one per array, but got {len(column)}.")
        named = {"label": labels, "subject": subjects, "id": range(len(arrays)) if ids is None else ids}
        texts = {name: _as_texts(column) for name, column in named.items() if column is not None}
        return cls(
            Clip.from_array(
                array,
                joints=joints,
                fps=rates[row],
                unit=unit,
                up=up,
                **{k: v[row] for k, v in texts.items()},
                **fields,
            )
            for row, array in enumerate(arrays)
        )

    @classmethod
    def from_tables(cls, tables: Iterable[pa.Table]) -> "Clips":
        """Clips over tables with one schema, moved to a memory-mapped file if they are large.

        Parameters
        ----------
        tables
            Arrow tables with the columns of a dataset.

        Returns
        -------
        Clips
            Their rows, in order.
        """
        spool = Spool()
        for table in tables:
            spool.add(table)
        return cls.from_spool(spool)

    @classmethod
    def from_spool(cls, spool: Spool) -> "Clips":
        """Clips over the tables that a `Spool` has collected."""
        source = spool.finish()
        rows = np.arange(len(source))
        return cls._of(Rows(source, rows), rows)

    @classmethod
    def _of(cls, table: Rows, rows: np.ndarray) -> "Clips":
        clips = object.__new__(cls)
        clips._table, clips._rows = table, rows
        return clips

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, key: int | np.integer) -> Clip: ...
    @overload
    def __getitem__(self, key: slice | list[int] | np.ndarray | tuple[Any, ...]) -> "Clips": ...
    def __getitem__(self, key: Any) -> "Clip | Clips":
        if isinstance(key, str):
            raise TypeError(f"Clips are selected by number or mask. For a column, use clips.column({key!r}).")
        rows = self._rows[key[0] if isinstance(key, tuple) else key]  # scikit-learn asks for clips[rows, ...]
        return self._of(self._table, rows) if rows.ndim else self._table.clip(int(rows))

    def __iter__(self) -> Iterator[Clip]:
        return map(self._table.clip, self._rows.tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        from kinehub.core.parallel.parcels import Parcel

        if self._table.is_mapped or not len(self):
            return Clips._from_parcel, (Parcel.by_reference(self._table, self._rows),)
        values = pa.concat_tables(part.to_table() for part in self.parts())
        return Clips._from_parcel, (Parcel(values, np.arange(len(self)), self._table.common),)

    @classmethod
    def _from_parcel(cls, parcel: "Parcel") -> "Clips":
        return cls._of(*parcel.open())

    def __deepcopy__(self, memo: Any) -> "Clips":
        return self  # it is read-only

    def __repr__(self) -> str:
        kind = "profiles" if self.is_profile else f"clips of frames × {' × '.join(map(str, self.frame_shape))}"
        return f"Clips({len(self)} {kind}, unit={self.unit!r})"

    @property
    def shape(self) -> tuple[int]:
        """The number of clips, in the form that scikit-learn asks for."""
        return (len(self),)

    @property
    def is_profile(self) -> bool:
        """Whether the clips are profiles and not skeletons."""
        return self._table.is_profile

    @property
    def only_channels(self) -> bool:
        """Whether the clips hold channels and no points."""
        return self._table.only_channels

    @property
    def channel_units(self) -> dict[str, str]:
        """The name of every channel that some clip has, with its unit."""
        column = self.channel_data()
        found = {} if column is None else units_in(column)
        names = self.joints if self.only_channels else found
        return {name: " or ".join(filter(None, found.get(name, ()))) for name in names}

    def channel_data(self) -> pa.ChunkedArray | None:
        """The channels as they are stored, a row per clip; None if the dataset has none."""
        return self._table.channel_rows(self._rows)

    def channel_digests(self) -> list[str]:
        """A hash of each clip's channels; an empty list if the dataset has none."""
        return [digest_of(channels_in(row)) for row in self.channel_data() or ()]

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """Persons × joints × coordinates, or the three signals of a profile."""
        return self._table.frame_shape

    @property
    def joints(self) -> tuple[str, ...]:
        """The names of the points."""
        return self._table.joints

    @property
    def bones(self) -> tuple[tuple[str, str], ...]:
        """The pairs of joints that the data names as bones."""
        return self._table.bones

    @property
    def unit(self) -> str | None:
        """`m`, `px`, `body` (body heights) or None."""
        return self._table.unit

    @property
    def up(self) -> str | None:
        """`z` in 3D, `-y` in images, or None."""
        return self._table.up

    @property
    def anchor(self) -> str:
        """`world`, or `body` if some clip has lost its travel and jump height."""
        return self._table.anchor

    @property
    def ids(self) -> np.ndarray:
        """The name of each clip."""
        return self._table.ids[self._rows]

    @property
    def fps(self) -> np.ndarray:
        """The frames per second of each clip."""
        return self._table.fps[self._rows]

    @property
    def lengths(self) -> np.ndarray:
        """The number of frames of each clip."""
        return self._table.lengths[self._rows]

    @property
    def durations(self) -> np.ndarray:
        """The seconds from each clip's first frame to its last."""
        return (self.lengths - 1) / self.fps

    @property
    def labels(self) -> np.ndarray:
        """The class of each clip, or None."""
        return self.column("label")

    @property
    def subjects(self) -> np.ndarray:
        """Who moved in each clip, or None."""
        return self.column("subject")

    @property
    def recordings(self) -> list[str]:
        """The recording that each clip came from, or else its own id."""
        return [name or own for name, own in zip(self.column("recording"), self.ids, strict=True)]

    @property
    def series(self) -> tuple[str, ...]:
        """The names of the user's own columns that hold a value per frame, which transforms keep in step."""
        return self._table.series

    def column(self, name: str) -> np.ndarray:
        """One column, other than those that hold the frames.

        Parameters
        ----------
        name
            The column's name.

        Returns
        -------
        ndarray
            An entry per clip; all None if there is no such column.
        """
        if name not in self._table.metadata.column_names:
            return np.full(len(self), None)
        return self._table.metadata[name].take(self._rows).to_numpy()

    def facts(self) -> pa.Table:
        """Every column but those that hold frames or channels."""
        if not len(self):
            return self._table.metadata.slice(0, 0)
        first = self._rows.min()  # take joins the chunks that it is given, so give it few
        return self._table.metadata.slice(first, self._rows.max() - first + 1).take(self._rows - first)

    def parts(self, max_bytes: int = BATCH_BYTES) -> list["Clips"]:
        """The clips in consecutive selections that are small enough to work on at once.

        Parameters
        ----------
        max_bytes
            About how many bytes of values each holds. A clip is never split.

        Returns
        -------
        list of Clips
            The selections, in order.
        """
        if not len(self):
            raise ValueError("Expected at least one clip, but the selection is empty. Check the filter that made it.")
        part_of = offsets_of(self._table.sizes[self._rows])[:-1] * 4 // max_bytes
        edges = [0, *(np.flatnonzero(np.diff(part_of)) + 1), len(self)]
        return [self[start:stop] for start, stop in pairwise(edges)]

    def batch(self) -> Batch:
        """All the clips as one batch, whatever its size."""
        table, rows = self._table, self._rows
        confidence = table.frames["confidence"].take(rows) if "confidence" in table.frames else None
        return Batch(
            values=table.values(rows),
            offsets=offsets_of(self.lengths),
            fps=self.fps,
            ids=self.ids,
            joints=self.joints,
            unit=self.unit,
            up=self.up,
            anchor=self.anchor,
            bones=self.bones,
            confidence=confidence,
        )

    def batches(self, max_bytes: int = BATCH_BYTES) -> Iterator[Batch]:
        """The clips as flat arrays with offsets, a part at a time.

        Parameters
        ----------
        max_bytes
            About how many bytes of values each holds. A clip is never split.

        Returns
        -------
        iterator of Batch
            The batches, in order.
        """
        return (part.batch() for part in self.parts(max_bytes))

    def to_table(self) -> pa.Table:
        """The clips as one Arrow table in memory."""
        return schema.with_array_features(self._plain_table())

    def _plain_table(self) -> pa.Table:
        batch = self.batch()
        frames = schema.stored_frame_columns(batch.values, batch.confidence, batch.offsets)
        channels = self.channel_data()
        if channels is not None:
            frames[schema.CHANNELS] = channels.combine_chunks()
        return schema.with_columns(self.facts(), frames)

    def with_columns(self, **columns: Any) -> "Clips":
        """Set or add columns.

        Parameters
        ----------
        **columns
            For each name, one value for all clips or an entry per clip.

        Returns
        -------
        Clips
            A copy with these columns.
        """
        known = schema.REQUIRED | schema.OPTIONAL
        arrays = {}
        for name, column in columns.items():
            entries = [column] * len(self) if column is None or np.isscalar(column) else column
            if len(entries) != len(self):
                raise ValueError(f"Expected {len(self)} entries for {name!r}, one per clip, but got {len(entries)}.")
            is_name = name in ("id", "label", "subject", "recording")
            arrays[name] = schema.column_of(_as_texts(entries) if is_name else entries, known.get(name))
        parts = self.parts()
        starts = offsets_of(np.array([len(part) for part in parts]))
        return Clips.from_tables(
            schema.with_columns(part._plain_table(), {name: a.slice(start, len(part)) for name, a in arrays.items()})
            for part, start in zip(parts, starts, strict=False)
        )

    def to_dataset(self) -> "Dataset":
        """The clips as a `Dataset`, which is memory-mapped if it is large."""
        from datasets import Dataset

        spool = Spool()
        for part in self.parts():
            spool.add(part.to_table())
        return Dataset(spool.finish(), fingerprint=uuid4().hex)


def _as_texts(column: Any) -> list[str | None]:
    """Names as text, and None for whatever stands for a missing one: None, NaN or pandas' NA."""
    entries = column.to_pylist() if isinstance(column, pa.Array | pa.ChunkedArray) else column
    return [None if e is None or type(e).__name__ == "NAType" or e != e else str(e) for e in entries]


def _tables_of(data: Data) -> Iterator[pa.Table]:
    """One table for data of differing layouts, which need their union; otherwise a table per part."""
    if isinstance(data, Mapping) and not {"positions", "speed"} & data.keys():
        raise ValueError(
            f"Expected one split, but got a dataset with the splits {listed(data)}. "
            "Choose one with split=, or join them with list(data.values())."
        )
    if isinstance(data, Clip | Mapping):
        data = [data]
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise _not_data(data)
    items = list(data)
    are_rows = items and all(isinstance(item, Mapping) and "fps" in item for item in items)
    if are_rows or is_dataset(data, "IterableDataset"):
        from datasets import Dataset

        items = [Dataset.from_list(items)]
    for item in items:
        if not (isinstance(item, Clip | Clips) or is_dataset(item)):
            raise _not_data(item)
    groups = [item if isinstance(item, Clip) else Clips(item) for item in items]
    wholes = [group for group in groups if isinstance(group, Clips) and len(group)]
    if len(wholes) == len(groups) and len({(g.joints, g.frame_shape, *g._table.frames) for g in wholes}) == 1:
        yield from (part._plain_table() for group in wholes for part in group.parts())
    else:
        yield schema.table_of([clip for group in groups for clip in ([group] if isinstance(group, Clip) else group)])


def _not_data(value: object) -> TypeError:
    return TypeError(
        f"Expected a Dataset, Clips, a Clip or a list of them, but got {type(value).__name__}. "
        "Use Clips.from_arrays for arrays, load_dataset for a name, and read for a file."
    )
