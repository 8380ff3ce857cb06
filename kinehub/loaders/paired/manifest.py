"""A user's CSV table of marker files and their videos."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.core.progress import progress
from kinehub.core.videos import share_seen
from kinehub.loaders.metadata import as_columns, by_split, is_total, readable, unify_spellings
from kinehub.loaders.paired.views import View, filmed_span, pair, piece
from kinehub.loaders.parsing.text_rows import Row, read_rows
from kinehub.loaders.recordings import read

_OPTIONAL = ("id", "label", "subject", "split", "start|start_s", "end|end_s", "license|licence")


def import_paired(manifest: PathLike, **reading: Any) -> dict[str, Clips]:
    """Read marker files with the videos that show them, as a CSV file lists them.

    Parameters
    ----------
    manifest
        A table with a row for each recording or repetition. Its columns are `markers` and `video`, or `video_<view>`
        for each view: paths from the manifest's folder. It may have `offset` and `fps` (or `offset_<view>`…: see
        `View`), `start` and `end` in seconds from the first frame of the markers, `id`, `label`, `subject`, `split`
        and `license`. Other columns are kept.
    **reading
        `fps`, `unit`, `up` and `rename` of the marker files, as for `read`.

    Returns
    -------
    dict
        The clips of each split, which `save_dataset` takes.
    """
    splits = by_split([clip for clip, _ in read_pairs(manifest, **reading)])
    warn_of_shared_frames(splits)
    return {split: Clips(clips) for split, clips in splits.items()}


def read_pairs(manifest: PathLike, **reading: Any) -> list[tuple[Clip, Clip]]:
    """Each row's clip, with any split in its `extra`, and the whole recording that it is from."""
    manifest = Path(manifest).expanduser()
    rows = read_rows(manifest, ["markers|marker|file|path"], _OPTIONAL)
    rows = [row for row in rows if not is_total(row, row["markers"])]
    suffixes = [name.removeprefix("video") for name in next(iter(rows), {}) if name.partition("_")[0] == "video"]
    if not suffixes:
        raise ValueError(f"Expected rows in {manifest} with a column video, or video_<view> for each view.")
    settings = {f"{kind}{suffix}" for suffix in suffixes for kind in ("video", "offset", "fps")}
    stray = [name for name in rows[0] if name.partition("_")[0] in ("offset", "fps") and name not in settings]
    if stray:
        raise ValueError(f"{manifest} has {listed(stray)}, but the views' columns are {listed(sorted(settings), 20)}.")
    known = {*settings, "markers", *(name.partition("|")[0] for name in _OPTIONAL)}
    for note in unify_spellings(rows):
        warnings.warn(note, stacklevel=2)

    def located(text: str) -> Path:
        spellings = (text, normalize("NFC", text), normalize("NFD", text))  # macOS writes the last
        paths = [manifest.parent / Path(spelling.replace("\\", "/")).expanduser() for spelling in spellings]
        return next(filter(Path.exists, paths), paths[0])

    @cache
    def recording(markers: Path, views: tuple[tuple[str, View], ...]) -> Clip:
        name = markers.relative_to(manifest.parent) if markers.is_relative_to(manifest.parent) else Path(markers.name)
        own_id = readable(name.with_suffix("").as_posix())
        return pair(replace(read(markers, **reading), id=own_id, recording=own_id), dict(views))

    pairs = []
    names: set[str] = set()
    for row in progress(rows, "Pairing"):
        views = [(suffix[1:] or "main", _view(row, suffix, located)) for suffix in suffixes]
        span = row.number("start"), row.number("end")
        try:
            whole = recording(located(row["markers"]), tuple(views))
            clip = _repetition(whole, *span)
        except (ValueError, OSError) as error:
            kind = FileNotFoundError if isinstance(error, FileNotFoundError) else ValueError
            raise kind(f"{row.where}: {error}") from error
        metadata: dict[str, Any] = {name: row[name] for name in ("id", "label", "subject", "license") if row[name]}
        further = as_columns({name: text for name, text in row.items() if name not in known})
        if row["split"]:
            further["split"] = row["split"].lower()
        clip = replace(clip, **metadata, extra=clip.extra | further)
        if clip.id in names:
            raise ValueError(f"{row.where}: {clip.id!r} is listed twice. Remove a row, or give each its start and end.")
        names.add(clip.id)
        pairs.append((clip, whole))
    return pairs


def warn_of_shared_frames(splits: Mapping[str, list[Clip]]) -> None:
    for split in [split for split in splits if split != "train"]:
        share = share_seen(splits.get("train", ()), splits[split])
        if share:
            warnings.warn(
                f"{share:.1%} of the frames of the split {split} are also in train, which flatters a model. "
                "Check each row's start and end.",
                stacklevel=3,
            )


def _view(row: Row, suffix: str, located: Callable[[str], Path]) -> View:
    for column in ("markers", f"video{suffix}"):
        if not row[column]:
            raise ValueError(f"{row.where}: {column} is empty. Every row needs its markers and every view.")
    numbers = [row.number(name) if name in row else np.nan for name in (f"offset{suffix}", f"fps{suffix}")]
    return View(located(row[f"video{suffix}"]), *(None if np.isnan(number) else number for number in numbers))


def _repetition(clip: Clip, start: float, end: float) -> Clip:
    if np.isnan(start) and np.isnan(end):
        return clip
    first = 0 if np.isnan(start) else round(start * clip.fps)
    last = len(clip.values) if np.isnan(end) else round(end * clip.fps)
    if not 0 <= first < last <= len(clip.values):
        raise ValueError(
            f"Expected a start before the end, within the {len(clip.values) / clip.fps:g} s of {clip.id}, "
            f"but got {first / clip.fps:g} and {last / clip.fps:g} s."
        )
    clip = piece(clip, first, last, f"{clip.id}_{first}")
    filmed_span(clip)
    return clip
