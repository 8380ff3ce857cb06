"""The stored form of a dataset: a folder with a manifest, a card, a Parquet file per split, and any videos."""

import errno
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from kinehub.cards.contents import Contents
from kinehub.cards.dataset import About, dataset_card
from kinehub.core.arrow import schema
from kinehub.core.clips import Clips
from kinehub.core.files import staged
from kinehub.core.progress import progress
from kinehub.hub.revision import revision_of
from kinehub.hub.store import CARD, check_format
from kinehub.hub.video_files import store_videos, videos_are_whole, with_paths

if TYPE_CHECKING:
    from datasets import Dataset

FORMAT_VERSION = 1
MANIFEST = "kinehub.json"


@dataclass(frozen=True)
class Manifest:
    name: str
    revision: str
    about: About
    contents: Contents
    edition: int = 0  # of the built-in loader that made it

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            raise ValueError(f"Expected a stored dataset in {folder}, but it has no {MANIFEST}.")
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            check_format(fields.pop("format_version"), FORMAT_VERSION, folder)
            return cls(about=About(**fields.pop("about")), contents=Contents(**fields.pop("contents")), **fields)
        except (json.JSONDecodeError, UnicodeDecodeError, AttributeError, KeyError, TypeError) as error:
            raise _damaged(folder / MANIFEST, error) from error

    def card(self) -> str:
        return dataset_card(self.name, self.about, self.contents, self.revision)

    def write(self, folder: Path) -> None:
        fields = json.dumps({"format_version": FORMAT_VERSION} | asdict(self), indent=1)
        for name, text in {CARD: self.card(), MANIFEST: fields}.items():
            with staged(folder / name) as partial:
                partial.write_text(text, "utf-8")


def write_dataset(folder: Path, splits: Mapping[str, Clips], manifest: Manifest) -> None:
    """Write the splits. Rows that name no source name this version from here on."""
    own, is_origin = [f"{manifest.name}@{manifest.revision}"], False
    (folder / "data").mkdir()
    for split, clips in splits.items():
        writer = None
        for part in progress(clips.parts(), f"Saving {split}"):
            table = store_videos(part.to_table(), folder)
            sources = table["sources"].to_pylist()
            is_origin |= not all(sources)
            table = schema.with_columns(table, {"sources": pa.array([s or own for s in sources], schema.STRINGS)})
            writer = writer or _writer(folder / "data" / f"{split}.parquet", table.schema)
            writer.write_table(table.cast(writer.schema))
        if writer:
            writer.close()
    contents = replace(manifest.contents, sources=manifest.contents.sources + (own if is_origin else []))
    replace(manifest, contents=contents).write(folder)


def _writer(path: Path, columns: pa.Schema) -> pq.ParquetWriter:
    """Splitting the bytes of floats before compressing them makes the frames both smaller and faster to read."""
    from datasets import Features

    depths = {"positions": 4, "confidence": 3}
    leaves = [name + ".list.element" * depths.get(name, 1) for name in schema.PER_FRAME if name in columns.names]
    return pq.ParquetWriter(
        path,
        Features.from_arrow_schema(columns).arrow_schema,
        compression="zstd",
        use_dictionary=False,
        use_byte_stream_split=leaves,
        write_page_checksum=True,
    )


def open_split(folder: Path, split: str) -> "Dataset":
    """One split, memory-mapped unless it is small."""
    from datasets import Dataset, NamedSplit

    from kinehub.core.parallel.shards import open_parquet, unpacked_path

    path = folder / "data" / f"{split}.parquet"
    try:
        table = with_paths(open_parquet(path), folder)
    except (pa.ArrowInvalid, OSError) as error:
        if getattr(error, "errno", None) not in (None, errno.ENOENT):  # such as a full disk, which is no damage
            raise
        raise _damaged(path, error) from error
    return Dataset(table, split=NamedSplit(split), fingerprint=unpacked_path(path).stem)


def is_whole(folder: Path) -> bool:
    """Whether a stored version has all its files, and they still hash to its revision."""
    try:
        splits = {split: _read_uncached(folder, split) for split in Manifest.read(folder).contents.splits}
        has_videos = all(videos_are_whole(clips.facts(), folder) for clips in splits.values())
        return has_videos and (folder / CARD).stat().st_size > 0 and revision_of(splits) == folder.name
    except (ValueError, OSError):
        return False


def _read_uncached(folder: Path, split: str) -> Clips:
    with pq.ParquetFile(folder / "data" / f"{split}.parquet", page_checksum_verification=True) as file:
        return Clips.from_tables(file.read_row_group(group, use_threads=False) for group in range(file.num_row_groups))


def _damaged(path: Path, error: Exception) -> ValueError:
    return ValueError(f"{path} is damaged ({error}). Save or import the same data again, or restore it from a copy.")
