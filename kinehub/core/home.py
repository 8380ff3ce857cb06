"""Where kinehub keeps its files."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The store: `KINEHUB_HOME`, or the user's data folder."""
    return Path(os.environ.get("KINEHUB_HOME") or platformdirs.user_data_dir("kinehub")).expanduser()


def cache_folder(name: str) -> Path:
    """A folder for files that can be made again, and so may be deleted."""
    folder = home() / "cache" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
