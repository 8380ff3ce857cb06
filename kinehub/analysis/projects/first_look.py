"""One file looked at before there is a project for it."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kinehub import zoo
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.recording import Reading
from kinehub.analysis.recordings.labelling import label
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.loaders.load import load_dataset
from kinehub.loaders.recordings import write
from kinehub.zoo.base.classifier import require_classifier

GENERAL = "transfer.everyday"
_SHOWN = ("deep squat", "standing shoulder abduction", "inline lunge", "hurdle step")


class FirstLook:
    """A project of one file, in a temporary folder that goes with this object."""

    def __init__(self, name: str, content: bytes) -> None:
        self._holder = TemporaryDirectory(prefix="kinehub-")
        self.project = Project.at(Path(self._holder.name))
        outcome = self.project.add([(name, content)])
        if not self.project.recordings():
            raise ValueError(" ".join([*outcome, "Drop a file of motion capture or poses, or a video."]))

    def keep(self, name: str) -> tuple[str, str]:
        """Add the file, with what was said of it, to a project of the store. Returns the names that both have there."""
        (own,) = self.project.recordings()
        project, path = Project.named(name), self.project.path(own)
        parts = sorted(path.iterdir()) if path.is_dir() else [path]
        project.add([(part.name, part.read_bytes()) for part in parts])
        file = next(each.file for each in project.recordings() if each.digest == own.digest)
        if own.reading != Reading():
            project.read_as([file], **vars(own.reading))
        return project.name, file


@cache
def labelled_examples() -> tuple[list[Clip], list[str]]:
    """Synthetic exercises, and what the general model calls them."""
    clips = _exercises()
    return clips, label(require_classifier(zoo.load(GENERAL)), clips)["predicted"].to_list()


def example() -> tuple[str, bytes]:
    """The name and content of a file in which a synthetic person does several exercises."""
    shown = _exercises()
    with TemporaryDirectory() as folder:
        path = Path(folder, "synthetic exercises.trc")
        write(replace(shown[0], values=np.concatenate([clip.values for clip in shown])), path)
        return path.name, path.read_bytes()


def _exercises() -> list[Clip]:
    clips = Clips(load_dataset("demo-exercises", split="test"))
    return [clips[clips.labels == name][0] for name in _SHOWN]
