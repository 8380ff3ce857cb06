"""Zero-copy NumPy views of an Arrow column that holds an entry per frame."""

import numpy as np
import pyarrow as pa

_CHECK_ALL_BELOW = 1 << 26  # values; a larger column is checked as it is read, so that it opens at once


class FrameColumn:
    """A nested list column, seen as frames. It checks nested lengths, which Arrow's array features do not."""

    def __init__(self, name: str, column: pa.ChunkedArray, shape: tuple[int, ...]) -> None:
        self.name, self.shape = name, shape
        self._chunks = [self._open(getattr(chunk, "storage", chunk)) for chunk in column.chunks if len(chunk)]
        offsets = [levels[0] for levels, _ in self._chunks]
        self._chunk_of = np.repeat(np.arange(len(offsets)), [len(edges) - 1 for edges in offsets])
        self._starts = np.concatenate([edges[:-1] for edges in offsets])
        self._stops = np.concatenate([edges[1:] for edges in offsets])
        self.lengths = (self._stops - self._starts).astype(np.int64)
        self._checked = False
        if self.lengths.sum() * np.prod(shape) < _CHECK_ALL_BELOW:
            for chunk, edges in enumerate(offsets):
                self._view(chunk, edges[0], edges[-1])
            self._checked = True

    def row(self, row: int) -> np.ndarray:
        return self._view(self._chunk_of[row], self._starts[row], self._stops[row])

    def take(self, rows: np.ndarray) -> np.ndarray:
        """The frames of the rows, end to end: a view if they lie side by side in one chunk."""
        chunks = self._chunk_of[rows]
        breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(chunks) != 0))
        firsts, lasts = rows[np.append(0, breaks + 1)], rows[np.append(breaks, len(rows) - 1)]
        runs = zip(self._chunk_of[firsts], self._starts[firsts].tolist(), self._stops[lasts].tolist(), strict=True)
        views = [self._view(*run) for run in runs]
        return views[0] if len(views) == 1 else np.concatenate(views)

    def _open(self, array: pa.Array) -> tuple[list[np.ndarray], np.ndarray]:
        levels = []
        for _ in range(len(self.shape) + 1):
            if not hasattr(array, "offsets"):
                raise self._misshapen()
            levels.append(array.offsets.to_numpy())
            array = array.values
        if not (pa.types.is_floating(array.type) or pa.types.is_integer(array.type)):
            raise self._misshapen()
        return levels, array.to_numpy(zero_copy_only=False).astype(np.float32, copy=False)

    def _view(self, chunk: int, start: int, stop: int) -> np.ndarray:
        levels, values = self._chunks[chunk]
        for offsets, size in zip(levels[1:], self.shape, strict=True):
            if not self._checked and (offsets[start + 1 : stop + 1] - offsets[start:stop] != size).any():
                raise self._misshapen()
            start, stop = offsets[start], offsets[stop]
        return values[start:stop].reshape(-1, *self.shape)

    def _misshapen(self) -> ValueError:
        expected = " × ".join(["frames", *map(str, self.shape)])
        return ValueError(
            f"Expected every row of {self.name!r} to be {expected} numbers, but some have another shape. "
            "After a map that changes the shape, give it the new features, or use Clips.from_arrays."
        )
