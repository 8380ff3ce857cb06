"""The stored form of a result: a Parquet table with a row per clip, whose metadata holds the rest."""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import polars as pl

from kinehub.core.files import PathLike, staged
from kinehub.core.home import home
from kinehub.hub.store import check_format, check_name

FORMAT_VERSION = 1


def write_result(result: Any, table: pl.DataFrame, name: PathLike) -> Path:
    """The table holds the columns that the result's `per_clip` names."""
    path = result_path(name)
    facts = {field.name: getattr(result, field.name) for field in fields(result) if field.name not in result.per_clip}
    with staged(path) as partial:
        table.write_parquet(partial, metadata={"kinehub": json.dumps({"format_version": FORMAT_VERSION} | facts)})
    return path


def read_result(path: Path) -> tuple[dict[str, Any], pl.DataFrame]:
    """What `write_result` wrote."""
    try:
        facts = json.loads(pl.read_parquet_metadata(path)["kinehub"])
        check_format(facts.pop("format_version"), FORMAT_VERSION, path)
        table = pl.read_parquet(path, glob=False)
        table.select("id", "subject", "predicted", "fold")
    except (KeyError, pl.exceptions.PolarsError) as error:
        raise not_a_result(path) from error
    return facts, table


def not_a_result(path: Path) -> ValueError:
    return ValueError(f"Expected a result that kinehub saved in {path}, but found something else.")


def result_path(name: PathLike) -> Path:
    """Where a result of that name is saved. It may replace an earlier result, and nothing else."""
    path = path_of(name)
    if path.exists():
        try:
            read_result(path)
        except (ValueError, OSError) as error:
            raise FileExistsError(f"{path} exists, and is not a result. Choose another name.") from error
    return path


def path_of(name: PathLike) -> Path:
    if os.fspath(name).endswith(".parquet"):
        return Path(name).expanduser().resolve()
    return home() / "results" / f"{check_name(os.fspath(name), 'result')}.parquet"
