from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import open_model
from kinehub.cli.options import AsJson, Kind
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Joints, Rename, Unit, Up, reading_of


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the datasets, trained models and architectures, with the versions in the store."""
    from kinehub import list_datasets, zoo
    from kinehub.cards.text import counted
    from kinehub.hub.store import DATASETS, MODELS

    names = {"datasets": list_datasets(), "models": zoo.list_models(), "architectures": zoo.list_architectures()}
    shelves = {"datasets": DATASETS, "models": MODELS}
    versions = {kind: {name: shelf.versions(name) for name in shelf.names()} for kind, shelf in shelves.items()}
    if as_json:
        return print_json(names | {"versions": versions})

    def line(kind: str, name: str) -> str:
        saved = versions.get(kind, {}).get(name)
        if not saved:
            return name
        count = counted(len(saved), "version")
        return f"{name:{max(map(len, names[kind]))}}  {saved[-1]['revision']}  {saved[-1]['saved'][:10]}  {count}"

    lists = ("\n  ".join([kind.capitalize(), *(line(kind, name) for name in found)]) for kind, found in names.items())
    return typer.echo("\n\n".join(lists))


@app.command()
def info(
    name: Annotated[
        str,
        typer.Argument(
            help="A recording's file, or a dataset or a model: NAME, NAME@REVISION, a folder or OWNER/NAME."
        ),
    ],
    diff: Annotated[
        str | None, typer.Option(metavar="OLD", help="Show what changed since this revision or NAME@REVISION.")
    ] = None,
    kind: Kind = None,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    as_json: AsJson = False,
) -> None:
    """Show the card, versions and lineage of a dataset or a model, or the difference between two versions.

    For a recording's file, show its vertical, which point is taken for which, and the angles that it cannot give.
    --fps, --unit, --up, --rename and --joints say how to read it.
    """
    if kind is None and diff is None and Path(name).expanduser().is_file():
        return _print_recording(Path(name), as_json, **reading_of(rename, joints, fps=fps, unit=unit, up=up))

    from kinehub.analysis.library.differences import difference
    from kinehub.analysis.library.kinds import SHELVES, kind_of
    from kinehub.analysis.library.lineages import lineage
    from kinehub.cards.text import body, printable
    from kinehub.hub.remote import is_repo_id
    from kinehub.hub.store import name_and_revision
    from kinehub.loaders.load import describe_dataset, is_fetched

    kind, (base, revision) = kind_of(name, kind), name_and_revision(name)
    if diff is not None:
        old = diff if "@" in diff or "/" in diff or _is_known(diff) else f"{base}@{diff}"
        changes = difference(old, name, kind)
        return (
            print_json(changes) if as_json else _print_difference(changes, "clips" if kind == "dataset" else "arrays")
        )
    shown: dict[str, Any] = {"name": base, "kind": kind}
    if kind == "model":
        model = open_model(name)
        shown["card"] = model.card(base if is_repo_id(base) else Path(base).name)
        shown["evaluations"] = [asdict(figure) for figure in model.evaluations_]
    else:
        shown["card"] = describe_dataset(base, revision=revision)
    shown["versions"] = SHELVES[kind].versions(base)
    shown["lineage"] = lineage(name, kind) if kind == "model" or is_fetched(base) else None
    if as_json:
        return print_json(shown)
    lines = [body(shown["card"])]
    if shown["versions"]:
        lines += ["\n## Versions\n", *(f"- {each['revision']}, saved {each['saved']}" for each in shown["versions"])]
    if shown["lineage"]:
        lines += ["\n## Lineage\n", *_tree(shown["lineage"])]
    return typer.echo("\n".join(map(printable, "\n".join(lines).split("\n"))))


def _print_recording(path: Path, as_json: bool, **reading: Any) -> None:
    from kinehub.analysis.biomechanics.body_summary import body_summary
    from kinehub.cards.text import counted, printable
    from kinehub.core.errors import listed
    from kinehub.loaders.recordings import read

    clip = read(path, **reading)
    summary = None if clip.only_channels else body_summary(clip)
    if as_json:
        shown = {"name": str(path), "kind": "recording", "frames": len(clip.values), "fps": clip.fps, "unit": clip.unit}
        names = {"joints": clip.joints, "channels": list(clip.channels), "history": clip.history}
        return print_json(shown | names | (asdict(summary) if summary else {}))
    lines = [f"{path.name}: {counted(len(clip.values), 'frame')} at {clip.fps:g} fps."]
    lines += [f"Channels: {listed(clip.channels or clip.joints)}."] * bool(clip.channels or clip.only_channels)
    if summary:
        lines.append(f"Points in {clip.unit or 'an unknown unit'}: {listed(clip.joints, 40)}.")
        lines += [f"On reading: {'; '.join(clip.history)}."] * bool(clip.history)
        lines += [summary.vertical, *summary.notes]
    typer.echo("\n".join(map(printable, lines)))
    tables = {"The body": summary.points, "Angles that cannot be had": summary.missing_angles} if summary else {}
    for title, rows in tables.items():
        if rows:
            typer.echo()
            print_table(rows, title)
    return None


def _is_known(name: str) -> bool:
    from kinehub import list_datasets, zoo

    return name in (*list_datasets(), *zoo.list_models()) or Path(name).is_dir()


def _tree(node: dict[str, Any], depth: int = 0) -> Iterator[str]:
    from kinehub.core.errors import listed

    yield f"{'  ' * depth}- {node['kind']} {node['name']}" + f": {listed(node['steps'])}" * bool(node["steps"])
    for parent in node["parents"]:
        yield from _tree(parent, depth + 1)


def _print_difference(changes: dict[str, Any], parts: str) -> None:
    from kinehub.cards.text import printable
    from kinehub.core.errors import listed

    if not changes:
        typer.echo("No difference.")
    if "facts" in changes:
        print_table([{"": key, "old": old, "new": new} for key, (old, new) in changes["facts"].items()])
    for key in ("added", "removed", "changed"):
        if key in changes:
            typer.echo(printable(f"{parts.capitalize()} {key}: {len(changes[key])} ({listed(changes[key], 5)})"))
    columns = Counter(column for own in changes.get("changed", {}).values() for column in own)
    for column, count in columns.items():
        typer.echo(printable(f"  {column} in {count}"))
