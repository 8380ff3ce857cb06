"""The sidebar's choices that make a study."""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import polars as pl

from kinehub import zoo
from kinehub.analysis.clip_columns import level_columns
from kinehub.analysis.library.inventory import dataset_table, model_table, pinned
from kinehub.analysis.psychometric import FEWEST_LEVELS, MOST_LEVELS
from kinehub.app import choices
from kinehub.app.picking import ALL, clips_of, points_of
from kinehub.app.widgets import arguments
from kinehub.loaders.load import dataset_manifest
from kinehub.perception import CONTROLS, Design, Lights
from kinehub.perception.design import DEFAULT_SOURCE, MOST_PAIRS
from kinehub.zoo.base.generator import require_generator
from kinehub.zoo.storage.folders import pinned_name

_PROFILES = "speed profiles"
_PAIRS, _BLEND, _DOT = "pairs", "a continuum of blends", "none: a moving dot"


@dataclass(frozen=True)
class Plan:
    source: str  # with its revision, as is the body
    body: str | None
    design: Design
    is_synthetic: bool
    most: int  # pairs that the source has clips for

    def code(self, folder: str) -> str:
        usual = Design()
        given = {each.name: getattr(self.design, each.name) for each in fields(Design)}
        given = {name: value for name, value in given.items() if value != getattr(usual, name)}
        design = arguments(given)[2:].replace("lights=Lights(", "lights=perception.Lights(")
        body = f", body={self.body!r}" if self.body else ""
        making = f"study = perception.make_study({folder!r}, {self.source!r}, design{body})"
        return f"design = perception.Design({design})\n{making}"


@dataclass(frozen=True)
class _Source:
    name: str
    kind: str
    labels: dict[str, int]  # how many clips of each it can give
    joints: list[str]
    is_generator: bool
    is_synthetic: bool

    @property
    def pinned(self) -> str:
        return pinned_name(self.name) if self.is_generator else pinned(self.name)


def _sources() -> dict[str, _Source]:
    sources = {}
    for name, kind, labels, joints in (
        model_table().filter(task="generator")["model", "data", "labels", "joints"].rows()
    ):
        sources[name] = _Source(name, kind, dict.fromkeys(labels, MOST_PAIRS), joints, True, True)
    for name in dataset_table().filter(pl.col("classes") > 0)["dataset"]:
        held = dataset_manifest(name).contents
        if held.kind != "channels alone":
            sources[name] = _Source(name, held.kind, held.labels, held.joints, False, held.synthetic)
    return sources


def pick_plan() -> Plan:
    sources = _sources()
    names = [name for name, source in sources.items() if len(source.labels) > 1]
    source = sources[choices.select("Generator or dataset", names, "source", DEFAULT_SOURCE)]
    target = choices.select("Target", source.labels, "target")
    other = choices.select("Other", [label for label in source.labels if label != target], "other")
    settings = _task(source) | {"duration": choices.select("Duration", ["equal", "natural"], "duration")}
    settings["seed"] = choices.number("Seed", 0, 2**31, 0, "seed")
    bodies = [name for name, each in sources.items() if "3D" in each.kind]
    body = sources.get(choices.select("Body", [_DOT, *bodies], "body")) if source.kind == _PROFILES else None
    if body:
        settings["body_label"] = choices.select("Its movement", body.labels, "body-label")
        settings["body_point"] = choices.select("Its timed point", points_of(body.joints), "body-point")
    if body or source.kind != _PROFILES:
        settings["lights"] = _lights()
    else:
        settings["curvature"] = choices.slider("Curvature", -1.0, 1.0, 0.5, "curvature", step=0.1)
    most = max(min(source.labels[target], source.labels[other]) - 1, 1)
    return Plan(
        source.pinned, body.pinned if body else None, Design((target, other), **settings), source.is_synthetic, most
    )


def _task(source: _Source) -> dict[str, Any]:
    """Pairs, or whichever kind of continuum the source allows."""
    can_blend = source.kind == _PROFILES or (source.is_generator and _blends(source.pinned))
    columns = [] if source.is_generator else level_columns(clips_of(source.pinned, ALL), FEWEST_LEVELS, MOST_LEVELS)
    own = {f"a continuum by {column}": column for column in columns}
    task = choices.select("Trials show", [_PAIRS, *[_BLEND] * can_blend, *own], "task")
    if task == _BLEND:
        return {"continuum": choices.slider("Steps", FEWEST_LEVELS, min(MOST_LEVELS, 15), 7, "steps")}
    return {"level_column": own[task]} if task in own else {}


@lru_cache(16)
def _blends(generator: str) -> bool:
    return require_generator(zoo.load(generator)).blends


def _lights() -> Lights:
    sticks = choices.toggle("Stick figure", "sticks")
    return Lights(
        choices.slider("Azimuth (degrees)", -180, 180, 30, "azimuth", step=15),
        choices.slider("Elevation (degrees)", -45, 90, 0, "elevation", step=15),
        tuple(choices.several("Controls", CONTROLS, "controls", placeholder="None")),
        0 if sticks else choices.slider("Noise dots", 0, 200, 0, "mask", step=10),
        choices.slider("Primitives (0 is the clip itself)", 0, 10, 0, "rebuilt") or None,
        sticks=sticks,
    )
