"""The choices that make a study."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinehub.core.errors import require_whole
from kinehub.perception.stimuli.lights import Lights
from kinehub.perception.stimuli.path import require_curvature
from kinehub.perception.stimuli.screen import Duration, Screen, seconds_of

DEFAULT_SOURCE = "flow.laban-effort"
MOST_PAIRS = 500


@dataclass(frozen=True)
class Design:
    """The choices that make a study. Each pair shows one clip of each of two labels.

    Profiles are shown as a moving dot, and skeletons as point lights.

    Parameters
    ----------
    labels
        The target, which the question asks for, and the other label. By default the source's two.
    pairs
        How many pairs each participant sees, besides one for practice.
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

    def __post_init__(self) -> None:
        labels = (self.labels,) if isinstance(self.labels, str) else tuple(map(str, self.labels))
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "against", Lights(controls=self.against).controls)
        if labels and not self.against and not len(labels) == len(set(labels)) == 2:
            raise ValueError(f"Expected two different labels, but got {list(labels)}.")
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

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Design":
        """The design that a manifest holds under `design`."""
        lights = fields["lights"] and Lights(**fields["lights"])
        nested: dict[str, Any] = {"lights": lights, "screen": Screen(**fields["screen"])}
        return cls(**fields | nested)
