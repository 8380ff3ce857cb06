"""Joins recordings whose marker sets differ."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.clip import Clip
from kinehub.core.clips import BATCH_BYTES, Clips
from kinehub.core.errors import listed

_MOST_GROWTH = 10  # of the union over the recordings themselves
_ANY_GROWTH_BELOW = 1 << 26  # values


def joined(splits: Mapping[str, list[Clip]], notes: list[str]) -> dict[str, Clips]:
    """Splits that share all the joints, persons and columns of any clip. The lists are emptied, to free memory."""
    template = _template([clip for clips in splits.values() for clip in clips], notes)
    return {split: Clips.from_tables(_tables(template, clips)) for split, clips in splits.items()}


def _template(clips: list[Clip], notes: list[str]) -> Clip:
    """A clip of one frame that has whatever any clip has, so that it gives every table the same columns."""
    extra = {name: value for clip in clips for name, value in clip.extra.items() if value is not None}
    bones, events = max((clip.bones for clip in clips), key=len), max((clip.events for clip in clips), key=len)
    template = replace(clips[0], values=clips[0].values[:1], start_time=0.0, extra=extra, bones=bones, events=events)
    channels, plates = max((clip.channels for clip in clips), key=len), max((clip.plates for clip in clips), key=len)
    template = replace(template, channels=channels, plates=plates)
    if template.is_profile:
        return template
    counts = Counter(joint for clip in clips for joint in clip.joints)
    shape = (1, max(clip.values.shape[1] for clip in clips), len(counts), template.values.shape[3])
    rare = [joint for joint, count in counts.items() if count < len(clips)]
    size = sum(len(clip.values) for clip in clips) * np.prod(shape)
    if size > max(_ANY_GROWTH_BELOW, _MOST_GROWTH * sum(clip.values.size for clip in clips)):
        raise ValueError(
            f"The recordings share so few points that their union, {len(counts)} points, would be over {_MOST_GROWTH} "
            f"times their size. Rename {listed(rare)} to common names, or import the files apart."
        )
    if rare:
        notes.append(
            f"{len(rare)} of {len(counts)} points are not in every recording, and are NaN there: {listed(rare)}."
        )
    crowded = dict.fromkeys(clip.recording or clip.id for clip in clips if clip.values.shape[1] > 1)
    if crowded:
        notes.append(
            f"More than one person is seen in {listed(crowded)}, so all clips hold {shape[1]}, NaN where absent."
        )
    confidence = np.zeros(shape[:3], np.float32) if any(clip.confidence is not None for clip in clips) else None
    return replace(template, values=np.zeros(shape, np.float32), joints=tuple(counts), confidence=confidence)


def _tables(template: Clip, clips: list[Clip]) -> Iterator[pa.Table]:
    clips.reverse()
    while clips:
        batch, frames = [], 0
        while clips and frames * template.values.nbytes < BATCH_BYTES:
            batch.append(clips.pop())
            frames += len(batch[-1].values)
        yield schema.table_of([template, *batch]).slice(1)
