"""A study's folder and its manifest."""

import json
import re
from dataclasses import asdict, dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from filelock import AcquireReturnProxy, FileLock, Timeout

from kinehub.core.files import PathLike
from kinehub.hub.store import check_format
from kinehub.perception.answers import PRACTICE, Answers
from kinehub.perception.conditions import task_lines

FORMAT_VERSION = 2  # 1 knew no continuum, body or sticks, and is still read
MANIFEST, ANSWERS, LOCK = "manifest.json", "answers.sqlite", ".in-use"
TEXTS = ("consent.txt", "instructions.txt")
TABLES = ("coordinates.csv", "psychopy-conditions.csv", "jspsych-timeline.json")
VIDEO_FOLDERS = ("videos", "practice")
_VIDEO = re.compile(r"(videos|practice)/[0-9a-f]+\.mp4")


@dataclass(frozen=True)
class Stimulus:
    pair: int  # from 1; 0 is the practice pair. A continuum numbers its single videos so.
    label: str
    video: str  # within the folder
    clip: str  # its id in the source
    frames: int
    curvature: float | None
    coordinates_sha256: str
    level: float | None = None  # on a continuum


@dataclass(frozen=True)
class Study:
    """A study on disk, as `make_study` and `load_study` give it.

    Parameters
    ----------
    folder
        Where it lies.
    design
        The fields of its `Design`.
    origin
        The name, revision and terms of the generator or dataset.
    separation
        How well a classifier tells the labels apart, from what is `shown` and from the `source`.
    stimuli
        The videos, pair by pair with the target first.
    body
        The same as `origin`, for the body whose clips were retimed.
    """

    folder: Path
    design: dict[str, Any]
    origin: dict[str, Any]
    separation: dict[str, dict[str, Any] | None]  # of what is `shown`, and of the `source`
    stimuli: tuple[Stimulus, ...]  # pair by pair, the target first
    body: dict[str, Any] | None = None

    @property
    def pairs(self) -> int:
        """The number of pairs, or of a continuum's videos, without the one for practice."""
        return self.design["pairs"]

    @property
    def is_continuum(self) -> bool:
        """Whether each trial shows one video of a continuum, in place of a pair."""
        return bool(self.design.get("continuum"))

    @property
    def labels(self) -> tuple[str, str]:
        """The target and the other label."""
        target, other = self.design["labels"] if self.is_continuum else (stimulus.label for stimulus in self.pair())
        return target, other

    @property
    def answers(self) -> Answers:
        """The file that holds the participants and their answers."""
        shown = [(stimulus.pair, stimulus.label, stimulus.coordinates_sha256) for stimulus in self.stimuli]
        return Answers(self.folder / ANSWERS, sha256(json.dumps(shown).encode()).hexdigest())

    def pair(self, number: int = PRACTICE) -> tuple[Stimulus, ...]:
        """The target and its partner, or in a continuum the one video."""
        return (self.stimuli[number],) if self.is_continuum else self.stimuli[2 * number : 2 * number + 2]

    def manifest(self) -> dict[str, Any]:
        """What `manifest.json` holds."""
        return {"format_version": FORMAT_VERSION} | {k: v for k, v in asdict(self).items() if k != "folder"}

    def conditions(self) -> list[str]:
        """What is shown and asked, with any control and mask, in sentences."""
        lengths = sorted({(stimulus.frames - 1) / self.design["screen"]["fps"] for stimulus in self.stimuli})
        lasting = f"{lengths[0]:.2f}" + (f" to {lengths[-1]:.2f}" if len(lengths) > 1 else "")
        return task_lines(self.design, self.labels, lasting)

    def describe(self) -> list[str]:
        """The conditions, where the stimuli came from and how much they tell, in sentences."""
        is_dot, lines = not self.design["lights"], self.conditions()
        origins = {role: origin for role, origin in (("Source", self.origin), ("Body", self.body)) if origin}
        for role, origin in origins.items():
            lines.append(f"{role}: {': '.join(filter(None, [origin['name'], origin['description']]))}.")
        timing = "shape and duration" if self.design["duration"] == "natural" else "shape alone"
        views = {
            "shown": f"what viewers will see{' of the pure labels' * self.is_continuum} "
            f"({timing if is_dot else 'each dot by its joint, without any mask'})",
            "source": "the source" + (" (with duration and amplitude)" if is_dot or self.body else "'s skeletons"),
        }
        for name, found in self.separation.items():
            if found:
                lines.append(
                    f"Given {views[name]}, a classifier is right on {found['accuracy']:.0%} of {found['clips']} clips "
                    f"and picks the target in {found['in_pairs']:.0%} of pairs ({found['protocol']})."
                )
            else:
                lines.append(f"Too few different clips or people to test a classifier on {views[name]}.")
        if any(origin["synthetic"] for origin in origins.values()):
            lines.append("These movements are synthetic, and have not been validated on human viewers.")
        return lines

    def archive(self) -> bytes:
        """The study as a zip file, without its answers."""
        content = BytesIO()
        with ZipFile(content, "w") as archive:
            for name in (MANIFEST, *TEXTS, *TABLES, *sorted(stimulus.video for stimulus in self.stimuli)):
                archive.write(self.folder / name, f"{self.folder.name}/{name}")
        return content.getvalue()


def load_study(folder: PathLike) -> Study:
    """Open a study.

    Parameters
    ----------
    folder
        Its folder, or its manifest.

    Returns
    -------
    Study
        The study.
    """
    path = Path(folder).expanduser().resolve()
    path = path if path.suffix == ".json" and path.is_file() else path / MANIFEST
    if not path.is_file():
        raise ValueError(f"Expected a study in {folder}, but it has no {MANIFEST}. Make one with 'kinehub study make'.")
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format_version")) != 1:
            check_format(version, FORMAT_VERSION, path)
        study = Study(path.parent, **fields | {"stimuli": tuple(Stimulus(**entry) for entry in fields["stimuli"])})
        if not _follows_design(study):
            raise TypeError("its stimuli are not the pairs of its design")
        if not all(_VIDEO.fullmatch(stimulus.video) for stimulus in study.stimuli):
            raise TypeError("it names videos outside the study")
    except (json.JSONDecodeError, UnicodeDecodeError, AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or is no study's manifest ({error!r}). Restore it from a copy.") from error
    return study


def _follows_design(study: Study) -> bool:
    numbers = range(study.pairs + 1) if study.pairs < len(study.stimuli) else ()
    if study.is_continuum:
        found = [(stimulus.pair, stimulus.level in study.design["continuum"]) for stimulus in study.stimuli]
        return bool(numbers) and found == [(number, True) for number in numbers]
    expected = [(number, stimulus.label) for number in numbers for stimulus in study.stimuli[:2]]
    return bool(numbers) and [(stimulus.pair, stimulus.label) for stimulus in study.stimuli] == expected


def occupied(folder: Path) -> AcquireReturnProxy:
    """Holds the folder's lock for a block, which keeps a study from being made again while it runs."""
    try:
        return FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise OSError(f"The study in {folder} is being run or made. Stop that first.") from None
