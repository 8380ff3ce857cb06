"""Writes a page and its tables, in place of nothing but what an earlier run wrote and nobody has changed since.

A page's last line records its own digest and those of its tables.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

import polars as pl

from kinehub.core.errors import listed
from kinehub.core.files import PathLike, digest_of, staged
from kinehub.core.tables import write_csv

_RECORD = b"<!-- kinehub wrote "


def table_path(page: Path, name: str) -> Path:
    """A name with a suffix of its own is that of a text, such as a figure in SVG."""
    return page.with_name(f"{page.stem}-{name}{'' if '.' in name else '.csv'}")


def replaced_files(path: PathLike, tables: Iterable[str] = (), overwrite: bool = False) -> list[Path]:
    """The files that give way to a new page with these tables. Without `overwrite`, the user's own are refused."""
    page = Path(path).expanduser().resolve()
    digests = _recorded(page)
    taken = [
        file for file in dict.fromkeys([page, *digests, *(table_path(page, name) for name in tables)]) if file.exists()
    ]
    if folders := [file for file in taken if file.is_dir()]:
        raise IsADirectoryError(f"Expected to write a file, but {folders[0]} is a folder. Choose another --out.")
    foreign = [file.name for file in taken if digests.get(file) != _digest(file, page)]
    if foreign and not overwrite:
        raise FileExistsError(
            f"Would replace {listed(foreign)} in {page.parent}, which may hold your own work. "
            "Choose another --out, or give --overwrite."
        )
    return taken


def write_page(
    html: str, tables: Mapping[str, pl.DataFrame | str], page: Path, optional_tables: Iterable[str], overwrite: bool
) -> None:
    """No file changes until all are written. Earlier tables that the new page lacks are removed."""
    earlier = replaced_files(page, [*tables, *optional_tables], overwrite)
    content = html.encode() + b"\n"
    record = [sha256(content).hexdigest()]
    with ExitStack() as stack:
        draft = stack.enter_context(staged(page))
        for name, table in tables.items():
            table_draft = stack.enter_context(staged(table_path(page, name)))
            if isinstance(table, str):
                table_draft.write_text(table, encoding="utf-8")
            else:
                write_csv(table, table_draft)
            record.append(f"{name}={digest_of(table_draft)}")
        draft.write_bytes(content + _RECORD + " ".join(record).encode() + b" -->\n")
    for file in set(earlier) - {page, *(table_path(page, name) for name in tables)}:
        file.unlink(missing_ok=True)


def _recorded(page: Path) -> dict[Path, str]:
    """The digest that the page and each of its tables had when they were written."""
    content = page.read_bytes() if page.is_file() else b""
    _, mark, record = content.rpartition(_RECORD)
    found = mark and re.fullmatch(r"(\w{64})((?: [\w.-]+=\w{64})*) -->\s*", record.decode(errors="replace"))
    if not found:
        return {}
    entries = (entry.split("=") for entry in found[2].split())
    return {page: found[1]} | {table_path(page, name): digest for name, digest in entries}


def _digest(file: Path, page: Path) -> str:
    return sha256(file.read_bytes().rpartition(_RECORD)[0]).hexdigest() if file == page else digest_of(file)
