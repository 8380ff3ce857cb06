"""Deletes versions of datasets and models from the store."""

from kinehub.analysis.library.kinds import SHELVES, kind_of
from kinehub.core.errors import listed, unknown
from kinehub.core.files import uncache
from kinehub.core.parallel.shards import unpacked_path
from kinehub.hub.store import DATASETS, MODELS


def remove_version(name: str, kind: str | None = None, everything: bool = False) -> list[str]:
    """Delete a version from the store. Folders, shipped files and the Hub are never touched.

    Parameters
    ----------
    name
        `name@revision`, with at least six characters of the revision, or a name that has only one version.
    kind
        `dataset` or `model`, where one of each has the name.
    everything
        Delete every version of the name.

    Returns
    -------
    list of str
        What was deleted, each as `name@revision`.
    """
    base, at, revision = name.partition("@")
    if kind is None and not any(shelf.versions(base) for shelf in SHELVES.values()):
        raise unknown("saved dataset or model", base, [*DATASETS.names(), *MODELS.names()])
    shelf = SHELVES[kind_of(base, kind)]
    known = shelf.revisions(base)
    if at and everything:
        raise ValueError(f"Name one revision or give --all, not both. {base} has {listed(known)}.")
    if not at and not everything and len(known) > 1:
        raise ValueError(f"{base} has the versions {listed(known)}. Name one as {base}@REVISION, or give --all.")
    chosen = None if everything else shelf.folder(base, revision if at else None).name
    for each in [chosen] if chosen else known:
        for split in (shelf.root / base / each).glob("data/*.parquet"):
            uncache(unpacked_path(split))
    return [f"{base}@{each}" for each in shelf.remove(base, chosen)]
