"""Data as named splits."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from kinehub.core.clips import Clips, Data


def split_by_parity(data: Data) -> dict[str, Clips]:
    """Every second subject, in order of appearance, as `test`. With fewer than two, all is `train`."""
    clips = Clips(data)
    held = np.isin(clips.subjects, list(dict.fromkeys(clips.subjects))[1::2])
    return {"train": clips[~held], "test": clips[held]} if held.any() else {"train": clips}


def splits_of(data: Data) -> dict[str, Clips]:
    splits = data if isinstance(data, Mapping) else {"train": data}
    return {str(split): Clips(splits[split]) for split in checked_splits(list(splits))}


def checked_splits(names: list[Any]) -> list[str]:
    """A split's name becomes that of a file."""
    if not names or not all(isinstance(split, str) and re.fullmatch(r"\w{1,64}", split, re.A) for split in names):
        raise ValueError(f"Expected splits named with letters, digits and '_', but got {names}.")
    return names
