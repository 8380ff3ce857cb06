"""What each class looks like."""

from dataclasses import replace

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.legendre import Legendre
from kinehub.transforms.pieces import cut_clip
from kinehub.zoo.base.labels import labels_of


def typical_clips(data: Data) -> Clips:
    """For each label, the clip whose posture and coarse motion lie nearest to the median of its class.

    Parameters
    ----------
    data
        Labelled skeletons.

    Returns
    -------
    Clips
        One clip per label, in the order of the labels.

    Examples
    --------
    >>> from kinehub import Clips, analysis, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> len(analysis.typical_clips(clips))
    10
    """
    clips = Clips(data)
    labels, features, rows = labels_of(clips), Legendre(3).transform(FillGaps().transform(clips)), []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        rows.append(members[np.abs(features[members] - np.median(features[members], axis=0)).sum(axis=1).argmin()])
    return clips[np.array(rows)]


def class_postures(data: Data) -> list[Clip]:
    """For each label, one frame of its typical clip: the one farthest from the posture in which the clip begins.

    Parameters
    ----------
    data
        Labelled skeletons.

    Returns
    -------
    list[Clip]
        Clips of one frame, for `plots.postures`.
    """

    stills = []
    for clip in typical_clips(data):
        distances = np.nansum((clip.positions - clip.positions[0]) ** 2, axis=(1, 2, 3))
        stills.append(still(clip, int(distances.argmax())))
    return stills


def still(clip: Clip, frame: int) -> Clip:
    """One frame of a clip, under the clip's own id."""
    return replace(cut_clip(clip, np.array([[frame, frame + 1]]), "one frame")[0], id=clip.id)


def greatest_height(clip: Clip) -> float:
    """The first person's extent along the last axis, in the frame where it is greatest."""
    return float(np.ma.masked_invalid(clip.positions[:, 0, :, -1]).ptp(axis=1).max())
