"""Downloads the public datasets that tests read into a folder, to be named as KINEHUB_SOURCES.

Tests that compare single files with recorded values still skip, since those values cannot be redistributed.
"""

import shutil
import sys
from pathlib import Path

from kinehub.core.home import cache_folder
from kinehub.hub.download import download
from kinehub.loaders.catalogue import builtin
from kinehub.loaders.sources import path_ending

NAMES = (
    "laban-effort",
    "msr-action3d",
    "nw-ucla",
    "opencap-two-view",
    "opencap-video",
    "sbu-interaction",
    "ui-prmd",
    "unistroke",
    "utkinect-action3d",
    "utd-mhad",  # last, since tests take it as the sign that the others are there
)


def fetch(folder, names=NAMES):
    for name in names:
        dataset = builtin(name)
        for path in download(name, dataset.urls, path_ending(dataset.pattern)):
            target = folder / name / path.resolve().relative_to(cache_folder("downloads").resolve())
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
    print(f"Now run: KINEHUB_SOURCES={Path(sys.argv[1]).resolve()} make test-all")
