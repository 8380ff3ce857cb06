"""The local store: immutable versions, named by content and written atomically."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from kinehub.core.errors import unknown
from kinehub.core.home import home

_NAME = re.compile(r"[a-z0-9]([a-z0-9._-]{0,94}[a-z0-9])?")
_LOG = "versions.json"


def check_name(name: str, kind: str) -> str:
    """The name, if it is safe as a folder's on every system."""
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"Expected a {kind} name of up to 96 lower-case letters, digits, '.', '_' and '-', such as 'my-lab', "
            f"but got {name!r}."
        )
    return name


def check_format(found: object, known: int, what: object) -> None:
    if found != known:
        raise ValueError(f"{what} has format version {found!r}, but this kinehub reads {known}. Upgrade kinehub.")


def flush(path: Path) -> None:
    """Make a file, or a folder's entries, survive a power cut."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at, which becomes `target` whole, or is removed if the writing fails."""
    holder = target.with_name(f".partial-{uuid4().hex}")
    holder.mkdir(parents=True)
    try:
        yield holder / target.name
        for path in holder.rglob("*"):
            flush(path)
        (holder / target.name).replace(target)
        flush(target.parent)
    finally:
        shutil.rmtree(holder, ignore_errors=True)


@dataclass(frozen=True)
class Shelf:
    """The versions of everything of one kind, at `<store>/<kind>s/<name>/<revision>/`."""

    kind: str

    @property
    def root(self) -> Path:
        return home() / f"{self.kind}s"

    def names(self) -> list[str]:
        return sorted(log.parent.name for log in self.root.glob(f"*/{_LOG}"))

    def versions(self, name: str) -> list[dict[str, str]]:
        """The revision and time of each version, latest last."""
        log = self.root / name / _LOG
        return json.loads(log.read_bytes()) if _NAME.fullmatch(name) and log.exists() else []

    def folder(self, name: str, revision: str | None = None) -> Path:
        """The folder of the latest version, or of the one whose revision is or starts with `revision`."""
        known = [version["revision"] for version in self.versions(name)]
        if not known:
            raise unknown(self.kind, name, self.names())
        found = known[-1:] if revision is None else [full for full in known if revision and full.startswith(revision)]
        if len(found) != 1:
            raise unknown(f"revision of {name}", revision, known)
        return self.root / name / found[0]

    def publish(self, name: str, revision: str, write: Callable[[Path], None]) -> Path:
        """Make `revision` the latest version. `write` fills its folder, unless the store has it already."""
        target = self.root / check_name(name, self.kind) / revision
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(".lock")):
            for abandoned in target.parent.glob(".partial-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            if not target.exists():
                with staged(target) as folder:
                    folder.mkdir()
                    write(folder)
            versions = self.versions(name)
            if not versions or versions[-1]["revision"] != revision:
                entry = {"revision": revision, "saved": datetime.now(UTC).isoformat(timespec="seconds")}
                with staged(target.with_name(_LOG)) as log:
                    log.write_text(json.dumps([*(v for v in versions if v["revision"] != revision), entry], indent=1))
        return target


DATASETS = Shelf("dataset")
MODELS = Shelf("model")
