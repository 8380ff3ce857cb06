from dataclasses import asdict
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
    from kinehub.analysis.evaluation.provenance import pinned_dataset, record_provenance
    from kinehub.analysis.evaluation.training import fit_and_test
    from kinehub.cards.text import counted
    from kinehub.hub.store import MODELS
    from kinehub.zoo.catalogue import check_model_name, save
    from kinehub.zoo.storage.files import check_target

    if name is None and out is None:
        raise ValueError("Say where the model should go, with --name or --out.")
    if name is not None:
        check_model_name(name)
    if out is not None:
        check_target(out.expanduser())
    chosen = parse_settings(settings)
    model, splits = zoo.create(architecture, **chosen), open_splits(dataset, source)
    pinned = pinned_dataset(dataset)  # now, since a later version may be saved while it trains
    clips = choose_split(splits, split, "train")
    is_one_split = any(clips is other for other in splits.values())
    fit_and_test(model, clips, {key: other for key, other in splits.items() if is_one_split and other is not clips})
    record_provenance(model, dataset, pinned, chosen, split=split, name=name, out=out.resolve().name if out else None)

    folder = model.save(out) if out else None
    saved = save(model, name) if name else None
    if as_json:
        where = {"folder": str(folder or MODELS.folder(str(name), saved)), "name": name, "revision": saved}
        return print_json(where | {"evaluations": [asdict(figure) for figure in model.evaluations_]})
    for figure in model.evaluations_:
        typer.echo(f"{figure.metric} {figure.value:.3f} on {counted(figure.clips, 'clip')} ({figure.protocol})")
    places = [f"as {name}@{saved}"] * bool(name) + [f"in {folder}"] * bool(out)
    return typer.echo(f"Trained {architecture} on {counted(len(clips), 'clip')}, and saved it {' and '.join(places)}")
