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
from datasets.table import InMemoryTable, MemoryMappedTable, Table, list_table_cache_files

from kinehub.core.batch import offsets_of
from kinehub.core.files import cached, is_cached
from kinehub.core.home import cache_path
from kinehub.core.progress import progress

_IN_MEMORY_BYTES = 4 << 20  # a smaller file is read directly, and needs no writable cache
_MOST_SHARDS = 8  # for rows that are spread over more, the file is unpacked once instead
_MAPPED: dict[str, tuple["Shards", pa.Schema]] = {}  # by the path of the unpacked copy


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
        return is_cached(_cached(self.key))

    def mapped(self) -> Table:
        """All the rows, from the unpacked copy, which is made if this store has none or it was damaged."""
        table = MemoryMappedTable.from_file(str(cached(_cached(self.key), self._unpack)))
        _MAPPED[list_table_cache_files(table)[0]] = self, table.schema
        return table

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
        with self._opened() as file, pa.ipc.new_stream(target, file.schema_arrow) as writer:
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


def shards_holding(table: Table, rows: np.ndarray) -> Shards | None:
    """The stored file, if the table is all of it, unchanged, and these rows lie in a few of its shards."""
    if not isinstance(table, MemoryMappedTable) or list_table_cache_files(table)[0] not in _MAPPED:
        return None
    shards, stored = _MAPPED[list_table_cache_files(table)[0]]
    is_unchanged = len(table) == shards.offsets[-1] and table.schema.equals(stored)
    return shards if is_unchanged and 0 < len(np.unique(shards.holding(rows))) <= _MOST_SHARDS else None


def pickle_by_origin(value: Any) -> bytes:
    """A pickle that names Parquet files in place of their unpacked copies, so that it loads under another store."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, item: Any) -> Shards | None:
            return _MAPPED[item][0] if isinstance(item, str) and item in _MAPPED else None

    buffer = io.BytesIO()
    Pickler(buffer).dump(value)
    return buffer.getvalue()


def unpickle_by_origin(pickled: bytes) -> Any:
    """What `pickle_by_origin` was given, over the unpacked copies of this process's store."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, shards: Shards) -> str:
            return list_table_cache_files(shards.mapped())[0]

    return Unpickler(io.BytesIO(pickled)).load()


def _cached(key: str) -> Path:
    return cache_path("arrow") / key


def _reader(path: Path) -> pq.ParquetFile:
    """Read it without threads: one column is nearly all of it, and Arrow's threads can abort a Python that exits."""
    return pq.ParquetFile(path, pre_buffer=False, page_checksum_verification=True)
