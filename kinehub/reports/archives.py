"""A report and the files beside it as one download."""

from collections.abc import Callable
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory


def zipped_report(write: Callable[[Path], object]) -> bytes:
    """`write` is given the path of the page."""
    with TemporaryDirectory() as holder:
        folder = Path(holder, "report")
        folder.mkdir()
        write(folder / "report.html")
        return Path(make_archive(str(folder), "zip", folder)).read_bytes()
