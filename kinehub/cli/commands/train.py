from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import choose_split, open_splits
from kinehub.cli.options import AsJson, Cluster, Settings, Source, Split, Target, parse_settings, refuse_given
from kinehub.cli.printing import print_json


@app.command()
def train(
    architecture: Annotated[str, typer.Argument(help="An architecture from 'kinehub list', such as quick.")],
    datasets: Annotated[
        list[str], typer.Argument(metavar="DATASET...", help="A dataset's name or folder. Several are pooled.")
    ],
    name: Annotated[str | None, typer.Option(help="Save the model in the store, as a version of this name.")] = None,
    out: Annotated[Path | None, typer.Option(help="Save the model in this folder.")] = None,
    target: Target = None,
    split: Split = None,
    settings: Settings = None,
    labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of common labels, with the columns dataset, label, as.")
    ] = None,
    most: Annotated[int | None, typer.Option(min=1, help="Take at most so many clips of each label.")] = None,
    source: Source = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on the split 'train', score it on any other split, and save it.

    Several datasets, or --labels or --most, pool the clips into thirteen points of one person, and nothing is scored.
    """
    from kinehub import zoo
    from kinehub.analysis.evaluation.provenance import pinned_dataset, record_pool, record_provenance
    from kinehub.analysis.evaluation.training import fit_and_test
    from kinehub.cards.text import counted
    from kinehub.hub.store import MODELS
    from kinehub.zoo.catalogue import check_model_name, save
    from kinehub.zoo.encoders.pooling import pool, read_mapping
    from kinehub.zoo.storage.files import check_target

    if name is None and out is None:
        raise ValueError("Say where the model should go, with --name or --out.")
    if name is not None:
        check_model_name(name)
    if out is not None:
        check_target(out.expanduser())
    chosen = parse_settings(settings)
    model = zoo.create(architecture, **chosen)
    opened = {dataset: open_splits(dataset, source) for dataset in datasets}
    pinned = {dataset: pinned_dataset(dataset) for dataset in datasets}  # before a later version can be saved
    training = {dataset: choose_split(splits, split, "train") for dataset, splits in opened.items()}
    if len(datasets) > 1 or labels or most:
        refuse_given("pooled datasets", target=target)
        mapping = read_mapping(labels) if labels else None
        by_name = {pinned[dataset].rpartition("@")[0]: training[dataset] for dataset in datasets}
        if len(by_name) < len(datasets):
            raise ValueError(f"Expected datasets of different names, but got {', '.join(datasets)}. Name each once.")
        clips = pool(by_name, mapping, most)
        model.fit(clips)
        record_pool(model, pinned, training, mapping)
    else:
        clips, splits = training[datasets[0]], opened[datasets[0]]
        is_one_split = any(clips is other for other in splits.values())
        tests = {key: other for key, other in splits.items() if is_one_split and other is not clips}
        fit_and_test(model, clips, tests, target)
    folder_name = out.resolve().name if out else None
    table_name = Path(labels).name if labels else None
    record_provenance(
        model, pinned, chosen, target=target, split=split, labels=table_name, most=most, name=name, out=folder_name
    )

    folder = model.save(out) if out else None
    saved = save(model, name) if name else None
    if as_json:
        where = {"folder": str(folder or MODELS.folder(str(name), saved)), "name": name, "revision": saved}
        return print_json(where | {"evaluations": [asdict(figure) for figure in model.evaluations_]})
    for figure in model.evaluations_:
        typer.echo(f"{figure.metric} {figure.value:.3f} on {counted(figure.clips, 'clip')} ({figure.protocol})")
    places = [f"as {name}@{saved}"] if name else []
    if out:
        places.append(f"in {folder}")
    learned = counted(model.training_.clips, "clip")
    return typer.echo(f"Trained {architecture} on {learned}, and saved it {' and '.join(places)}")
