"""What a model remembers of its training clips.

Only the clips' values are digested. A digest of a name could be guessed by trying names, so people are not stored at
all: whoever holds one of the remembered clips can read from it whose it is.
"""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pyarrow as pa

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_rows
from kinehub.zoo.registry import storable

NO_DIGESTS = np.empty(0, np.uint64)
ORIGINAL = "original_digest"  # a column by which a pooled clip stands for the one that it was made from
_ROSTER_COLUMNS = ("id", "subject", "recording", "start_time", "sources", "history")


@storable
@dataclass(frozen=True)
class Lesson:
    """One training that went into a model's weights. Models stored by kinehub 0.1 have no digests."""

    digests: np.ndarray
    datasets: list[str]  # name@revision
    clips: int = 0
    frames: int = 0
    people: int = 0
    synthetic: bool = False


def digests_of(clips: Clips) -> np.ndarray:
    """Eight bytes per clip, which stay the same when its joints are renamed, reordered or padded with absent ones."""
    if ORIGINAL in clips[:1].facts().column_names:
        return clips.column(ORIGINAL).astype(np.int64).view(np.uint64)
    return map_rows(_digests, clips, "Recognising clips")


def _digests(batch: Batch) -> np.ndarray:
    values = np.ascontiguousarray(batch.values, np.float32).reshape(len(batch.values), -1)
    per_frame = values.view(np.uint32).sum(axis=1, dtype=np.uint64, where=~np.isnan(values)).astype("<u8")
    digests = (blake2b(frames.tobytes(), digest_size=8).digest() for frames in np.split(per_frame, batch.offsets[1:-1]))
    return np.frombuffer(b"".join(digests), "<u8")


def roster_of(clips: Clips) -> pa.Table:
    """Whose each clip is and where it was cut from. It holds names, so it is never stored."""
    metadata = clips.facts()
    present = [name for name in _ROSTER_COLUMNS if name in metadata.column_names]
    return metadata.select(present).append_column("duration", [clips.durations])
