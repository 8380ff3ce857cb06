"""Many clips as one flat array with offsets: what numeric code works on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from kinehub.core.errors import listed, require_known


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run of the given lengths starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def counting(lengths: np.ndarray) -> np.ndarray:
    """0, 1, … for each run of the given lengths, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)


@dataclass(frozen=True, eq=False)
class Batch:
    """Clip `i` is `values[offsets[i]:offsets[i + 1]]`. `fps` and `ids` hold one entry per clip.

    `source_frames`, if set, says for each frame where in the original clip it lies, so that events and the user's own
    columns can follow. A step that replaces `offsets` without it is taken to span each clip evenly.
    """

    values: np.ndarray
    offsets: np.ndarray
    fps: np.ndarray
    ids: np.ndarray
    joints: tuple[str, ...]
    unit: str | None
    up: str | None
    anchor: str = "world"
    bones: tuple[tuple[str, str], ...] = ()
    confidence: np.ndarray | None = None
    source_frames: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def replace(self, **changes: Any) -> "Batch":
        if self.source_frames is not None and "offsets" in changes and "source_frames" not in changes:
            lengths = np.diff(changes["offsets"])
            at = counting(lengths) * np.repeat((self.lengths - 1) / np.maximum(lengths - 1, 1), lengths)
            at += np.repeat(self.offsets[:-1], lengths)
            changes["source_frames"] = np.interp(at, np.arange(len(self.values)), self.source_frames)
        return replace(self, **changes)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def durations(self) -> np.ndarray:
        return (self.lengths - 1) / self.fps

    @property
    def is_profile(self) -> bool:
        return self.values.ndim == 2

    @property
    def only_channels(self) -> bool:
        return self.values.shape[3:] == (1,)

    def with_channels(self, names: tuple[str, ...]) -> "Batch":
        """A batch of channels alone, with those of these exact names."""
        require_known("channel", self.joints, *names)
        return self.replace(values=self.values.take([self.joints.index(name) for name in names], axis=2), joints=names)

    @property
    def positions(self) -> np.ndarray:
        """Frames × persons × joints × 2 or 3."""
        if self.is_profile:
            raise ValueError("Expected skeletons, but got profiles, which have no positions. Use the source clips.")
        if self.only_channels:
            raise ValueError("Expected skeletons, but got channels alone, which have no positions. Use marker files.")
        return self.values

    def per_frame(self, per_clip: np.ndarray) -> np.ndarray:
        """Each clip's entry, repeated for all its frames."""
        return np.repeat(per_clip, self.lengths, axis=0)

    def sum(self, per_frame: np.ndarray) -> np.ndarray:
        """The sum over each clip's frames."""
        from scipy.sparse import csr_array  # several times as fast as np.add.reduceat on wide arrays

        frames = len(per_frame)
        members = csr_array((np.ones(frames, np.float32), np.arange(frames), self.offsets), (len(self), frames))
        return (members @ per_frame.reshape(frames, -1)).reshape(len(self), *per_frame.shape[1:])

    def mean(self, per_frame: np.ndarray) -> np.ndarray:
        """The mean over each clip's frames, ignoring NaN; NaN where nothing is left."""
        missing = np.isnan(per_frame)
        if not missing.any():
            return self.sum(per_frame) / _along_first(self.lengths.astype(np.float32), per_frame)
        with np.errstate(invalid="ignore"):
            return self.sum(np.where(missing, 0, per_frame)) / self.sum(~missing)

    def by_length(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each length, the clips that have it and their frame numbers (clips × length)."""
        order = np.argsort(self.lengths, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(self.lengths[order])) + 1):
            yield rows, self.offsets[rows, None] + np.arange(self.lengths[rows[0]])

    def interpolate(self, at: np.ndarray, lengths: np.ndarray, fps: np.ndarray) -> "Batch":
        """The clips read at fractional frames `at`, counted within each clip, `lengths` of them per clip."""
        at = np.clip(at.round(6), 0, np.repeat(self.lengths - 1, lengths))
        first = np.repeat(self.offsets[:-1], lengths)
        before, after, weight = first + at.astype(int), first + np.ceil(at).astype(int), (at % 1).astype(np.float32)

        def read(array: np.ndarray) -> np.ndarray:
            start, result = array[before], array[after]
            result -= start
            result *= _along_first(weight, array)
            result += start
            return result

        return self.with_frames(read, offsets_of(lengths), fps)

    def with_frames(self, read: Callable[[np.ndarray], np.ndarray], offsets: np.ndarray, fps: np.ndarray) -> "Batch":
        """The batch in which `read` has made new frames of every array that has an entry per frame."""
        arrays = {"values": self.values, "confidence": self.confidence, "source_frames": self.source_frames}
        frames = {name: read(array) for name, array in arrays.items() if array is not None}
        return self.replace(**frames, offsets=offsets, fps=fps)

    def between(self, spans: np.ndarray) -> "Batch":
        """A clip for each span of frames, which are counted through the batch with the end excluded."""
        lengths = spans[:, 1] - spans[:, 0]
        frames = np.repeat(spans[:, 0], lengths) + counting(lengths)
        clips = np.searchsorted(self.offsets, spans[:, 0], side="right") - 1
        pieces = self.with_frames(lambda array: array[frames], offsets_of(lengths), self.fps[clips])
        return pieces.replace(ids=self.ids[clips])

    def take(self, rows: np.ndarray) -> "Batch":
        """The clips of these numbers."""
        return self.between(np.column_stack([self.offsets[rows], self.offsets[rows + 1]]))

    def parts(self, most: int) -> Iterator["Batch"]:
        """Views of at most so many clips at a time, for work that is quicker while it stays in the cache."""
        for first in range(0, len(self), most):
            offsets, clips = self.offsets[first : first + most + 1], slice(first, first + most)
            part = self.with_frames(itemgetter(slice(offsets[0], offsets[-1])), offsets - offsets[0], self.fps[clips])
            yield part.replace(ids=self.ids[clips])

    def stacked(self) -> np.ndarray:
        """Clips × frames × …, for clips of one length."""
        return self.values.reshape(len(self), self.lengths[0], *self.values.shape[1:])

    def gaps(self, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each clip, whether all its values are `missing`, and whether some channel is in only some frames."""
        counts, lengths = self.sum(missing).reshape(len(self), -1), self.lengths[:, None]
        return np.all(counts == lengths, axis=1), np.any((counts > 0) & (counts < lengths), axis=1)

    def without_gaps(self, step: str) -> np.ndarray:
        """The values with zero for points that a clip never shows. Any other gap is refused in the name of `step`."""
        if np.isfinite(np.vdot(self.values, self.values)):  # the fastest test for any gap
            return self.values
        missing = ~np.isfinite(self.values)
        never, partial = self.gaps(missing)
        self.refuse(never, f"{step} needs values, but these clips are all NaN", "Drop them")
        self.refuse(partial, f"{step} needs clips without gaps, but these have some", "Apply FillGaps() first")
        return np.where(missing, 0, self.values)

    def refuse(self, faulty: np.ndarray | np.bool, problem: str, remedy: str) -> None:
        """Raise an error that names the faulty clips, if there are any."""
        if faulty.any():
            raise ValueError(f"{problem}: {listed(self.ids[faulty])}. {remedy}.")


def _along_first(vector: np.ndarray, like: np.ndarray) -> np.ndarray:
    return vector.reshape(-1, *[1] * (like.ndim - 1))
