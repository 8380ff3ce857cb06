"""A copy of a dataset with its unit, its vertical or the names of its points put right."""

from collections.abc import Mapping
from dataclasses import replace

from kinehub.core.body.axes import METRES_PER, to_metres, to_upright
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import require_known
from kinehub.hub.store import name_and_revision
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.save import save_dataset
from kinehub.loaders.splits import splits_of
from kinehub.loaders.tidying.channels import converted_plate


def save_restated(
    dataset: str, unit: str | None = None, up: str | None = None, rename: Mapping[str, str] | None = None
) -> str:
    """Save a copy in metres and upright, given what the clips hold now, and return its name."""
    manifest, rename = dataset_manifest(dataset), rename or {}
    require_known("point", manifest.contents.joints, *rename)
    if not all(rename.values()):
        raise ValueError("Expected a new name for each point, as in P1=left_hip, but one has none.")
    splits = splits_of(load_dataset(dataset))
    copies = {split: Clips([_restated(clip, unit, up, rename) for clip in clips]) for split, clips in splits.items()}
    name = f"{name_and_revision(dataset)[0].replace('.', '-')}-restated"
    save_dataset(copies, name, manifest.about, replace=True)
    return name


def _restated(clip: Clip, unit: str | None, up: str | None, rename: Mapping[str, str]) -> Clip:
    points, new_unit = to_metres(clip.values, unit or clip.unit)
    points, new_up = to_upright(points, up or clip.up)
    return replace(
        clip,
        values=points,
        unit=new_unit,
        up=new_up,
        joints=tuple(rename.get(name, name) for name in clip.joints),
        bones=tuple((rename.get(a, a), rename.get(b, b)) for a, b in clip.bones),
        plates=tuple(converted_plate(plate, METRES_PER.get(unit or "m", 1), up) for plate in clip.plates),
        history=(*clip.history, f"restated with unit={unit!r}, up={up!r}, rename={dict(rename)}"),
    )
