"""Stored Parquet files as tables. Another process is sent the file's name, and reads it for itself."""

import io
import pickle
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from datasets.table import InMemoryTable, MemoryMappedTable, Table

from kinehub.core.batch import offsets_of
from kinehub.core.files import sole_writer, staged
from kinehub.core.home import home
from kinehub.core.progress import progress

_IN_MEMORY_BYTES = 4 << 20  # a smaller file is read directly, and needs no writable cache
_MOST_SHARDS = 8  # for rows that are spread over more, the file is unpacked once instead
_MAPPED: dict[str, "Shards"] = {}  # by the path of the unpacked copy


def open_parquet(path: Path) -> Table:
    """The file's rows, memory-mapped unless they are few."""
    with _reader(path) as file:
        if path.stat().st_size < _IN_MEMORY_BYTES:
            return InMemoryTable(file.read(use_threads=False))
        sizes = [file.metadata.row_group(shard).num_rows for shard in range(file.num_row_groups)]
    return Shards(path.resolve(), unpacked_path(path).name, offsets_of(np.array(sizes))).mapped()


def unpacked_path(parquet: Path) -> Path:
    """Where the memory-mappable copy of a large file is kept."""
    status = parquet.stat()
    key = sha256(f"{parquet.resolve()} {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()[:24]
    return _cached(f"{key}.arrow")


@dataclass(frozen=True, eq=False)
class Shards:
    """The row groups of a Parquet file. `key` names its unpacked copy, in whichever store holds one."""

    path: Path
    key: str
    offsets: np.ndarray  # the first row of each, and the number of rows

    @property
    def is_unpacked(self) -> bool:
        return _cached(self.key).exists()

    def mapped(self, replays: list[Any] | None = None) -> Table:
        """All the rows. `replays` are the steps that `datasets` has taken on them since."""
        unpacked = _cached(self.key)
        if not self.is_unpacked:
            with sole_writer(unpacked.parent, unpacked.with_name(".lock")):
                self._unpack(unpacked)
        _MAPPED[str(unpacked)] = self
        return MemoryMappedTable.from_file(str(unpacked), replays)

    def read(self, rows: np.ndarray) -> tuple[Table, np.ndarray]:
        """The shards that hold these rows, and the rows' places in them."""
        shards, among = np.unique(self.holding(rows), return_inverse=True)
        with self._opened() as file:
            tables = [file.read_row_group(shard, use_threads=False) for shard in shards.tolist()]
        starts = offsets_of(np.diff(self.offsets)[shards])
        return InMemoryTable(pa.concat_tables(tables)), rows - self.offsets[shards[among]] + starts[among]

    def holding(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, rows, "right") - 1

    def _unpack(self, target: Path) -> None:
        if self.is_unpacked:  # by the process that held the lock
            return
        with self._opened() as file, staged(target) as partial, pa.ipc.new_stream(partial, file.schema_arrow) as writer:
            for shard in progress(range(file.num_row_groups), f"Unpacking {self.path.stem}"):
                writer.write_table(file.read_row_group(shard, use_threads=False))

    def _opened(self) -> pq.ParquetFile:
        if not self.path.is_file():
            raise FileNotFoundError(
                f"Expected the dataset's file at {self.path}, but it is not there. "
                "Every worker must see it at that path: keep the store on a shared file system."
            )
        if unpacked_path(self.path).name != self.key:
            raise ValueError(f"{self.path} has changed since it was loaded. Load the dataset again.")
        return _reader(self.path)


def shards_holding(table: Table, rows: np.ndarray) -> tuple[Shards, np.ndarray] | None:
    """The file and its rows, if these rows of the table lie, as they were stored, in a few of its shards."""
    shards = _shards_of(table)
    if shards is None or any(step not in ("slice", "replace_schema_metadata") for step, *_ in table.replays):
        return None
    rows = rows + sum(arguments[0] for step, arguments, _ in table.replays if step == "slice")
    return (shards, rows) if 0 < len(np.unique(shards.holding(rows))) <= _MOST_SHARDS else None


def pickle_by_origin(value: Any) -> bytes:
    """A pickle in which unpacked tables name their Parquet files, so that it loads under another store."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            shards = _shards_of(part)
            return NotImplemented if shards is None else (shards.mapped, (part.replays,))

    Pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def _shards_of(table: Any) -> Shards | None:
    return _MAPPED.get(table.path) if isinstance(table, MemoryMappedTable) else None


def _cached(key: str) -> Path:
    return (home() / "cache" / "arrow" / key).absolute()


def _reader(path: Path) -> pq.ParquetFile:
    """Read it without threads: one column is nearly all of it, and Arrow's threads can abort a Python that exits."""
    return pq.ParquetFile(path, pre_buffer=False, page_checksum_verification=True)
