"""Clips of channels alone, as the detectors of `Segment` see them."""

from collections.abc import Sequence

import numpy as np

from kinehub.core.batch import Batch
from kinehub.transforms.detectors.track import Track
from kinehub.transforms.fill_gaps import FillGaps


def channel_tracks(batch: Batch, names: Sequence[str] | None) -> list[Track]:
    """Each channel, or each named one, as a point that moves along a line.

    The detectors judge what is still against the body's size. Twice the widest range stands in for that, as a limb
    sweeps about half a body's height.
    """
    batch = FillGaps().apply(batch if names is None else batch.with_channels(tuple(names)))
    tracks = []
    for values, fps in zip(np.split(batch.values[:, 0], batch.offsets[1:-1]), batch.fps, strict=True):
        seen = values[:, np.isfinite(values[0, :, 0])]
        tracks.append(Track(seen, fps, None, None, 2 * float(np.ptp(seen, axis=0).max(initial=0))))
    return tracks
