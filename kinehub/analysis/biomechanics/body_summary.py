"""How a recording's body was understood: its vertical, its points, and the angles that it cannot give."""

from dataclasses import dataclass, replace

import numpy as np

from kinehub.analysis.biomechanics.angles import angles_of
from kinehub.core.body.centres import Body
from kinehub.core.body.vocabulary import paired
from kinehub.core.clip import Clip

_POINTS = (
    *("head", "neck", "pelvis", "sacrum"),
    *paired("asis", "hip", "knee", "ankle", "heel", "foot", "shoulder", "elbow", "wrist"),
)
_FEWEST_OF_A_FIGURE = 6  # points
_INFERRED = (
    "The body is taken to be upright. If the person lies down, as in a supine leg raise, give the true vertical (--up)."
)


@dataclass(frozen=True)
class BodySummary:
    vertical: str
    notes: list[str]  # what was put right, or why there are no angles
    points: list[dict[str, str]]  # `point`, and what it was `taken_from`
    missing_angles: list[dict[str, str]]  # `angle`, and what it is `lacking`


def body_summary(clip: Clip, static: Clip | None = None) -> BodySummary:
    """What a reader of the clip's angles should know."""
    vertical = _vertical(clip)
    try:
        body = Body(replace(clip, up=clip.up or "z"), static=static)
    except ValueError as error:
        return BodySummary(vertical, [str(error)], [], [])
    points = [{"point": point, "taken_from": origin} for point in _POINTS if (origin := body.origin(point))]
    notes = body.repairs + ["The clip is flat, so its angles are those in the picture's plane."] * body.points.is_flat
    lacking = angles_of(body)[1].items()
    missing = [{"angle": angle, "lacking": ", ".join(names) or "a view that shows it"} for angle, names in lacking]
    return BodySummary(vertical, notes, points, missing)


def _vertical(clip: Clip) -> str:
    if clip.up is None:
        return "The vertical is unknown. Give it (--up)." + " Angles need it." * (clip.values.shape[-1] == 3)
    note = next((step for step in clip.history if step.startswith("vertical ") and "inferred" in step), None)
    if note is None:
        return "The vertical is as stated, by the file or by you."
    return f"The vertical is the file's {note.removeprefix('vertical ')}. {_INFERRED}"


def stick_figure(clip: Clip) -> Clip:
    """The centres of the joints that a marker set gives, or the clip itself if it gives no body."""
    try:
        body = Body(clip)
    except ValueError:
        return clip
    points = tuple(point for point in _POINTS if not point.endswith(("sacrum", "asis")) and body.origin(point))
    if body.points.is_flat or len(points) < _FEWEST_OF_A_FIGURE:
        return clip
    values = np.stack([body[point] for point in points], axis=1)[:, None].astype(np.float32)
    return replace(clip, values=values, joints=points, bones=(), confidence=None)
