"""What a study showed and asked, in sentences. Manifests of format 1 lack the newer fields of the design."""

from typing import Any

from kinehub.cards.text import counted
from kinehub.core.errors import listed
from kinehub.perception.questions import asks_for_other
from kinehub.perception.stimuli.lights import Lights


def task_lines(design: dict[str, Any], labels: tuple[str, str], lasting: str) -> list[str]:
    """The videos, how they were drawn, and the question."""
    (target, other), levels = labels, design.get("continuum")
    lights = Lights(**design["lights"]) if design["lights"] else None
    display = "moving dots" if lights is None else "stick figures" if lights.sticks else "point lights"
    if levels:
        column = design["level_column"]
        steps = f"the column {column!r}" if column else f"the weight of {target!r} in a blend"
        shown = (
            f"{design['pairs']} videos of {display} on a continuum from {other!r} to {target!r}, lasting {lasting} s: "
            f"{design['repeats']} at each of {len(levels)} levels of {steps}, from {levels[0]:g} to {levels[-1]:g}."
        )
        scoring = f"Participants answer {target!r} or {other!r}."
    else:
        shown = f"{counted(design['pairs'], 'pair')} of {display}, {target!r} against {other!r}, lasting {lasting} s."
        scoring = f"The correct answer is the {target!r} video."
    drawing = _light_lines(design, lights) if lights else _dot_lines(design)
    return [shown, *drawing, f"Question: {design['question']} {scoring}", *backwards_lines(design, labels)]


def backwards_lines(design: dict[str, Any], labels: tuple[str, str]) -> list[str]:
    """A warning for a study whose question asks for the other label, which `make` has not always refused."""
    if design.get("continuum") or not asks_for_other(design["question"], *labels):
        return []
    return [
        f"Warning: the question asks for {labels[1]!r}, but {labels[0]!r} is scored as correct. "
        "The accuracy for the question as asked is 100% minus the one given."
    ]


def _dot_lines(design: dict[str, Any]) -> list[str]:
    curvature = "random" if design["curvature"] is None else f"{design['curvature']:g}"
    speed = f" at the speed of the {design['point']}" if design["point"] else ""
    return [f"The dot moves{speed} along a path whose curvature is {curvature}."]


def _light_lines(design: dict[str, Any], lights: Lights) -> list[str]:
    controls = f"{' and '.join(lights.controls)}, in every video" if lights.controls else ""
    against = f"{' and '.join(design['against'])}, in the video that is not the target" if design["against"] else ""
    mask = f"{lights.mask} noise dots" if lights.mask else "none"
    view = [f"azimuth {lights.azimuth:g}°", f"elevation {lights.elevation:g}°"]
    if lights.travel:
        view.append("with travel")
    if lights.primitives:
        view.append(f"rebuilt from {lights.primitives} primitives")
    if lights.joints:
        view.append(f"joints {lights.joints if isinstance(lights.joints, str) else listed(lights.joints, 40)}")
    lines = [
        f"Control: {'; '.join(filter(None, [controls, against])) or 'none'}. Mask: {mask}. View: {', '.join(view)}."
    ]
    if design.get("body_point"):
        movement = repr(design["body_label"]) if design["body_label"] else "the body's clips"
        lines.append(
            f"The paths are those of {movement}, retimed to give the {design['body_point']} each speed profile."
        )
    return lines
