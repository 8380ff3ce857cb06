"""Where a version of a dataset or a model came from, how two versions differ, and removing one."""

import json
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from sys import intern
from typing import Any

import numpy as np
import safetensors.numpy

from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_known, unknown
from kinehub.core.progress import progress
from kinehub.hub.dataset_files import MANIFEST, unpacked_path
from kinehub.hub.remote import NotOnHub, is_repo_id
from kinehub.hub.store import DATASETS, MODELS, name_and_revision
from kinehub.hub.video_files import without_paths
from kinehub.loaders.catalogue import embedded_names
from kinehub.loaders.load import dataset_manifest, is_reserved, list_datasets, load_dataset, splits_of
from kinehub.zoo.catalogue import list_models, load, model_folder, pinned_name
from kinehub.zoo.encoding import stored_settings
from kinehub.zoo.files import CONFIG, WEIGHTS

SHELVES = {"dataset": DATASETS, "model": MODELS}


def kind_of(name: str, kind: str | None = None) -> str:
    """`dataset` or `model`, whichever goes by the name. `kind` decides where both do."""
    if kind is not None:
        require_known("kind", SHELVES, kind)
        return kind
    base, revision = name_and_revision(name)
    if is_repo_id(base):
        with suppress(NotOnHub, ConnectionError):
            dataset_manifest(base, revision)
            return "dataset"
        return "model"
    named = {"dataset": is_reserved(base) or base in list_datasets(), "model": base in list_models()}
    stored = {key: Path(base, file).expanduser().is_file() for key, file in (("dataset", MANIFEST), ("model", CONFIG))}
    found = [key for key, is_so in (named if any(named.values()) else stored).items() if is_so]
    if not found:
        raise unknown("dataset or model", base, [*list_datasets(), *list_models()])
    if len(found) > 1:
        raise ValueError(f"Both a dataset and a model are called {base!r}. Say which, with --kind.")
    return found[0]


def lineage(name: str, kind: str | None = None) -> dict[str, Any]:
    """A tree of `name`, `kind`, `steps` and `parents`. It goes back as far as the store and kinehub's own names do."""
    return _lineage(name, kind_of(name, kind), ())


def _lineage(name: str, kind: str, seen: tuple[str, ...]) -> dict[str, Any]:
    if kind == "model":
        model, name = load(name), pinned_name(name)
        steps = [f"fitted as {model.architecture}"]
        if not model.dataset_:
            steps = [*model.training_.steps, *steps]
        parents = [(model.parent_, "model")] * bool(model.parent_)
        parents += [(source, "dataset") for source in ([model.dataset_] if model.dataset_ else model.training_.sources)]
    else:
        manifest = dataset_manifest(name)
        name, steps = f"{manifest.name}@{manifest.revision}", manifest.contents.steps
        parents = [(source, "dataset") for source in manifest.contents.sources if source != name]
    seen = (*seen, name)
    return {
        "name": name, "kind": kind, "steps": steps,
        "parents": [
            _lineage(*parent, seen) if parent[0] not in seen and _is_here(*parent)
            else {"name": parent[0], "kind": parent[1], "steps": [], "parents": []}
            for parent in parents
        ],
    }  # fmt: skip


def _is_here(name: str, kind: str) -> bool:
    """Whether that very version can be opened without a download."""
    base, _, revision = name.rpartition("@")
    if revision in [version["revision"] for version in SHELVES[kind].versions(base)]:
        return True
    if kind == "model":
        return base in list_models() and pinned_name(base) == name
    return base in embedded_names() and dataset_manifest(base).revision == revision


def difference(old: str, new: str, kind: str | None = None) -> dict[str, Any]:
    """What changed from one version to another, each given as `name@revision`. Empty if nothing did.

    `facts` maps what differs to its old and new value. `added`, `removed` and `changed` list a dataset's clips as
    `split/id`, or a model's arrays; `changed` says what changed in each.
    """
    read = _model_parts if kind_of(old, kind) == "model" else _dataset_parts
    (facts, parts), (new_facts, new_parts) = read(old), read(new)
    pairs = {key: (part, new_parts[key]) for key, part in parts.items() if key in new_parts}
    found = {
        "facts": _changes(facts, new_facts),
        "added": [key for key in new_parts if key not in parts],
        "removed": [key for key in parts if key not in new_parts],
        "changed": {key: list(changes) for key, pair in pairs.items() if (changes := _changes(*pair))},
    }
    return {key: value for key, value in found.items() if value}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: [old.get(key), new.get(key)] for key in old | new if old.get(key) != new.get(key)}


def _facts_of(contents: Any) -> dict[str, Any]:
    facts = {key: value for key, value in vars(contents).items() if key not in ("splits", "labels")}
    counts = {f"{key} in {split}": n for split, counts in contents.splits.items() for key, n in counts.items()}
    return counts | {f"clips labelled {label}": count for label, count in contents.labels.items()} | facts


def _model_parts(name: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    model = load(name)
    facts = {"architecture": model.architecture, "dataset": model.dataset_, "started from": model.parent_}
    facts |= {f"setting {key}": repr(value) for key, value in stored_settings(model).items()}
    facts |= {f"{figure.metric} ({figure.protocol})": figure.value for figure in model.evaluations_}
    arrays = safetensors.numpy.load_file(model_folder(name) / WEIGHTS)
    parts = {key: {"shape": array.shape, "values": _digest(array)} for key, array in sorted(arrays.items())}
    return facts | _facts_of(model.training_), parts


def _dataset_parts(name: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    parts: dict[str, dict[str, Any]] = {}
    repeats: Counter[str] = Counter()
    for split, clips in splits_of(load_dataset(name)).items():
        for part in progress(clips.parts(), f"Reading {split}"):
            for row in _rows(part):
                repeats[key := f"{split}/{row['id']}"] += 1
                parts[key if repeats[key] == 1 else f"{key} ({repeats[key]})"] = row
    facts = _facts_of(dataset_manifest(name).contents)
    facts["sources"] = [source for source in facts["sources"] if not source.endswith(dataset_manifest(name).revision)]
    return facts, parts


def _rows(clips: Clips) -> list[dict[str, Any]]:
    """Each row's columns as short texts. `sources` is left out, since it may name the version itself."""
    batch, facts = clips.batch(), without_paths(clips.facts()).drop_columns("sources").to_pylist()
    rows = [
        {key: intern(json.dumps(value, default=str)) for key, value in row.items()} | {"id": row["id"]} for row in facts
    ]
    for key, array in {"values": batch.values, "confidence": batch.confidence}.items():
        if array is not None:
            frames = np.split(np.where(np.isnan(array), np.float32("nan"), array), batch.offsets[1:-1])
            for row, values in zip(rows, frames, strict=True):
                row[key] = _digest(values)
    return rows


def _digest(array: np.ndarray) -> str:
    return sha256(array.tobytes()).hexdigest()


def remove_version(name: str, kind: str | None = None, everything: bool = False) -> list[str]:
    """Delete `name@revision` from the store, or a name's only version, or with `everything` all. Returns what went."""
    base, at, revision = name.partition("@")
    if kind is None and not any(shelf.versions(base) for shelf in SHELVES.values()):
        raise unknown("saved dataset or model", base, [*DATASETS.names(), *MODELS.names()])
    shelf = SHELVES[kind_of(base, kind)]
    known = [version["revision"] for version in shelf.versions(base)]
    if at and everything:
        raise ValueError(f"Name one revision or give --all, not both. {base} has {listed(known)}.")
    if not at and not everything and len(known) > 1:
        raise ValueError(f"{base} has the versions {listed(known)}. Name one as {base}@REVISION, or give --all.")
    chosen = None if everything else shelf.folder(base, revision if at else None).name
    for each in [chosen] if chosen else known:
        for split in (shelf.root / base / each).glob("data/*.parquet"):
            unpacked_path(split).unlink(missing_ok=True)
    return [f"{base}@{each}" for each in shelf.remove(base, chosen)]
