"""Downloads into the cache, which state their size first and continue where they were cut off."""

import json
import re
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry

from kinehub.core.files import staged
from kinehub.core.home import cache_folder
from kinehub.core.progress import progress

GITHUB_API = "https://api.github.com"
GITHUB_FILES = "https://raw.githubusercontent.com"
_COMMIT = re.compile(r"https://github\.com/([^/]+/[^/]+)/tree/([0-9a-f]{40})")
_UNCOMPRESSED = {"Accept-Encoding": "identity"}  # so that the server counts the bytes of the file itself
_TIMEOUT = 30  # seconds
_CHUNK = 1 << 16
_AT_ONCE = 4


class _File(NamedTuple):
    url: str
    path: Path
    size: int | None


def download(name: str, urls: Iterable[str], wanted: re.Pattern[str]) -> list[Path]:
    """The cached files, fetched if need be. Their contents are the caller's to check.

    An address is that of one file, or of a commit on GitHub, of which only the paths that `wanted` finds are fetched.
    """
    with requests.Session() as session, FileLock(cache_folder("locks") / f"download-{name}"):
        patient = Retry(5, connect=0, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=patient))
        files = [file for url in urls for file in _files_at(session, url, wanted)]
        absent = [file for file in files if not file.path.exists()]
        if absent:
            description = f"Downloading {name}: {_amount(absent)}"
            print(description, file=sys.stderr)
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                try:
                    # Each thread reports its progress to the caller's listener.
                    jobs = [pool.submit(copy_context().run, _fetch, session, file) for file in absent]
                    for job in progress(jobs, description):
                        job.result()
                finally:
                    pool.shutdown(cancel_futures=True)
    return [file.path for file in files]


def _files_at(session: requests.Session, url: str, wanted: re.Pattern[str]) -> list[_File]:
    folder = cache_folder("downloads") / sha256(url.encode()).hexdigest()[:12]
    pinned = _COMMIT.fullmatch(url)
    if not pinned:
        path = folder / Path(urlsplit(url).path).name
        return [_File(url, path, None if path.exists() else _size_at(session, url))]
    repository, commit = pinned.groups()
    files = {}
    for name, size in _listing(session, repository, commit, folder / "listing.json").items():
        if match := wanted.search(name):
            path = (folder / match[0].lstrip("/")).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise ValueError(f"{url} lists the path {name!r}, which leaves its folder.")
            files[path] = _File(f"{GITHUB_FILES}/{repository}/{commit}/{quote(name)}", path, size)
    return list(files.values())


def _size_at(session: requests.Session, url: str) -> int | None:
    answer = session.head(url, headers=_UNCOMPRESSED, allow_redirects=True, timeout=_TIMEOUT)
    return int(answer.headers["Content-Length"]) if answer.ok and "Content-Length" in answer.headers else None


def _listing(session: requests.Session, repository: str, commit: str, kept: Path) -> dict[str, int]:
    """The size of each file of a commit. GitHub is asked once, since a commit never changes."""
    if not kept.exists():
        answer = session.get(f"{GITHUB_API}/repos/{repository}/git/trees/{commit}?recursive=1", timeout=_TIMEOUT)
        answer.raise_for_status()
        listing = answer.json()
        if listing["truncated"]:
            raise ConnectionError(f"GitHub lists only some of the files of {repository}.")
        sizes = {entry["path"]: entry["size"] for entry in listing["tree"] if entry["type"] == "blob"}
        with staged(kept) as path:
            path.write_text(json.dumps(sizes))
    return json.loads(kept.read_text())


def _amount(files: list[_File]) -> str:
    count = f"{len(files):,} files" if len(files) > 1 else "1 file"
    if any(file.size is None for file in files):
        return f"{count}, of a size that the server does not state"
    return f"{count}, {sum((file.size or 0) - _received(file) for file in files) / 1e6:,.1f} MB"


def _unfinished(file: _File) -> Path:
    return file.path.with_name(f"{file.path.name}.unfinished")


def _received(file: _File) -> int:
    """The bytes of an earlier attempt that can be kept."""
    size = _unfinished(file).stat().st_size if _unfinished(file).exists() else 0
    return size if size < (file.size or 0) else 0


def _fetch(session: requests.Session, file: _File) -> None:
    unfinished, start = _unfinished(file), _received(file)
    unfinished.parent.mkdir(parents=True, exist_ok=True)
    headers = {"Range": f"bytes={start}-", **_UNCOMPRESSED} if start else {}
    with session.get(file.url, headers=headers, stream=True, timeout=_TIMEOUT) as answer:
        answer.raise_for_status()
        chunks = (file.size - start) // _CHUNK + 1 if file.size else None
        with unfinished.open("ab" if answer.status_code == requests.codes.partial_content else "wb") as target:
            target.writelines(progress(answer.iter_content(_CHUNK), file.path.name, chunks))
    received = unfinished.stat().st_size
    if file.size not in (None, received):
        unfinished.unlink()
        raise ConnectionError(f"Expected {file.size} bytes from {file.url}, but got {received}.")
    unfinished.replace(file.path)
