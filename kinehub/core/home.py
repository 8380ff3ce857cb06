"""Where kinehub keeps its files."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The store: `KINEHUB_HOME`, or the user's data folder."""
    return Path(os.environ.get("KINEHUB_HOME") or platformdirs.user_data_dir("kinehub")).expanduser()


def is_writable(folder: Path) -> bool:
    """Whether this user may write in the folder, or make it."""
    existing = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return existing.is_dir() and os.access(existing, os.W_OK)


def cache_path(name: str) -> Path:
    """Where files that can be made again belong: in the store or, if that is read-only, in the user's cache."""
    folder = home().absolute() / "cache" / name
    return folder if is_writable(folder) else platformdirs.user_cache_path("kinehub") / name


def cache_folder(name: str) -> Path:
    """The folder at `cache_path`, made if need be."""
    folder = cache_path(name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
