"""Publishes a dataset on the Hugging Face Hub."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from kinehub.cards import terms
from kinehub.cards.contents import SYNTHETIC, Contents
from kinehub.cards.dataset import About
from kinehub.core.arrow import schema
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.core.home import cache_folder
from kinehub.hub.dataset_files import MANIFEST, Manifest, write_dataset
from kinehub.hub.privacy import Scrubber, map_texts
from kinehub.hub.remote import Push, Repo
from kinehub.hub.revision import revision_of
from kinehub.hub.video_files import without_paths
from kinehub.loaders.load import dataset_folder, load_dataset
from kinehub.loaders.splits import splits_of

_WORDS = {"label", "joints", "bones", "events", "unit", "up", "anchor", "license"}  # never searched for a user's name
_CREDIT = ("makers", "citation", "homepage", "terms")  # where a name is there on purpose


def push_dataset(
    data: Data | PathLike,
    repo_id: str,
    *,
    private: bool | None = None,
    tag: str | None = None,
    license: str | None = None,
    about: About | None = None,
    message: str | None = None,
    token: str | None = None,
    dry_run: bool = False,
) -> Push:
    """Publish data, or the dataset with that name or folder, as one commit with its card.

    A new repository is private unless `private=False`, and a public one takes only rows whose terms allow it.
    `license` states the terms of rows that have none. A `dry_run` needs no network and sends nothing.
    """
    repo = Repo("dataset", repo_id, MANIFEST, token)
    if isinstance(data, str | Path):
        folder = dataset_folder(data)
        data, about = load_dataset(folder), about or Manifest.read(folder).about
    splits, about = splits_of(data), about or About()
    stated = license is not None and any(None in clips.column("license") for clips in splits.values())
    if license is not None and not stated:
        _require_same_terms(splits, license)
    scrubber = Scrubber(text for clips in splits.values() for text in _names(clips))
    splits = {name: _for_others(clips, scrubber, license) for name, clips in splits.items()}
    if (not_public := _why_not_public(splits)) and private is False:
        raise ValueError(not_public)
    facts = asdict(replace(about, terms="") if stated else about)
    about = About(**{k: map_texts(scrubber.paths if k in _CREDIT else scrubber.text, v) for k, v in facts.items()})
    manifest = Manifest(repo_id, revision_of(splits), about, Contents.of(splits))
    with TemporaryDirectory(dir=cache_folder("push")) as staging:
        write_dataset(Path(staging), splits, manifest)
        paths = sorted(path for path in Path(staging).rglob("*") if path.is_file())
        files = {path.relative_to(staging).as_posix(): path for path in paths}
        return repo.push(files, manifest.revision, scrubber.replaced, private, tag, message, dry_run, not_public)


def _require_same_terms(splits: dict[str, Clips], license: str) -> None:
    found = {name for clips in splits.values() for name in clips.column("license")}
    if terms.identifier(license) not in map(terms.identifier, found):
        raise ValueError(
            f"The rows already have terms ({terms.in_words(sorted(found))}), which a push does not replace. "
            "Leave the licence out."
        )


def _names(clips: Clips) -> set[str]:
    """The texts that tell rows and groups of rows apart, and which no replacement may become."""
    return {text for name in ("id", "label", "subject", "recording") for text in clips.column(name) if text}


def _for_others(clips: Clips, scrubber: Scrubber, license: str | None) -> Clips:
    """The clips without anything of this machine, and with the stated terms."""
    facts = without_paths(clips.facts())
    changed: dict[str, pa.Array] = {}
    for name in facts.column_names:
        clean = scrubber.paths if name in _WORDS else scrubber.text
        if any(clean(text) != text for text in _texts(facts[name])):
            changed[name] = pa.array(map_texts(clean, facts[name].to_pylist()), facts[name].type)
    if license is not None and facts["license"].null_count:
        changed["license"] = changed.get("license", facts["license"]).fill_null(terms.identifier(license))
    if "videos" in changed:  # the files are copied from their paths, which are not stored
        pairs = zip(changed["videos"].to_pylist(), clips.facts()["videos"].to_pylist(), strict=True)
        rows = [[old | new for new, old in zip(a or (), b or (), strict=True)] for a, b in pairs]
        changed["videos"] = pa.array(rows, schema.VIDEOS)
    return clips.with_columns(**changed) if changed else clips


def _texts(column: pa.ChunkedArray) -> list[str]:
    """The distinct texts in a column, however deeply they are nested."""
    if "string" not in str(column.type):
        return []
    if pa.types.is_struct(column.type):
        return [text for field in column.flatten() for text in _texts(field)]
    if pa.types.is_map(column.type):
        column = column.cast(pa.list_(column.type.field(0)))
    return _texts(pc.list_flatten(column)) if column.type.num_fields else column.unique().drop_null().to_pylist()


def _why_not_public(splits: dict[str, Clips]) -> str:
    """Empty if every row is synthetic or under an open licence."""
    barred: Counter[tuple[str, str | None]] = Counter()
    for clips in splits.values():
        if all(map(terms.is_open, set(clips.column("license")))):
            continue
        rows = clips.facts().select(["sources", "license", "history"]).to_pydict().values()
        for sources, license, history in zip(*rows, strict=True):
            if not terms.is_open(license) and not (history and history[0].startswith(SYNTHETIC)):
                barred[f" from {listed(sources, 3)}" * bool(sources), license] += 1
    if not barred:
        return ""
    reasons = [
        f"{count} clips{origin} have " + (f"the terms {license!r}" if license else "unknown terms")
        for (origin, license), count in barred.items()
    ]
    state = f" If the data is yours to license, state its terms (license= or --license): {listed(terms.OPEN, 4)}."
    return (
        f"A public push needs terms that allow redistribution, but {listed(reasons, 4)}. "
        f"Push to a private repository, or drop those clips.{state * any(not license for _, license in barred)}"
    )
