"""Where a version of a dataset or a model came from."""

from typing import Any

from kinehub.analysis.library.kinds import SHELVES, kind_of
from kinehub.loaders.catalogue import embedded_names
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo.catalogue import list_models, load, pinned_name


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
    if revision in SHELVES[kind].revisions(base):
        return True
    if kind == "model":
        return base in list_models() and pinned_name(base) == name
    return base in embedded_names() and dataset_manifest(base).revision == revision
