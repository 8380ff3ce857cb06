import shlex
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import open_model
from kinehub.cli.options import AsJson, ModelName, Seed
from kinehub.cli.printing import print_json


@app.command()
def generate(
    model: ModelName,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="The number of clips.")] = 100,
    label: Annotated[str | None, typer.Option(help="Their label. Without it, all labels take turns.")] = None,
    people: Annotated[int | None, typer.Option(min=1, help="Synthetic people; even ones form a test split.")] = None,
    seed: Seed = 0,
    name: Annotated[str | None, typer.Option(help="Save the dataset in the store under this name.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the dataset into this new folder instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Sample a synthetic dataset from a generator."""
    from kinehub.cards.dataset import About
    from kinehub.hub.store import DATASETS
    from kinehub.loaders.load import dataset_manifest
    from kinehub.loaders.save import export_dataset, save_dataset
    from kinehub.loaders.splits import split_by_parity
    from kinehub.zoo.base.generator import require_generator

    if (name is None) == (out is None):
        raise ValueError("Say where the clips should go, with either --name or --out.")
    if name and DATASETS.versions(name) and not dataset_manifest(name).contents.synthetic:
        raise ValueError(f"{name} holds real recordings, which samples would replace. Choose another --name.")
    generator = require_generator(open_model(model))
    splits = split_by_parity(generator.sample(count, label, seed, people))
    given = {"--count": count, "--label": label, "--people": people, "--seed": seed}
    words = [str(word) for option in given.items() if option[1] is not None for word in option]
    about = About(
        summary=f"Sampled by: {shlex.join(['kinehub', 'generate', Path(model).name, *words])}",
        protocol="Odd-numbered synthetic people train and even-numbered ones test." * (len(splits) > 1),
        limits=generator.limits,
    )
    revision = export_dataset(splits, out, about) if out else save_dataset(splits, str(name), about, replace=True)
    if as_json:
        return print_json({"dataset": str(name or out), "revision": revision, "clips": count})
    return typer.echo(f"Saved {count} synthetic clips as {name or out}, revision {revision}")
