"""A dataset's videos: files in its folder `videos`, named by digest."""

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.files import digest_of
from kinehub.core.videos import Video
from kinehub.hub.store import require_inside

if TYPE_CHECKING:
    from datasets.table import Table

FOLDER = "videos"


def file_of(video: Video) -> Path:
    if video.path is None or not Path(video.path).is_file():
        where = f"at {video.path}" if video.path else f"in the dataset's folder {FOLDER!r}"
        raise FileNotFoundError(
            f"Expected the video of the view {video.view!r} ({video.sha256[:12]}) {where}, but it is not there. "
            "Restore it, or load or import the whole dataset again."
        )
    return Path(video.path)


def unchanged_file_of(video: Video) -> Path:
    path = file_of(video)
    if digest_of(path) != video.sha256:
        raise ValueError(f"{path} has changed since it was paired with its markers. Import it again.")
    return path


def without_paths(table: pa.Table) -> pa.Table:
    """The rows as they are stored and hashed."""
    if "videos" not in table.column_names:
        return table
    return schema.with_columns(table, {"videos": table["videos"].cast(schema.STORED_VIDEOS)})


def store_videos(table: pa.Table, folder: Path) -> pa.Table:
    """Copy the rows' videos into a dataset's folder, and return the rows to store."""
    stored = _files(folder)
    for video in _videos_in(table):
        if video.sha256 not in stored:
            source = unchanged_file_of(video)
            suffix = source.suffix.lower() if re.fullmatch(r"\.\w{1,5}", source.suffix, re.A) else ""
            (folder / FOLDER).mkdir(exist_ok=True)
            stored[video.sha256] = str(shutil.copyfile(source, folder / FOLDER / f"{video.sha256}{suffix}"))
    return without_paths(table)


def with_paths(table: "Table", folder: Path) -> "Table":
    """Stored rows, pointing at the videos in the dataset's folder and nowhere else."""
    if "videos" not in table.column_names:
        return table
    files = _files(folder)
    rows = [
        [entry | {"path": files.get(entry["sha256"])} for entry in row or ()] for row in table["videos"].to_pylist()
    ]
    return table.set_column(table.column_names.index("videos"), "videos", pa.array(rows, schema.VIDEOS))


def videos_are_whole(table: pa.Table, folder: Path) -> bool:
    """Whether the dataset's folder holds each of the rows' videos, unchanged."""
    files, digests = _files(folder), {video.sha256 for video in _videos_in(table)}
    return all(digest in files and digest_of(Path(files[digest])) == digest for digest in digests)


def _videos_in(table: pa.Table) -> list[Video]:
    rows = table["videos"].to_pylist() if "videos" in table.column_names else []
    return [Video(**entry) for row in rows for entry in row or ()]


def _files(folder: Path) -> dict[str, str]:
    """By digest. A push of thousands spreads them over subfolders."""
    paths = [path for path in (folder / FOLDER).rglob("[0-9a-f]*") if not path.is_dir()]
    return {path.stem: str(require_inside(folder, path).absolute()) for path in paths}
