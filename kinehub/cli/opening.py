"""The datasets, models and files that arguments name."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from kinehub.cli.options import refuse_given

if TYPE_CHECKING:
    from kinehub.core.clips import Clips
    from kinehub.zoo.base.model import Model


def open_splits(name: str, source: list[Path] | None = None) -> dict[str, "Clips"]:
    from kinehub.loaders.load import load_dataset
    from kinehub.loaders.splits import splits_of

    return splits_of(load_dataset(name, source=source))


def choose_split(splits: dict[str, "Clips"], split: str | None, usual: str = "all") -> "Clips":
    """The named split. Without a name: the `usual` one if there is one, else all."""
    from kinehub.analysis.evaluation import validation

    return validation.choose_split(splits, split or (usual if usual in splits else "all"))


def open_model(name: str) -> "Model":
    from kinehub import zoo

    return zoo.load(name)


def model_and_inputs(words: list[str], usual: str) -> tuple[str, list[str]]:
    """The model that the first word names, or else the `usual` one; and the other words."""
    from kinehub.loaders.load import list_datasets

    first, *others = words
    if not others:
        if _is_model(first) and first not in list_datasets():
            raise ValueError(f"Expected something to label after the model {first}. Name a recording or a dataset.")
        return usual, words
    if not is_file_name(first):
        return first, others
    for word in others:
        if _is_model(word) and not Path(word).expanduser().exists():
            raise ValueError(f"Expected the model {word} before what it should label. Name it first.")
    return usual, words


def is_file_name(word: str) -> bool:
    """Whether a word names a file or folder that is no model, be it there or not."""
    from kinehub.loaders.pose.estimate import is_video
    from kinehub.loaders.recordings import is_recording

    path = Path(word).expanduser()
    return not _is_model(word) and (path.exists() or is_recording(path) or is_video(path))


def _is_model(name: str) -> bool:
    from kinehub.zoo.storage.files import CONFIG
    from kinehub.zoo.storage.folders import list_models

    return name.partition("@")[0] in list_models() or (Path(name).expanduser() / CONFIG).exists()


def recording_files(inputs: list[str]) -> dict[str, Path]:
    """The recordings by the names to show; none if the input is a dataset."""
    from kinehub.hub.dataset_files import MANIFEST
    from kinehub.loaders.load import list_datasets
    from kinehub.loaders.pose.estimate import is_video
    from kinehub.loaders.recordings import is_recording

    first = Path(inputs[0]).expanduser()
    is_ours = first.exists() or is_recording(first) or is_video(first)
    if len(inputs) == 1 and (not is_ours or (first / MANIFEST).exists() or inputs[0] in list_datasets()):
        return {}
    for name in inputs:
        if not Path(name).expanduser().exists() and name in list_datasets():
            raise ValueError(f"Expected one dataset, or else only files, but got the dataset {name} among others.")
    files: dict[str, Path] = {}
    for path in (Path(name).expanduser() for name in inputs):
        is_folder = path.is_dir() and not is_recording(path)
        found = _recordings_in(path) if is_folder else [path]
        files |= {file.name if len(inputs) == 1 and not is_folder else file.as_posix(): file for file in found}
    return files


def _recordings_in(folder: Path) -> list[Path]:
    from kinehub.loaders.importing.plan import recordings_in  # which brings all of importing, and scikit-learn

    return recordings_in(folder)


def clips_in(
    inputs: list[str],
    reading: dict[str, Any],
    split: str | None = None,
    source: list[Path] | None = None,
    needs_limbs: bool = False,
) -> Iterator["Clips"]:
    """A dataset's clips, or those of each file in turn. Among several files, an unusable one is named and left out."""
    from kinehub.core.clips import Clips
    from kinehub.core.progress import progress
    from kinehub.loaders.pose.estimate import read_any

    files = recording_files(inputs)
    if not files:
        refuse_given("a dataset", **reading)
        yield choose_split(open_splits(inputs[0], source), split)
        return
    refuse_given("files", split=split, source=source)
    left_out = 0
    for name, path in progress(files.items(), "Recordings"):
        try:
            clips = Clips(replace(read_any(path, **reading), id=name))
            if needs_limbs:
                _require_limbs(clips)
        except ValueError as error:
            if len(files) == 1:
                raise
            typer.echo(f"Warning: {name} is left out. {error}", err=True)
            left_out += 1
        else:
            yield clips
    if left_out == len(files):
        raise ValueError(f"Expected recordings to work on, but all {left_out} are left out. See the warnings above.")


def _require_limbs(clips: "Clips") -> None:
    from kinehub.zoo.encoders.cutting import require_limbs, standard_points

    require_limbs(standard_points(clips.batch(), persons=1))
