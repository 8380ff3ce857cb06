"""Batches of clips for PyTorch's `DataLoader`."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from kinehub.core.arrow.schema import PER_FRAME
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips


def collate(rows: Sequence[Any]) -> dict[str, Any]:
    """Join rows into a batch, as the `collate_fn` of a `DataLoader`. PyTorch's own refuses nulls and unequal lengths.

    Parameters
    ----------
    rows
        Rows of a dataset, in any format that gives a dictionary for each, or `Clip`s.

    Returns
    -------
    dict
        `positions` and `confidence`, or a profile's signals, as tensors of clips × frames × …, padded with NaN to the
        longest clip, and the number of frames of each in `lengths`. Any other column is a tensor if every row holds a
        number, and otherwise a list.
    """
    if isinstance(rows[0], Clip):
        rows = list(Clips(rows).to_dataset().with_format("torch"))
    batch: dict[str, Any] = {}
    for name in rows[0]:
        entries = [row[name] for row in rows]
        if name in PER_FRAME:
            frames = [torch.as_tensor(entry, dtype=torch.float32) for entry in entries]
            batch[name] = pad_sequence(frames, batch_first=True, padding_value=torch.nan)
            batch["lengths"] = torch.tensor([len(entry) for entry in frames])
        else:
            batch[name] = torch.tensor(entries) if all(map(_is_number, entries)) else entries
    return batch


def _is_number(entry: Any) -> bool:
    return isinstance(entry, Real) or (isinstance(entry, torch.Tensor) and entry.ndim == 0)
