"""Joins datasets of different skeletons into one, for the models that take any skeleton."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.core.parallel.runner import map_clips, map_rows
from kinehub.zoo.base.labels import some_of_each
from kinehub.zoo.base.memory import ORIGINAL, digests_of
from kinehub.zoo.encoders.cutting import has_limbs, standard_points

_ZOO = Path(__file__).parents[1]
_SHIPPED = {"everyday": _ZOO / "encoders/everyday.csv", "everyday-flow": _ZOO / "generators/everyday.csv"}
_KEPT = ("positions", "joints", "fps", "unit", "up", "anchor", "sources", "license", "history")


def pool(
    datasets: Mapping[str, Data], labels: Mapping[str, Mapping[str, str]] | None = None, most: int | None = None
) -> Clips:
    """The first person of each clip of several datasets, in the thirteen points that `encoder` and `transfer` read.

    Parameters
    ----------
    datasets
        The clips of each dataset, by its name. They may differ in joints, unit and rate, and be 2D or 3D. Clips that
        show too few limbs are left out.
    labels
        For each dataset, the common label of each of its own, in any letter case. Clips of other labels are left out.
        Without it, a label gets its dataset's name in front, as each id and subject does.
    most
        The most clips to take of each label of each dataset.

    Returns
    -------
    Clips
        In 3D, and in metres if all the datasets are, else with no unit. What was 2D lies in the plane of x and z.
    """
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError("Expected one or more datasets by name. Give them as {'my-lab': clips, ...}.")
    tables, opened = [], {name: Clips(data) for name, data in datasets.items()}
    unit = "m" if all(clips.unit == "m" for clips in opened.values()) else None
    for name, clips in opened.items():
        clips = clips[map_rows(has_limbs, clips, "Checking clips")]
        if not len(clips):
            raise ValueError(f"Expected skeletons with limbs and a vertical, but {name} has none. Leave it out.")
        if most:
            clips = clips[some_of_each(clips.labels.astype(str), most)]
        common = _prefixed(name, clips.labels)
        if labels is not None:
            common = _mapped(name, clips.labels, labels.get(name, {}))
            clips = clips[[bool(label) for label in common]]
            common = [label for label in common if label]
        columns = {
            "id": _prefixed(name, clips.ids),
            "subject": _prefixed(name, clips.subjects),
            "label": common,
            ORIGINAL: digests_of(clips).view(np.int64).tolist(),
        }
        clips = map_clips(partial(_standard, unit), clips, "pool").with_columns(**columns)
        tables += [part.to_table().select([*_KEPT, *columns]) for part in clips.parts()]
    return Clips.from_tables(tables)


def read_mapping(file: PathLike) -> dict[str, dict[str, str]]:
    """The `labels` of `pool`, from a table with the columns dataset, label and as. Two names stand for shipped ones."""
    from kinehub.loaders.parsing.text_rows import read_rows

    path = _SHIPPED.get(str(file)) or Path(file).expanduser()
    mapping: dict[str, dict[str, str]] = {}
    for row in read_rows(path, ("dataset", "label", "as")):
        mapping.setdefault(row["dataset"], {})[row["label"]] = row["as"]
    return mapping


def _standard(unit: str | None, batch: Batch) -> Batch:
    points = standard_points(batch, persons=1)
    if batch.anchor != "world":  # hips that stay in place tell the encoder that travel is unknown
        points = points.replace(values=points.values - np.nan_to_num(points.values[:, :, 6:8].mean(2, keepdims=True)))
    return points.replace(unit=unit, anchor="world")


def _prefixed(name: str, entries: np.ndarray) -> list[str | None]:
    return [None if entry is None else f"{name}: {entry}" for entry in entries]


def _mapped(name: str, own: np.ndarray, mapping: Mapping[str, str]) -> list[str | None]:
    mapping = {label.casefold(): common for label, common in mapping.items()}
    plain = [str(label).casefold() for label in own]
    absent = sorted(mapping.keys() - set(plain))
    if not any(mapping.values()):
        raise ValueError(f"Expected common labels for {name}, but none are given. Add some, or leave the dataset out.")
    if absent:
        raise ValueError(f"Expected labels of {name}, but it has no {listed(absent)}. Correct or remove them.")
    return [mapping.get(label) for label in plain]
