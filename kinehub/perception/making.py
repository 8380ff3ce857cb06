"""Writes a study's folder."""

import json
import os
import shutil
from contextlib import ExitStack
from dataclasses import asdict
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from kinehub.core.batch import counting
from kinehub.core.clips import Clips
from kinehub.core.files import PathLike, staged
from kinehub.core.progress import progress
from kinehub.core.tables import write_csv
from kinehub.perception.answers import PRACTICE, schedule
from kinehub.perception.design import DEFAULT_SOURCE, Design
from kinehub.perception.stimuli.displays import Stimuli, make_stimuli
from kinehub.perception.stimuli.separation import separation
from kinehub.perception.stimuli.sources import open_source, origin_of
from kinehub.perception.stimuli.video import encode, pad_alike
from kinehub.perception.study import (
    ANSWERS,
    MANIFEST,
    TABLES,
    TEXTS,
    VIDEO_FOLDERS,
    Stimulus,
    Study,
    load_study,
    occupied,
)
from kinehub.zoo.base.model import Model

_CONTINUUM_INSTRUCTIONS = "instructions-continuum.txt"


def make_study(
    folder: PathLike,
    source: Any = DEFAULT_SOURCE,
    design: Design | None = None,
    *,
    body: Any = None,
    replace: bool = False,
) -> Study:
    """Write a study's videos, texts and tables.

    Parameters
    ----------
    folder
        A new or empty folder.
    source
        A generator or a dataset, or the name or folder of one.
    design
        By default 15 pairs of the source's two labels.
    body
        Skeletons to give the source's timing to: a dataset, a generator or a recording, or its name or path.
    replace
        Allows a folder with an earlier study that nobody has joined, whose consent and instructions stay.

    Returns
    -------
    Study
        The study, ready for `serve`.
    """
    return _make(folder, source, body, design or Design(), replace, None)


def remake_study(
    folder: PathLike, manifest: PathLike, source: Any = None, *, body: Any = None, replace: bool = False
) -> Study:
    """Make the study of a manifest again, or refuse if any coordinate would differ.

    Parameters
    ----------
    folder
        A new or empty folder.
    manifest
        The earlier study's `manifest.json`, or its folder.
    source
        Needed only if the manifest's name for the generator or dataset no longer leads there.
    body
        The same, for a body that was retimed.
    replace
        Allows a folder with an earlier study that nobody has joined, whose consent and instructions stay.

    Returns
    -------
    Study
        The study, with the same videos.
    """
    earlier = load_study(manifest)
    if source is None:
        source = earlier.origin["name"]
    if body is None and earlier.body:
        body = earlier.body["name"]
    if source is None or (body is None and earlier.body):
        raise ValueError(f"The study of {manifest} was made from an object without a name. Give that source again.")
    try:
        design = Design.from_dict(earlier.design)
    except (KeyError, TypeError) as error:
        raise ValueError(f"The design in {manifest} is damaged ({error!r}). Restore it from a copy.") from error
    return _make(folder, source, body, design, replace, earlier)


def _make(target: PathLike, source: Any, body: Any, design: Design, replace: bool, earlier: Study | None) -> Study:
    folder = Path(target).expanduser().resolve()
    _require_free(folder, replace)
    opened, origin = _opened(source)
    opened_body, body_origin = (None, None) if body is None else _opened(body)
    made = make_stimuli(opened, design, opened_body)
    stimuli = _entries(made)
    study = Study(folder, asdict(made.design), origin, {}, stimuli, body_origin)
    if earlier and stimuli != earlier.stimuli:
        was, now = (" with ".join(o["revision"] for o in (s.origin, s.body) if o) for s in (earlier, study))
        cause = f"its source was revision {was}, and is {now}" if was != now else "this machine computes other values"
        raise ValueError(f"The study cannot be made again exactly: {cause}. Copy its folder instead.")
    judged = {name: separation(clips, design.seed) for name, clips in made.pools.items()}
    study.separation.update({name: asdict(found) if found else None for name, found in judged.items()})

    folder.mkdir(parents=True, exist_ok=True)
    with occupied(folder), ExitStack() as stack:
        _require_free(folder, replace)
        names = (MANIFEST, *VIDEO_FOLDERS, *TABLES, *(name for name in TEXTS if not _is_edited(folder / name)))
        paths = {name: stack.enter_context(staged(folder / name)) for name in names}  # the manifest arrives last
        _write(study, made, paths)
        (folder / ANSWERS).unlink(missing_ok=True)  # it is empty, but bound to the earlier stimuli
        for name in VIDEO_FOLDERS:
            shutil.rmtree(folder / name, ignore_errors=True)
    return load_study(folder)


def _opened(source: Any) -> tuple[Model | Clips, dict[str, Any]]:
    opened = open_source(source)
    return opened, asdict(origin_of(opened, os.fspath(source) if isinstance(source, str | os.PathLike) else None))


def _is_edited(text: Path) -> bool:
    return text.exists() and text.read_bytes() not in map(_template, (*TEXTS, _CONTINUUM_INSTRUCTIONS))


def _template(name: str) -> bytes:
    return (files("kinehub.perception") / "templates" / name).read_bytes()


def _require_free(folder: Path, replace: bool) -> None:
    if not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir()):
        return
    if not (folder / MANIFEST).exists():
        raise FileExistsError(f"{folder} is not empty and holds no study. Choose a new folder.")
    earlier = load_study(folder)
    if joined := earlier.answers.rows("participants"):
        raise FileExistsError(f"The study in {folder} has answers ({len(joined)} joined). Choose a new folder.")
    if not replace:
        raise FileExistsError(f"{folder} holds a study already. Choose a new folder, or give --replace.")
    tables = [path for pattern in ("*.csv", "data/*.csv") for path in folder.glob(pattern)]
    collected = [path for path in tables if path.name not in TABLES and not path.name.startswith("results-")]
    if collected:  # as PsychoPy leaves them
        raise FileExistsError(f"{collected[0]} may hold answers to this study. Move it first, or choose a new folder.")
    own = {folder / stimulus.video for stimulus in earlier.stimuli}
    if strays := [path for name in VIDEO_FOLDERS for path in (folder / name).glob("[!.]*") if path not in own]:
        raise FileExistsError(f"{strays[0]} is not part of the study and would be lost. Move it first.")


def _entries(made: Stimuli) -> tuple[Stimulus, ...]:
    """A video's name is a digest of the whole study: it tells neither label nor pair, and no other study has it."""
    hundredths = (np.rint(np.nan_to_num(clip.values) * 100).astype("<i4") for clip in made.displays)
    digests = [sha256(values.tobytes()).hexdigest() for values in hundredths]
    whole = json.dumps(
        [digests, asdict(made.design.screen), *made.displays.bones], default=lambda number: number.item()
    )
    names = [sha256(f"{row} {whole}".encode()).hexdigest()[:12] for row in range(len(digests))]
    entries = []
    for row, clip in enumerate(made.displays):
        if made.levels is None:
            pair, label, level = row // 2, str(clip.label), None
        else:
            pair, label, level = row, f"{made.design.labels[0]} {made.levels[row]:g}", float(made.levels[row])
        video = f"{VIDEO_FOLDERS[pair == PRACTICE]}/{names[row]}.mp4"
        curvature = None if made.curvatures is None else float(made.curvatures[row])
        entries.append(Stimulus(pair, label, video, clip.id, len(clip.values), curvature, digests[row], level))
    return tuple(entries)


def _write(study: Study, made: Stimuli, paths: dict[str, Path]) -> None:
    for name in VIDEO_FOLDERS:
        paths[name].mkdir()
    videos = [paths[video.parent.name] / video.name for video in (Path(stimulus.video) for stimulus in study.stimuli)]
    jobs = (delayed(encode)(clip, path, made.design.screen) for clip, path in zip(made.displays, videos, strict=True))
    list(progress(Parallel(-1, prefer="threads", return_as="generator")(jobs), "Encoding", len(videos)))
    if not study.is_continuum:
        for pair in zip(videos[::2], videos[1::2], strict=True):
            pad_alike(sorted(pair))  # so that neither the files' sizes nor their times tell the target
    coordinates, psychopy, jspsych = (paths[name] for name in TABLES)
    write_csv(_coordinates(made.displays, [stimulus.video for stimulus in study.stimuli]), coordinates)
    trials = _items(study) if study.is_continuum else _trials(study)
    write_csv(trials, psychopy)
    # A browser gets this file, so it holds no key. A continuum has no right answers to give away.
    jspsych.write_text(json.dumps((trials if study.is_continuum else trials.drop("target_side")).to_dicts(), indent=1))
    for name in paths.keys() & TEXTS:
        is_for_continuum = study.is_continuum and name == "instructions.txt"
        paths[name].write_bytes(_template(_CONTINUUM_INSTRUCTIONS if is_for_continuum else name))
    paths[MANIFEST].write_text(json.dumps(study.manifest(), indent=1, default=lambda number: number.item()))


def _trials(study: Study) -> pl.DataFrame:
    """A row per pair, with the targets on balanced sides."""
    rows = []
    for pair, side in sorted(schedule(study.pairs, np.random.default_rng([study.design["seed"], 3]))):
        left, right = (stimulus.video for stimulus in study.pair(pair)[:: 1 if side == "left" else -1])
        question = study.design["question"]
        rows.append({"pair": pair, "left_video": left, "right_video": right, "question": question, "target_side": side})
    return pl.DataFrame(rows)


def _items(study: Study) -> pl.DataFrame:
    """A row per video of a continuum, with the target's word on the left."""
    target, other = study.labels
    asked = {"question": study.design["question"], "left_label": target, "right_label": other, "target_side": "left"}
    rows = [{"item": shown.pair, "video": shown.video, "continuum_level": shown.level} for shown in study.stimuli[1:]]
    return pl.DataFrame([row | asked for row in rows])


def _coordinates(displays: Clips, videos: list[str]) -> pl.DataFrame:
    """A row per dot and frame."""
    batch = displays.batch()
    frames, persons, dots = (index.ravel() for index in np.indices(batch.values.shape[:3], np.int32))
    clip, frame = batch.per_frame(np.arange(len(batch)))[frames], counting(batch.lengths)[frames]
    x, y = batch.values.reshape(-1, 2).astype(float).round(3).T
    columns = {
        "video": pl.Series(videos).gather(clip),
        "frame": frame,
        "time": (frame / batch.fps[clip]).round(6),
        "person": persons + 1,
        "dot": pl.Series(batch.joints).gather(dots),
        "x": x,
        "y": y,
    }
    return pl.DataFrame(columns).filter(pl.col("x").is_not_nan()).sort("video", maintain_order=True)
