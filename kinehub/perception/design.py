"""The choices that make a study."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinehub.analysis.psychometric import FEWEST_LEVELS, MOST_LEVELS
from kinehub.core.errors import require_whole
from kinehub.perception.stimuli.lights import Lights
from kinehub.perception.stimuli.path import require_curvature
from kinehub.perception.stimuli.screen import Duration, Screen, seconds_of

DEFAULT_SOURCE = "flow.laban-effort"
MOST_PAIRS = 500


@dataclass(frozen=True)
class Design:
    """The choices that make a study. Each pair shows one clip of each of two labels.

    Profiles are shown as a moving dot, or on a body, and skeletons as point lights or stick figures. A study over a
    continuum shows one video at a time, and asks which of the two labels fits it.

    Parameters
    ----------
    labels
        The target, which the question asks for, and the other label. By default the source's two.
    pairs
        How many pairs each participant sees, besides one for practice. A continuum sets it to its number of videos.
    question
        What participants are asked. By default it names the target.
    duration
        `natural` (each clip's own), `equal` (their median) or a number of seconds.
    curvature
        Of the dot's path, from -1 to 1. By default each pair draws its own.
    point
        Shows skeletons as a dot that moves at the speed of this joint.
    lights
        How skeletons are shown.
    against
        Controls. With these, each pair shows one clip twice: as the target, and with them added. `labels` then only
        limit the clips that are used.
    screen
        The picture's size and rate; by default 480 × 480 pixels at 60 frames a second.
    seed
        The same seed gives the same study.
    body_label
        Which movement of the study's `body` is given the profiles' timing. Needed if that has several labels.
    body_point
        The joint of that body whose speed follows the profiles; by default the wrist that moves more.
    continuum
        The target's weights in blends of the two labels, from 0 to 1, or a number of even steps from 0 to 1.
    level_column
        Makes a continuum of a dataset's own clips, whose levels this column holds. The first label names the high end.
    repeats
        How many videos a continuum has at each level.
    keeps_gait
        Walks and other rhythmic movements are cut to the duration, and a level path stays level. False stretches
        them and sets them upright like any other clip.
    """

    labels: tuple[str, ...] = ()
    pairs: int = 15
    question: str = ""
    duration: Duration = "equal"
    curvature: float | None = None
    point: str | None = None
    lights: Lights | None = None
    against: tuple[str, ...] = ()
    screen: Screen = field(default_factory=Screen)
    seed: int = 0
    body_label: str | None = None
    body_point: str | None = None
    continuum: int | tuple[float, ...] = ()
    level_column: str | None = None
    repeats: int = 10
    keeps_gait: bool = True

    def __post_init__(self) -> None:
        labels = (self.labels,) if isinstance(self.labels, str) else tuple(map(str, self.labels))
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "against", Lights(controls=self.against).controls)
        if labels and not self.against and not len(labels) == len(set(labels)) == 2:
            raise ValueError(f"Expected two different labels, but got {list(labels)}.")
        if np.size(self.continuum) or self.level_column:
            self._settle_continuum()
        object.__setattr__(self, "continuum", self.continuum or ())
        require_whole("pairs", self.pairs, 1)
        require_whole("seed", self.seed, 0)
        if self.pairs > MOST_PAIRS:
            raise ValueError(f"Expected at most {MOST_PAIRS} pairs, but got {self.pairs}.")
        seconds_of(self.duration, np.ones(1))
        require_curvature(self.curvature or 0)
        if self.against and set(self.against) <= set(self.lights.controls if self.lights else ()):
            raise ValueError(f"Both videos of a pair would be {' and '.join(self.against)}. Give that control once.")
        if (self.lights or self.against) and (self.point or self.curvature is not None):
            raise ValueError("A point and a curvature are for a moving dot, not for point lights. Choose one display.")

    def _settle_continuum(self) -> None:
        require_whole("repeats", self.repeats, 1)
        if self.against:
            raise ValueError("A continuum shows one video at a time, so none can stand against a control. Choose one.")
        if self.level_column and not np.size(self.continuum):
            return
        is_count = isinstance(self.continuum, int | np.integer)
        count = int(np.sum(self.continuum)) if is_count else np.unique(self.continuum).size
        if not FEWEST_LEVELS <= count <= MOST_LEVELS:
            raise ValueError(f"Expected {FEWEST_LEVELS} to {MOST_LEVELS} different levels, but got {self.continuum}.")
        levels = np.linspace(0, 1, count).round(4) if is_count else np.unique(self.continuum).astype(float)
        if not (self.level_column or (np.abs(levels - 0.5) <= 0.5).all()):
            raise ValueError(f"Expected weights from 0 to 1, but got {self.continuum}. Divide percentages by 100.")
        if count * self.repeats > MOST_PAIRS:
            raise ValueError(f"Expected at most {MOST_PAIRS} videos, but got {count} levels × {self.repeats} repeats.")
        object.__setattr__(self, "continuum", tuple(levels.tolist()))
        object.__setattr__(self, "pairs", count * self.repeats)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Design":
        """The design that a manifest holds under `design`."""
        lights = fields["lights"] and Lights(**fields["lights"])
        nested: dict[str, Any] = {"lights": lights, "screen": Screen(**fields["screen"])}
        earlier: dict[str, Any] = {"keeps_gait": False}  # as a study without that field was made
        return cls(**earlier | fields | nested)
