import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinehub.cli.app import (
    AsJson,
    Cluster,
    ModelName,
    Overwrite,
    Source,
    Split,
    app,
    choose_split,
    open_model,
    open_splits,
    print_json,
    print_table,
)
from kinehub.cli.reading import Engine, Fps, Rename, SegmentMethod, Unit, Up, parse_rename, require_new

if TYPE_CHECKING:
    import polars as pl

    from kinehub.core.clip import Clip

_BAR = 40  # characters that stand for a whole recording


@app.command()
def predict(
    model: ModelName,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="A dataset; or recordings, videos or folders of them.")
    ],
    segment: SegmentMethod = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write a .csv table or an .html page. For markers: a file or a folder.")
    ] = None,
    profile: Annotated[str | None, typer.Option(metavar="POINT", help="The point, for a model of profiles.")] = None,
    rests: Annotated[bool, typer.Option(help="Call a recording still wherever nothing moves.")] = True,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    engine: Engine = "mediapipe",
    split: Split = None,
    source: Source = None,
    overwrite: Overwrite = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Label each clip of a dataset, or give the timeline of a recording or video.

    What is unlike all that the model was trained on is called unfamiliar. A model from video to markers writes those.
    """
    from kinehub.analysis.labelling import label
    from kinehub.analysis.timelines import timeline
    from kinehub.zoo.classifier import require_classifier
    from kinehub.zoo.regressor import Regressor

    loaded, files = open_model(model), _files(inputs)
    reading: dict[str, Any] = {"fps": fps, "unit": unit, "up": up, "rename": parse_rename(rename)}
    unused = {"split": split, "source": source} if files else reading
    if given := [f"--{name}" for name, value in unused.items() if value is not None]:
        raise ValueError(f"{', '.join(given)} does not apply to {'files' if files else 'a dataset'}. Leave it out.")
    clips = None if files else choose_split(open_splits(inputs[0], source), split)
    if isinstance(loaded, Regressor):
        markers = [loaded.predict_videos([*files.values()])] if clips is None else list(loaded.predict(clips))
        return _write_markers(markers, out, overwrite, as_json)
    if out and out.suffix.lower() not in (".csv", ".html"):
        raise ValueError(f"Expected --out to end in .csv or .html, but got {out}.")
    require_new([out] if out else [], overwrite)
    dims = require_classifier(loaded).layout_.frame_shape[-1]
    judge = partial(timeline, loaded, segment=segment, point=profile, rests=rests)
    if clips is None:
        rows = _timelines(judge, files, reading | {"engine": engine, "dims": dims})
    else:
        rows = judge(clips) if segment or profile else label(loaded, clips)
    if out:
        _write_labels(rows, out, Path(model).name)
    return print_json(rows.to_dicts()) if as_json else print_table(_with_bars(rows) if files else rows.to_dicts())


def _files(inputs: list[str]) -> dict[str, Path]:
    """The recordings by the names to show; none if the input is a dataset."""
    from kinehub.hub.dataset_files import MANIFEST
    from kinehub.loaders.importing.plan import plan_import
    from kinehub.loaders.load import list_datasets
    from kinehub.loaders.pose.estimate import is_video
    from kinehub.loaders.recordings import is_recording

    first = Path(inputs[0]).expanduser()
    is_ours = first.exists() or is_recording(first) or is_video(first)
    if len(inputs) == 1 and (not is_ours or (first / MANIFEST).exists() or inputs[0] in list_datasets()):
        return {}
    files: dict[str, Path] = {}
    for path in (Path(name).expanduser() for name in inputs):
        is_folder = path.is_dir() and not is_recording(path)
        found = [path / name for name in plan_import(path).entries] if is_folder else [path]
        files |= {file.name if len(inputs) == 1 and not is_folder else file.as_posix(): file for file in found}
    return files


def _timelines(
    judge: Callable[["Clip"], "pl.DataFrame"], files: dict[str, Path], reading: dict[str, Any]
) -> "pl.DataFrame":
    """A job for each file, which hands back what it has to say, as it may run on another machine."""
    import polars as pl

    from kinehub.core.errors import collected_warnings
    from kinehub.core.workers import run_all
    from kinehub.loaders.pose.estimate import read_any

    def work(job: tuple[str, Path]) -> tuple["pl.DataFrame", list[str]]:
        name, path = job
        with collected_warnings() as warned:
            clip = replace(read_any(path, **reading), id=name)
            try:
                rows = judge(clip)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        guesses = [f"{name}: {step}" for step in clip.history if step.startswith("vertical")]
        return rows, [*guesses, *(f"Warning: {text}" for text in warned)]

    tables = []
    for rows, lines in run_all(work, [(name, path.absolute()) for name, path in files.items()], "Recordings"):
        tables.append(rows)
        for line in lines:
            typer.echo(line, err=True)
    return pl.concat(tables)


def _with_bars(rows: "pl.DataFrame") -> list[dict[str, Any]]:
    """The rows for a terminal: each with a bar that shows its place in the recording."""
    import polars as pl

    shown = rows.with_columns(scale=_BAR / pl.col("end").max().over("id")).to_dicts()
    for row in shown:
        scale = row.pop("scale")
        first = min(round(row["start"] * scale), _BAR - 1)
        if len(rows) > rows["id"].n_unique():
            row["timeline"] = ("·" * first + "#" * max(round(row["end"] * scale) - first, 1)).ljust(_BAR, "·")
        row["start"], row["end"] = f"{row['start']:.2f}", f"{row['end']:.2f}"
    return shown


def _write_labels(rows: "pl.DataFrame", out: Path, model: str) -> None:
    from kinehub.core.files import staged
    from kinehub.core.tables import write_csv

    if out.suffix.lower() == ".csv":
        with staged(out.expanduser().absolute()) as draft:
            write_csv(rows, draft)
    else:
        from kinehub.reports.predictions import predictions_page

        predictions_page(rows, model).write(out)


def _write_markers(clips: list["Clip"], out: Path | None, overwrite: bool, as_json: bool) -> None:
    from kinehub.analysis.labelling import UNFAMILIAR
    from kinehub.loaders.recordings import WRITERS, write

    paths = [(out or Path()) / (re.sub(r"[^\w-]+", "_", clip.id) + ".trc") for clip in clips]
    if out and out.suffix.lower() in WRITERS:
        paths = [out]
    if len(set(paths)) < len(clips):
        raise ValueError(f"The {len(clips)} clips need a file each. Give --out a folder, and the clips distinct ids.")
    require_new(paths, overwrite)
    rows = []
    for clip, path in zip(clips, paths, strict=True):
        write(clip, path, overwrite=True)
        unfamiliar = sum(event.end - event.start for event in clip.events if event.label == UNFAMILIAR)
        rows.append({"id": clip.id, "frames": len(clip.values), "unfamiliar_frames": unfamiliar, "file": str(path)})
    (print_json if as_json else print_table)(rows)
