"""Uploaded files: harmless paths, and which of them are recordings."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from unicodedata import category, normalize

from kinehub.loaders.formats import bids, openpose
from kinehub.loaders.pose.estimate import VIDEO_SUFFIXES
from kinehub.loaders.recordings import READERS

Upload = tuple[str, bytes]  # a path as the browser gives it, and the content

_DEEPEST = 8  # names in a path
_LITTER = re.compile(r"(^|[/\\])(\.[^./\\]|~\$|__MACOSX|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)


def safe_path(path: str) -> str:
    """A relative path, with `/` between its names, that is harmless on every system."""
    names = [name for name in re.split(r"[/\\]", normalize("NFC", path)) if name.strip(". ")]
    return "/".join(map(_safe_name, names[-_DEEPEST:] or ["recording"]))


def _safe_name(name: str) -> str:
    path = PurePosixPath(name)
    stem, suffix = (re.sub(r"[^\w .,'&+()-]", _stand_in, part) for part in (path.stem, path.suffix))
    stem = stem.lstrip(". _").encode()[:150].decode(errors="ignore") or "recording"
    is_device = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", stem)
    return f"{'_' * bool(is_device)}{stem}{suffix[:12]}".rstrip(". ")


def _stand_in(found: re.Match[str]) -> str:
    """Marks are kept, as they are the vowels of scripts such as Devanagari and Thai."""
    return found[0] if category(found[0]).startswith("M") else "_"


def numbered(path: str, taken: Container[str]) -> str:
    """The path, with ` (2)`, ` (3)`… in its name if it is among the `taken` ones, which are in lower case."""
    pure = PurePosixPath(path)
    others = (str(pure.with_stem(f"{pure.stem} ({number})")) for number in count(2))
    return next(other for other in others if other.lower() not in taken) if path.lower() in taken else path


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def _by_safe_path(uploads: Iterable[Upload]) -> dict[str, bytes]:
    files, taken = {}, set[str]()
    for name, content in uploads:
        path = numbered(safe_path(name), taken)
        files[path] = content
        taken.add(path.lower())
    return files


@contextmanager
def temporary_files(uploads: Iterable[Upload]) -> Iterator[list[Path]]:
    """The uploads as files for the length of a block, whose errors do not name their folder."""
    with TemporaryDirectory(prefix="kinehub-") as folder:
        files = _by_safe_path(uploads)
        write_files(Path(folder), files)
        try:
            yield [Path(folder, path) for path in files]
        except (ValueError, OSError) as error:
            raise ValueError(without_folder(str(error), Path(folder))) from error


def without_folder(message: str, folder: Path) -> str:
    return re.sub(re.escape(str(folder)) + r"[/\\]?", "", message)


@dataclass
class Delivery:
    """Files that came together."""

    recordings: dict[str, dict[str, bytes]] = field(default_factory=lambda: defaultdict(dict))  # the files of each
    side_files: dict[str, bytes] = field(default_factory=dict)  # which readers look for beside a recording
    unknown: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, uploads: Iterable[Upload]) -> "Delivery":
        delivery = cls()
        for name, content in _by_safe_path(each for each in uploads if not _LITTER.search(each[0])).items():
            path = Path(name)
            suffix = path.suffix.lower()
            if openpose.is_frame(path):
                folder = name.rpartition("/")[0] or path.name.rsplit("_", 2)[0]
                delivery.recordings[folder][f"{folder}/{path.name}"] = content
            elif suffix == ".asf" or bids.is_side_file(path):
                delivery.side_files[name] = content
            elif suffix in READERS or suffix in VIDEO_SUFFIXES:
                delivery.recordings[name][name] = content
            else:
                delivery.unknown.append(name)
        return delivery

    def digest(self, recording: str) -> str:
        digest = hashlib.sha256()
        for _, content in sorted(self.recordings[recording].items()):
            digest.update(content)
        return digest.hexdigest()
