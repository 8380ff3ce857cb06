"""The column that a model learns in place of the labels: classes for a classifier, numbers for a regressor."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from kinehub.cards.text import counted
from kinehub.core.arrow import schema
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.loaders.parsing.dialect import MISSING, number

_DASHES = ("-", "–", "—")  # as people mark a rating that was not made


def own_columns(clips: Clips) -> list[str]:
    """The label, the subject and the user's own columns that hold one value for each clip."""
    fields = (field for field in clips[:0].facts().schema if not pa.types.is_nested(field.type))
    kinehubs = (schema.REQUIRED | schema.OPTIONAL).keys() - {"label", "subject"}
    return [field.name for field in fields if field.name not in kinehubs]


def score_columns(data: Data) -> list[str]:
    """The columns that a regressor could learn.

    Parameters
    ----------
    data
        The clips.

    Returns
    -------
    list of str
        The names of the columns that hold numbers, of which at least two differ.
    """
    clips, found = Clips(data), []
    for name in own_columns(clips):
        with suppress(ValueError):
            scores = scores_of(clips, clips.column(name))
            if name not in ("subject", "start", "end") and np.nanmax(scores) > np.nanmin(scores):
                found.append(name)
    return found


def scores_of(clips: Clips, y: Any = None, target: str | None = None) -> np.ndarray:
    """`y`, else the column `target`, else the labels, as numbers. A clip without one has NaN."""
    entries = _column(clips, target or "label") if y is None else np.asarray(y, object)
    if entries.shape != clips.shape:
        raise ValueError(f"Expected {len(clips)} scores, one per clip, but got an array of shape {entries.shape}.")
    place = "y" if y is not None else f"The column {target or 'label'!r}"
    try:
        scores = np.array(
            [_as_number(entry, f"{place} of {name}") for entry, name in zip(entries, clips.ids, strict=True)]
        )
        if np.isnan(scores).all():
            raise ValueError(f"{place} holds no number for any of these clips.")
    except ValueError as error:
        if y is not None or target not in (None, "", "label"):
            raise
        raise ValueError(
            "A regressor learns numbers, but the labels are not numbers. Name a column with target= in Python or "
            f"--target on the command line. Columns of numbers: {listed(score_columns(clips), 20) or 'none'}."
        ) from error
    return scores


def with_scores(clips: Clips, y: Any, target: str | None) -> tuple[Clips, np.ndarray]:
    """The clips that have a number, and those numbers. The others are named in a warning."""
    scores = scores_of(clips, y, target)
    _warn_of(clips, np.isnan(scores), target or "score")
    return clips[~np.isnan(scores)], scores[~np.isnan(scores)]


def classes_in(clips: Clips, target: str) -> np.ndarray:
    """A column as labels, in which 2 and 2.0 are one class. A clip without a value has None."""

    def as_label(entry: Any) -> str | None:
        if _is_missing(entry):
            return None
        return str(int(entry)) if isinstance(entry, float | np.floating) and entry % 1 == 0 else str(entry)

    labels = np.array([as_label(entry) for entry in _column(clips, target)], object)
    if not any(labels):
        raise ValueError(f"The column {target!r} is empty for all of these clips. Choose another target.")
    return labels


def labelled_by(clips: Clips, target: str) -> Clips:
    """The clips that have a value in a column, with that as their label. The others are named in a warning."""
    labels = classes_in(clips, target)
    known = labels.astype(bool)
    _warn_of(clips, ~known, target)
    return clips[known].with_columns(label=labels[known])


def has_values(clips: Clips, target: str) -> bool:
    """Whether any clip has a value in the column."""
    return not all(map(_is_missing, clips.column(target)))


def require_one_of(y: Any, target: str | None) -> None:
    if y is not None and target:
        raise ValueError(f"Expected either y or a target, but got both y and target={target!r}. Leave one out.")


def lacking_note(lacking: np.ndarray, target: str) -> str:
    """For a protocol."""
    return f"; left out {counted(int(lacking.sum()), 'clip')} with no {target}" if lacking.any() else ""


def _warn_of(clips: Clips, lacking: np.ndarray, target: str) -> None:
    if lacking.any():
        warnings.warn(f"Left out the clips with no {target}: {listed(clips.ids[lacking])}.", stacklevel=4)


def _column(clips: Clips, name: str) -> np.ndarray:
    require_known("target column", own_columns(clips), name)
    return clips.column(name)


def _is_missing(entry: Any) -> bool:
    if isinstance(entry, str):
        return entry.strip() in (*MISSING, *_DASHES) and entry.strip().lower() != "none"  # which may be a class
    return entry is None or type(entry).__name__ == "NAType" or entry != entry


def _as_number(entry: Any, where: str) -> float:
    if _is_missing(entry):
        return np.nan
    if isinstance(entry, int | float | np.number | np.bool_) and np.isfinite(entry):
        return float(entry)
    return number(str(entry), where)
