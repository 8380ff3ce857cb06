import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import choose_split, open_splits
from kinehub.cli.options import AsJson, Cluster, DatasetName, Settings, Source, Split, parse_settings
from kinehub.cli.printing import print_json


@app.command()
def train(
    architecture: Annotated[str, typer.Argument(help="An architecture from 'kinehub list', such as quick.")],
    dataset: DatasetName,
    name: Annotated[str | None, typer.Option(help="Save the model in the store, as a version of this name.")] = None,
    out: Annotated[Path | None, typer.Option(help="Save the model in this folder.")] = None,
    split: Split = None,
    settings: Settings = None,
    source: Source = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on the split 'train', score it on any other split, and save it."""
    from kinehub import zoo
    from kinehub.analysis.evaluation.training import fit_and_test
    from kinehub.cards.text import counted
    from kinehub.hub.remote import is_repo_id
    from kinehub.hub.store import MODELS, name_and_revision
    from kinehub.loaders.catalogue import is_reserved
    from kinehub.loaders.load import dataset_manifest, list_datasets
    from kinehub.zoo.catalogue import SHIPPED, check_model_name, save
    from kinehub.zoo.storage.encoding import LOCAL_SETTINGS
    from kinehub.zoo.storage.files import check_target

    if name is None and out is None:
        raise ValueError("Say where the model should go, with --name or --out.")
    if name is not None:
        check_model_name(name)
    if out is not None:
        check_target(out.expanduser())
    chosen = parse_settings(settings)
    model, splits = zoo.create(architecture, **chosen), open_splits(dataset, source)
    base, revision = name_and_revision(dataset)
    shown = base if base in list_datasets() or is_repo_id(base) or is_reserved(base) else Path(base).resolve().name
    pinned = f"{shown}@{dataset_manifest(base, revision).revision}"
    clips = choose_split(splits, split, "train")
    is_one_split = any(clips is other for other in splits.values())
    fit_and_test(model, clips, {key: other for key, other in splits.items() if is_one_split and other is not clips})

    options = [("--set", f"{key}={_portable(value)}") for key, value in chosen.items() if key not in LOCAL_SETTINGS]
    if parent := model.parent_.rpartition("@")[0]:
        options.append(("--set", f"init={parent if (SHIPPED / parent).is_dir() else model.parent_}"))
    options += [("--split", split or ""), ("--name", name or ""), ("--out", out.resolve().name if out else "")]
    words = [word for option in options if option[1] for word in option]
    # A name that kinehub ships stands for the same rows everywhere; any other may move on to a later version.
    model.command_ = shlex.join(["kinehub", "train", architecture, dataset if is_reserved(base) else pinned, *words])
    model.dataset_, model.evaluations_ = pinned, [replace(figure, dataset=pinned) for figure in model.evaluations_]
    folder = model.save(out) if out else None
    saved = save(model, name) if name else None
    if as_json:
        where = {"folder": str(folder or MODELS.folder(str(name), saved)), "name": name, "revision": saved}
        return print_json(where | {"evaluations": [asdict(figure) for figure in model.evaluations_]})
    for figure in model.evaluations_:
        typer.echo(f"{figure.metric} {figure.value:.3f} on {counted(figure.clips, 'clip')} ({figure.protocol})")
    places = [f"as {name}@{saved}"] * bool(name) + [f"in {folder}"] * bool(out)
    return typer.echo(f"Trained {architecture} on {counted(len(clips), 'clip')}, and saved it {' and '.join(places)}")


def _portable(value: object) -> str:
    is_path = isinstance(value, str) and Path(value).expanduser().is_absolute()
    return Path(str(value)).name if is_path else str(value)
