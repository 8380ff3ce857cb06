"""The timelines of recordings and videos on disk, a job for each file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from kinehub.core.clip import Clip
from kinehub.core.errors import collected_warnings
from kinehub.core.parallel.workers import run_all
from kinehub.loaders.pose.estimate import read_any


def file_timelines(
    judge: Callable[[Clip], pl.DataFrame], files: Mapping[str, Path], say: Callable[[str], object], **reading: Any
) -> tuple[pl.DataFrame | None, list[str]]:
    """The rows that `judge` gives for the named files, and what is wrong with each file that gives none.

    `say` is told each file's vertical and warnings.
    """

    def work(job: tuple[str, Path]) -> tuple[pl.DataFrame | None, list[str]]:
        name, path = job
        with collected_warnings() as warned:  # handed back, as the job may run on another machine
            try:
                clip = replace(read_any(path, **reading), id=name)
                rows = judge(clip)
            except ValueError as error:
                return None, [str(error) if name in str(error) else f"{name}: {error}"]
        guesses = [f"{name}: {step}" for step in clip.history if step.startswith("vertical")]
        return rows, [*guesses, *(f"Warning: {text}" for text in warned)]

    tables, faults = [], []
    for rows, lines in run_all(work, [(name, path.absolute()) for name, path in files.items()], "Recordings"):
        if rows is None:
            faults += lines
            continue
        tables.append(rows)
        for line in lines:
            say(line)
    return pl.concat(tables) if tables else None, faults
