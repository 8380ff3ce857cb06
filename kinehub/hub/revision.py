"""A dataset's revision: a hash of its values, whatever the chunks or files that hold them."""

import json
from collections import defaultdict
from collections.abc import Mapping
from hashlib import sha256

import numpy as np

from kinehub.core.clips import Clips
from kinehub.core.progress import progress
from kinehub.hub.video_files import without_paths

DIGITS = 12


def revision_of(splits: Mapping[str, Clips]) -> str:
    """Equal for equal rows. `sources` is left out, since it may name the revision itself."""
    whole = sha256()
    for split, clips in sorted(splits.items()):
        columns: dict = defaultdict(sha256)
        for part in progress(clips.parts(), f"Hashing {split}"):
            batch, metadata = part.batch(), without_paths(part.facts()).drop_columns("sources").to_pydict()
            for name, entries in (metadata | {"\0frames": batch.lengths.tolist()}).items():
                columns[name].update(json.dumps(entries, separators=(",", ":"), default=str)[1:-1].encode() + b",")
            for name, array in {"\0values": batch.values, "\0confidence": batch.confidence}.items():
                if array is not None:
                    columns[name].update(np.where(np.isfinite(array), array, np.float32("nan")).astype("<f4").ravel())
            for digest in part.channel_digests():
                columns["\0channels"].update(digest.encode())
        digests = {name: digest.hexdigest() for name, digest in columns.items()}
        whole.update(json.dumps([split, clips.frame_shape, digests], sort_keys=True).encode())
    return whole.hexdigest()[:DIGITS]
