"""The labels that a model learns or is scored on."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.folds import some_rows

_FEW = 10  # different numbers, which may well name conditions


def labels_of(clips: Clips, y: Any = None, known: Iterable[object] = ()) -> np.ndarray:
    """`y` if it is given, else the clips' own labels. Measurements are refused, unless they are `known` classes."""
    labels = clips.labels if y is None else np.asarray(y)
    if labels.shape != clips.shape:
        raise ValueError(f"Expected {len(clips)} labels, one per clip, but got an array of shape {labels.shape}.")
    absent = np.array([label is None or label != label for label in labels], bool)
    if absent.any():
        raise ValueError(f"These clips have no label: {listed(clips.ids[absent])}. Label or drop them, or pass y.")
    distinct = list(dict.fromkeys(labels.tolist()))
    if not set(map(str, distinct)) <= set(map(str, known)) and _are_measurements(distinct, len(labels)):
        raise ValueError(
            f"Expected classes, but the labels are continuous numbers: {listed(distinct, 4)}. To predict "
            "numbers, use quick-regressor or transfer-regressor. To classify, group them, and name the groups with "
            "words, such as 'low' and 'high'."
        )
    return labels.astype(object) if labels.dtype.kind == "U" else labels


def _are_measurements(distinct: list[Any], clips: int) -> bool:
    """Whether labels are amounts rather than names. Those from a table are text, so numbers are judged by variety."""
    try:
        numbers = np.array([float(str(label).replace(",", ".").replace("_", " ")) for label in distinct])
    except ValueError:
        return False
    count = len(numbers)
    seldom_repeat = count > max(2, clips / 2)
    if (numbers != numbers.round()).any():
        return count > _FEW or seldom_repeat or not isinstance(distinct[0], str)
    are_codes = np.ptp(numbers) < 1.25 * count  # numbered one after the other, with few missing
    return count > _FEW and seldom_repeat and not are_codes


def some_of_each(labels: np.ndarray, most: int) -> np.ndarray:
    """The rows of at most so many clips of each label, in order."""
    codes = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(codes)
    chosen = {size: some_rows(size, most) for size in set(sizes.tolist())}
    members = np.split(codes.argsort(kind="stable"), sizes.cumsum()[:-1])
    return np.sort(np.concatenate([rows[chosen[len(rows)]] for rows in members]))
