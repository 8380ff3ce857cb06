"""The local store: immutable versions, named by content and written atomically."""

import json
import re
import shutil
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from kinehub.core.errors import unknown
from kinehub.core.files import sole_writer, staged
from kinehub.core.home import home

_NAME = re.compile(r"[a-z0-9]([a-z0-9._-]{0,94}[a-z0-9])?")
REVISION = re.compile(r"[0-9a-f]{12}")
_LOG = "versions.json"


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


def warn_of_namesake(name: object, taken: Path, index: str) -> None:
    """A name is taken before a folder that is spelt the same. Say so if that folder holds something else."""
    if isinstance(name, str) and (other := Path(name, index)).is_file():  # noqa: SIM102
        if (taken / index).is_file() and other.read_bytes() != (taken / index).read_bytes():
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
        """The revision and time of each version, latest last."""
        log = self.root / name / _LOG
        if not _NAME.fullmatch(name) or not log.exists():
            return []
        with suppress(ValueError, KeyError, TypeError):
            versions = json.loads(log.read_bytes())
            if all(REVISION.fullmatch(version["revision"]) for version in versions):
                return versions
        raise ValueError(f"{log} is damaged. Restore it from a copy; each folder beside it still loads by its path.")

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
        with self._locked(name):
            versions = self.versions(name)
            if not target.exists():
                with staged(target) as folder:
                    folder.mkdir()
                    write(folder)
            if not versions or versions[-1]["revision"] != revision:
                entry = {"revision": revision, "saved": datetime.now(UTC).isoformat(timespec="seconds")}
                self._write_log(name, [*(version for version in versions if version["revision"] != revision), entry])
        return target

    def remove(self, name: str, revision: str | None = None) -> list[str]:
        """Delete one version, or all of them, and return their revisions. Files that others put there stay."""
        self.folder(name, revision)  # an unknown name leaves no lock behind
        with self._locked(name):
            versions, named = self.versions(name), self.folder(name, revision)
            gone = [named.name] if revision is not None else [version["revision"] for version in versions]
            self._write_log(name, [version for version in versions if version["revision"] not in gone])
            for folder in (named.with_name(each) for each in gone):
                if folder.is_symlink():
                    folder.unlink()
                elif folder.exists():  # renamed first, so that no half of it can pass for the version later
                    shutil.rmtree(folder.rename(folder.with_name(f".partial-{uuid4().hex}")))
            with suppress(OSError):
                named.parent.rmdir()
        return gone

    def _locked(self, name: str) -> AbstractContextManager[None]:
        return sole_writer(self.root / name, self.root / ".locks" / name)

    def _write_log(self, name: str, versions: list[dict[str, str]]) -> None:
        if not versions:
            return (self.root / name / _LOG).unlink()
        with staged(self.root / name / _LOG) as log:
            log.write_text(json.dumps(versions, indent=1))
        return None


DATASETS = Shelf("dataset")
MODELS = Shelf("model")
