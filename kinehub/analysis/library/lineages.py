"""Where a version of a dataset or a model came from."""

from typing import Any

from kinehub.analysis.library.kinds import SHELVES, kind_of
from kinehub.loaders.catalogue import embedded_names
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo.base.model import load
from kinehub.zoo.storage.folders import list_models, pinned_name


def lineage(name: str, kind: str | None = None) -> dict[str, Any]:
    """Trace where a dataset or a model came from, as far as the store and kinehub's own names go.

    Parameters
    ----------
    name
        A name, `name@revision`, a folder or `owner/name`.
    kind
        `dataset` or `model`, where one of each has the name.

    Returns
    -------
    dict
        Its `name`, `kind` and `steps`, and its `parents`, each of which is such a dictionary.

    Examples
    --------
    >>> lineage("quick.ui-prmd")["steps"][-1]
    'fitted as quick'
    """
    return _lineage(name, kind_of(name, kind), ())


def _lineage(name: str, kind: str, seen: tuple[str, ...]) -> dict[str, Any]:
    if kind == "model":
        model, name = load(name), pinned_name(name)
        steps = [f"fitted as {model.architecture}"]
        if not model.dataset_:
            steps = [*model.training_.steps, *steps]
        parents = [(model.parent_, "model")] if model.parent_ else []
        parents += [(source, "dataset") for source in ([model.dataset_] if model.dataset_ else model.training_.sources)]
    else:
        manifest = dataset_manifest(name)
        name, steps = f"{manifest.name}@{manifest.revision}", manifest.contents.steps
        parents = [(source, "dataset") for source in manifest.contents.sources if source != name]
    seen = (*seen, name)
    branches = [_branch(parent, parent_kind, seen) for parent, parent_kind in parents]
    return {"name": name, "kind": kind, "steps": steps, "parents": branches}


def _branch(name: str, kind: str, seen: tuple[str, ...]) -> dict[str, Any]:
    if name not in seen and _is_here(name, kind):
        return _lineage(name, kind, seen)
    return {"name": name, "kind": kind, "steps": [], "parents": []}


def _is_here(name: str, kind: str) -> bool:
    """Whether that very version can be opened without a download."""
    base, _, revision = name.rpartition("@")
    if revision in SHELVES[kind].revisions(base):
        return True
    if kind == "model":
        return base in list_models() and pinned_name(base) == name
    return base in embedded_names() and dataset_manifest(base).revision == revision
