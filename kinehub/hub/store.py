"""The local store: immutable versions, named by content and written atomically."""

import filecmp
import json
import os
import re
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from kinehub.core.errors import listed, unknown
from kinehub.core.files import clear_abandoned, flush, scratch_folder, staged
from kinehub.core.home import home, is_writable

_NAME = re.compile(r"[a-z0-9]([a-z0-9._-]{0,94}[a-z0-9])?")
REVISION = re.compile(r"[0-9a-f]{12}")
CARD = "README.md"
_LOG = "versions.json"
_LEAST_DIGITS = 6


def check_name(name: str, kind: str) -> str:
    """The name, if it is safe as a folder's on every system."""
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"Expected a {kind} name of up to 96 lower-case letters, digits, '.', '_' and '-', such as 'my-lab', "
            f"but got {name!r}."
        )
    return name


def name_and_revision(name: str) -> tuple[str, str | None]:
    """The parts of `name@revision`, unless a file goes by the whole."""
    base, at, revision = name.rpartition("@")
    return (base, revision) if at and not Path(name).expanduser().exists() else (name, None)


def origins(datasets: Iterable[str]) -> set[str]:
    """The datasets' names without config and revision. Within one origin, one name is one person."""
    return {re.split("[.@]", name)[0] for name in datasets}


def matching_revisions(start: str, known: Sequence[str]) -> list[str]:
    """The revisions that begin so. A short start is no match, since `lab@2` may well mean the second version."""
    return [revision for revision in known if len(start) >= _LEAST_DIGITS and revision.startswith(start)]


def find_revision(name: object, start: str, known: Sequence[str]) -> str:
    """The one revision that is, or begins with, `start`."""
    found = matching_revisions(start, known)
    if len(found) != 1:
        raise ValueError(
            f"Unknown revision {start!r} of {name}. Give at least the first {_LEAST_DIGITS} characters of one of "
            f"these, which are listed from oldest to latest: {listed(known, 40)}."
        )
    return found[0]


def warn_of_namesake(name: object, taken: Path, index: str) -> None:
    """A name is taken before a folder that is spelt the same. Say so if that folder holds something else."""
    if not isinstance(name, str):
        return
    ours, other = taken / index, Path(name, index)
    if ours.is_file() and other.is_file() and ours.read_bytes() != other.read_bytes():
        warnings.warn(f"Using the stored {name}, not the folder of that name. Write ./{name} for it.", stacklevel=2)


def check_format(found: object, known: int, what: object) -> None:
    if found != known:
        remedy = "Upgrade kinehub." if isinstance(found, int) else "It was not saved by kinehub."
        raise ValueError(f"{what} has format version {found!r}, but this kinehub reads {known}. {remedy}")


def require_inside(folder: Path, path: Path) -> Path:
    """The path, if it is a plain file that no link takes out of the folder. The Hub's cache may use links."""
    if not path.is_file():
        raise ValueError(f"Expected the file {path.name} in {path.parent}, but it is not there. Copy the folder again.")
    if not path.resolve().is_relative_to(folder.resolve()):
        from huggingface_hub import constants

        if not all(each.resolve().is_relative_to(Path(constants.HF_HUB_CACHE).resolve()) for each in (folder, path)):
            raise ValueError(f"{path} leads out of its folder, and is refused. Put the file itself there.")
    return path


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
        """The revision and time of each version, latest last. Where the log is damaged, the folders tell."""
        if not _NAME.fullmatch(name) or not (self.root / name / _LOG).exists():
            return []
        return self._logged(name) or self._found(name)

    def revisions(self, name: str) -> list[str]:
        return [version["revision"] for version in self.versions(name)]

    def folder(self, name: str, revision: str | None = None) -> Path:
        """The folder of the latest version, or of the one whose revision is or starts with `revision`."""
        known = self.revisions(name)
        if not known:
            raise unknown(self.kind, name, self.names())
        if revision is not None:
            return self.root / name / find_revision(name, revision, known)
        if len(known) > 1 and not self._logged(name):
            warnings.warn(
                f"{self.root / name / _LOG} is damaged, so {name}@{known[-1]} was taken as the latest version by "
                "its folder's date. Saving under this name mends the file.",
                stacklevel=2,
            )
        return self.root / name / known[-1]

    def publish(
        self, name: str, revision: str, write: Callable[[Path], None], is_whole: Callable[[Path], bool] | None = None
    ) -> Path:
        """Make `revision` the latest version. `write` fills a folder with its files.

        If the store has that version, the files that differ are replaced, unless `is_whole` vouches for its folder.
        """
        target = self.root / check_name(name, self.kind) / revision
        with self._locked(name):
            versions = self.versions(name)
            if not target.exists():
                with staged(target) as folder:
                    folder.mkdir()
                    write(folder)
            elif not (is_whole and is_whole(target)):
                _repair(target, write)
            if not versions or versions[-1]["revision"] != revision:
                versions = [version for version in versions if version["revision"] != revision]
                versions.append(_version(revision, datetime.now(UTC)))
            if versions != self._logged(name):
                with suppress(PermissionError):  # a colleague's folder
                    os.utime(target)
                self._write_log(name, versions)
        return target

    def remove(self, name: str, revision: str | None = None) -> list[str]:
        """Delete one version, or all of them, and return their revisions. Files that others put there stay."""
        self.folder(name, revision)  # an unknown name leaves no lock behind
        with self._locked(name):
            gone = self.revisions(name) if revision is None else [self.folder(name, revision).name]
            self._write_log(name, [version for version in self.versions(name) if version["revision"] not in gone])
            with scratch_folder(self.root / name) as trash:  # moved first, so that no half can pass for the version
                for each in gone:
                    with suppress(FileNotFoundError):
                        (self.root / name / each).rename(trash / each)
            with suppress(OSError):
                (self.root / name).rmdir()
        return gone

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        if not is_writable(self.root / name):
            raise PermissionError(
                f"You may not write in {self.root / name}. Ask its owner, or set KINEHUB_HOME to a folder of your own."
            )
        for shelf in (DATASETS, MODELS):
            for folder in {partial.parent for partial in shelf.root.glob("*/.partial-*")}:
                clear_abandoned(folder)
        (self.root / ".locks").mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / ".locks" / name):
            for abandoned in (self.root / name).glob(".partial-*"):  # no other writer of this name is alive
                shutil.rmtree(abandoned, ignore_errors=True)
            yield

    def _logged(self, name: str) -> list[dict[str, str]]:
        """The versions in the log, or none if it is damaged."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            versions = json.loads((self.root / name / _LOG).read_bytes())
            if all(REVISION.fullmatch(each["revision"]) and isinstance(each["saved"], str) for each in versions):
                return list(versions)
        return []

    def _found(self, name: str) -> list[dict[str, str]]:
        """The versions that have a folder, in the order of the folders' dates."""
        folders = [path for path in (self.root / name).iterdir() if REVISION.fullmatch(path.name) and path.is_dir()]
        dated = sorted((folder.stat().st_mtime, folder.name) for folder in folders)
        return [_version(revision, datetime.fromtimestamp(time, UTC)) for time, revision in dated]

    def _write_log(self, name: str, versions: list[dict[str, str]]) -> None:
        if versions:
            with staged(self.root / name / _LOG) as log:
                log.write_text(json.dumps(versions, indent=1))
        else:
            (self.root / name / _LOG).unlink()


def _version(revision: str, saved: datetime) -> dict[str, str]:
    return {"revision": revision, "saved": saved.isoformat(timespec="seconds")}


def _repair(folder: Path, write: Callable[[Path], None]) -> None:
    """Replace the files that are missing or differ. A card may hold someone's notes, and stays unless it is empty."""
    with scratch_folder(folder.parent) as fresh:
        write(fresh)
        for new in [path for path in fresh.rglob("*") if path.is_file()]:
            old = folder / new.relative_to(fresh)
            if old.is_file() and (old.stat().st_size if old.name == CARD else filecmp.cmp(old, new, shallow=False)):
                continue
            flush(new)
            old.parent.mkdir(exist_ok=True)
            new.replace(old)
            flush(old.parent)


DATASETS = Shelf("dataset")
MODELS = Shelf("model")
