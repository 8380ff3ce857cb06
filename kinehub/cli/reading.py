"""The options that say how to read a user's recordings."""

from typing import Annotated, Any

import typer

Fps = Annotated[float | None, typer.Option(help="Frames per second as recorded. It replaces a rate in the file.")]
Unit = Annotated[str | None, typer.Option(help="The unit that the files hold: m, cm, mm, px…")]
Up = Annotated[str | None, typer.Option(help="The files' vertical: x, y, z, -y… By default it is inferred.")]
Rename = Annotated[
    list[str] | None,
    typer.Option(metavar="OLD=NEW", help="Rename a point; may be repeated. A,B=NEW joins the fragments of a marker."),
]
Joints = Annotated[
    str | None, typer.Option(help="Names for unnamed points: a layout, such as coco or kinect-v2, or a list A,B,C.")
]
MinConfidence = Annotated[float | None, typer.Option(min=0, help="Points with a lower confidence become gaps.")]
DefaultUnit = Annotated[str | None, typer.Option(help="The unit of only those files that state none.")]
DefaultUp = Annotated[str | None, typer.Option(help="The vertical of only those files that state none.")]
Engine = Annotated[str, typer.Option(help="What finds the keypoints in a video: mediapipe or mmpose.")]
SegmentMethod = Annotated[
    str | None,
    typer.Option(metavar="METHOD", help="Cut by activity, repetitions, reaches, speed-minima, strides or events."),
]


def reading_of(rename: list[str] | None, joints: str | None, **others: Any) -> dict[str, Any]:
    """The options as the arguments of `read`."""
    return others | {"rename": parse_rename(rename), "joints": parse_joints(joints)}


def parse_joints(text: str | None) -> str | list[str] | None:
    """A layout's name, or the names in a list with commas. A single name ends in one."""
    if text is None or "," not in text:
        return text
    return [name.strip() for name in text.split(",") if name.strip()]


def parse_rename(entries: list[str] | None) -> dict[str, str] | None:
    """`A=X`, `A,B=X` and `A=X,B=Y`, as new names by old ones."""
    names: dict[str, str] = {}
    for entry in entries or ():
        waiting = []
        for term in entry.split(","):
            old, equals, new = (text.strip() for text in term.partition("="))
            waiting.append(old)
            if not old or (equals and not new):
                break
            for name in waiting if equals else ():
                if names.setdefault(name, new) != new:
                    raise ValueError(f"--rename gives {name!r} two names, {names[name]!r} and {new!r}. Keep one.")
            waiting = [] if equals else waiting
        if waiting:
            raise ValueError(f"Expected --rename as OLD=NEW or OLD1,OLD2=NEW, but got {entry!r}.")
    return names or None
