"""Finds the makers' files by name, in whatever folder or archive they arrive."""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryFile
from typing import IO

from kinehub.core.home import cache_folder
from kinehub.core.progress import progress

MAX_FILE_BYTES = 2 << 30
_TARS = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile)


def path_ending(pattern: str) -> re.Pattern[str]:
    """Finds the paths whose last parts fit the pattern, gzipped or not."""
    return re.compile(rf"(?:^|/)({pattern})(\.gz)?$")


class Files(Mapping[str, bytes], ExitStack):
    """The files whose path ends in `pattern`, keyed by that ending, sorted, and read on demand.

    Archives inside a folder are searched too, and a `.gz` file counts as the file it holds. Nothing is extracted
    under its own name. Use it in a `with` block.

    Parameters
    ----------
    sources
        Folders, zips, tars and single files. Of files with the same key, the first counts.
    pattern
        A regular expression for the last parts of a path.
    """

    def __init__(self, sources: list[Path], pattern: str) -> None:
        ExitStack.__init__(self)
        self._pattern = path_ending(pattern)
        self._readers: dict[str, tuple[Path, Callable[[], bytes], bool]] = {}
        for source in sources:
            if not source.exists():
                raise FileNotFoundError(f"Expected a folder or archive at {source}, but there is none.")
        try:
            for source in sources:
                for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
                    self._add(path)
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._readers))

    def __len__(self) -> int:
        return len(self._readers)

    def __contains__(self, name: object) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> bytes:
        path, read, is_gzipped = self._readers[name]
        try:
            return gzip.decompress(read()) if is_gzipped else read()
        except _DAMAGE as error:
            raise _damaged(path, error) from error

    def matching(self, pattern: str) -> Iterator[re.Match[str]]:
        """The match of each name that fits, with progress."""
        matches = filter(None, map(re.compile(pattern).fullmatch, self))
        return iter(progress(list(matches), "Reading files"))

    def digest(self) -> str:
        """A hash of names and contents that does not depend on packaging or line endings."""
        whole = sha256()
        for name in progress(self, "Checking files"):
            whole.update(name.encode() + sha256(self[name].replace(b"\r\n", b"\n")).digest())
        return whole.hexdigest()

    def _add(self, path: Path) -> None:
        try:
            if path.suffix.lower() == ".zip":
                archive = self.enter_context(zipfile.ZipFile(path))
                for entry in archive.infolist():
                    match = self._member(path, entry.filename, entry.file_size)
                    if match:
                        self._keep(match, path, partial(archive.read, entry))
            elif path.name.lower().endswith(_TARS):
                self._add_tar(path)
            else:
                match = self._pattern.search(path.absolute().as_posix())
                if match and path.is_file():
                    self._keep(match, path, path.read_bytes)
        except _DAMAGE as error:
            raise _damaged(path, error) from error

    def _add_tar(self, path: Path) -> None:
        """A compressed tar can only be read in order, so its matching members are copied to one temporary file."""
        spool = self.enter_context(TemporaryFile(dir=cache_folder("scratch")))  # noqa: SIM115
        with tarfile.open(path) as archive:
            for entry in progress(archive, f"Unpacking {path.name}"):
                match = self._member(path, entry.name, entry.size)
                member = archive.extractfile(entry) if match and entry.isfile() else None
                if match and member:
                    start = spool.tell()
                    size = spool.write(member.read())
                    self._keep(match, path, partial(_read_span, spool, start, size))

    def _member(self, archive: Path, name: str, size: int) -> re.Match[str] | None:
        parsed = PureWindowsPath(name)  # which splits at both kinds of slash
        if parsed.anchor or ".." in parsed.parts:
            raise ValueError(f"{archive} holds the path {name!r}, which leaves its folder. Get the archive anew.")
        match = self._pattern.search(parsed.as_posix())
        if match and size > MAX_FILE_BYTES:
            raise ValueError(f"Expected files of at most 2 GiB, but {name} in {archive} has {size} bytes.")
        return match

    def _keep(self, match: re.Match[str], path: Path, read: Callable[[], bytes]) -> None:
        self._readers.setdefault(match[1], (path, read, match.end(1) < match.end()))


def _read_span(file: IO[bytes], start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _damaged(path: Path, error: Exception) -> ValueError:
    return ValueError(f"{path} is cut off or damaged ({error}). Download it again.")
