"""Collects Arrow tables in memory while they are small, and in memory-mapped files after that."""

import atexit
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from uuid import uuid4

import pyarrow as pa

from kinehub.core.files import scratch_folder
from kinehub.core.home import cache_folder

if TYPE_CHECKING:
    from datasets.table import Table

SPILL_BYTES = 256 << 20

Source: TypeAlias = "pa.Table | Table"  # only a table of `datasets` knows the files that it is mapped from


class Spool:
    def __init__(self) -> None:
        self._held: list[pa.Table] = []
        self._spilled: list[Table] = []
        self._bytes = 0

    def add(self, table: pa.Table) -> None:
        self._held.append(table)
        self._bytes += table.get_total_buffer_size()
        if self._bytes > SPILL_BYTES:
            self._spill()

    def finish(self) -> Source:
        if not self._spilled:
            return self._release()
        from datasets.table import concat_tables

        if self._held:
            self._spill()
        return concat_tables(self._spilled)

    def _release(self) -> pa.Table:
        held, self._held, self._bytes = self._held, [], 0
        return pa.concat_tables(held, promote_options="default")

    def _spill(self) -> None:
        from datasets.table import MemoryMappedTable

        table, path = self._release(), str(_scratch() / f"{uuid4().hex}.arrow")
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table)
        self._spilled.append(MemoryMappedTable.from_file(path))


@cache
def _scratch() -> Path:
    """A folder that lasts as long as the process. It is beside the store, since /tmp is often held in memory."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder(cache_folder("scratch")))
