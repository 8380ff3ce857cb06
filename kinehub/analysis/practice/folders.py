"""The folders of practice files, and their writing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kinehub.analysis.practice import bodies, made_up
from kinehub.core.clip import Clip
from kinehub.core.errors import require_known
from kinehub.core.files import staged
from kinehub.core.progress import progress
from kinehub.core.tables import write_csv
from kinehub.loaders.recordings import write


class Topic(NamedTuple):
    files: Callable[[], Iterator[tuple[str, Clip | pl.DataFrame]]]  # each with its path in the folder
    holds: str


TOPICS = {
    "visit": Topic(bodies.visit, "One person walks, squats four times, does jumping jacks, and walks again."),
    "exercises": Topic(bodies.exercises, "There is one example of each of four exercises, and five other people's."),
    "walking": Topic(bodies.walking, "Ten people walk as usual, and cautiously: about 15 % slower and 3 cm lower."),
    "reaching": Topic(made_up.reaching, "Eight controls and eight patients reach on two days. The patients hesitate."),
    "clinic": Topic(bodies.clinic, "Thirty people rise from a chair, with scores from 0 to 4. Three more have none."),
    "answers": Topic(made_up.answers, "Twenty participants judge 15 pairs, and most do better than chance."),
}


def write_practice(topic: str, folder: Path) -> list[str]:
    """Write a topic's files into a new folder, which appears whole or not at all. Returns their paths within it."""
    require_known("topic", TOPICS, topic)
    folder, names = folder.expanduser().resolve(), []
    if folder.exists():
        raise FileExistsError(f"{folder} exists already. Choose a new folder with --out.")
    with staged(folder) as draft:
        for name, content in progress(TOPICS[topic].files(), "Practice files"):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Clip):
                write(content, draft / name)
            else:
                write_csv(content, draft / name)
            names.append(name)
    return names
