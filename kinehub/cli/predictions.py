"""What `kinehub predict` prints and writes."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from kinehub.cli.options import require_new
from kinehub.cli.printing import print_json, print_table
from kinehub.core.clip import Clip
from kinehub.core.files import staged
from kinehub.core.tables import write_csv
from kinehub.loaders.recordings import WRITERS, write
from kinehub.zoo.base.model import UNFAMILIAR

_BAR = 40  # characters that stand for a whole recording


def with_bars(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The rows for a terminal: each with a bar that shows its place in the recording."""
    shown = rows.with_columns(scale=_BAR / pl.col("end").max().over("id")).to_dicts()
    is_cut = len(rows) > rows["id"].n_unique()
    for row in shown:
        scale = row.pop("scale")
        first = min(round(row["start"] * scale), _BAR - 1)
        if is_cut:
            row["timeline"] = ("·" * first + "#" * max(round(row["end"] * scale) - first, 1)).ljust(_BAR, "·")
        row["start"], row["end"] = f"{row['start']:.2f}", f"{row['end']:.2f}"
    return shown


def write_labels(rows: pl.DataFrame, out: Path, model: str) -> None:
    if out.suffix.lower() == ".csv":
        with staged(out.expanduser().absolute()) as draft:
            write_csv(rows, draft)
    else:
        from kinehub.reports.predictions import predictions_page

        predictions_page(rows, model).write(out, overwrite=True)


def write_markers(clips: list[Clip], out: Path | None, overwrite: bool, as_json: bool) -> None:
    paths = [(out or Path()) / (re.sub(r"[^\w-]+", "_", clip.id) + ".trc") for clip in clips]
    if out and out.suffix.lower() in WRITERS:
        paths = [out]
    if len(set(paths)) < len(clips):
        raise ValueError(f"The {len(clips)} clips need a file each. Give --out a folder, and the clips distinct ids.")
    require_new(paths, overwrite)
    rows = []
    for clip, path in zip(clips, paths, strict=True):
        write(clip, path, overwrite=True)
        unfamiliar = sum(event.end - event.start for event in clip.events if event.label == UNFAMILIAR)
        rows.append({"id": clip.id, "frames": len(clip.values), "unfamiliar_frames": unfamiliar, "file": str(path)})
    (print_json if as_json else print_table)(rows)
