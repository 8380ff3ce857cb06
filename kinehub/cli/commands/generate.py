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
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="The number of clips, or of clips a step.")] = 100,
    label: Annotated[str | None, typer.Option(help="Their label. Without it, all labels take turns.")] = None,
    towards: Annotated[str | None, typer.Option(help="A second label, to blend the first one into.")] = None,
    weight: Annotated[float | None, typer.Option(min=0, max=1, help="The second label's share of the blend.")] = None,
    steps: Annotated[int | None, typer.Option(min=2, help="Make so many blends, with weights from 0 to 1.")] = None,
    seconds: Annotated[float | None, typer.Option(help="The duration of each clip.")] = None,
    people: Annotated[int | None, typer.Option(min=1, help="Synthetic people; even ones form a test split.")] = None,
    seed: Seed = 0,
    name: Annotated[str | None, typer.Option(help="Save the dataset in the store under this name.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the dataset into this new folder instead.")] = None,
    files: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="With --out, write a file for each clip: bvh, c3d, trc or csv.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Sample a synthetic dataset from a generator. Blends and durations need a flow of skeletons."""
    from kinehub.cards.dataset import About
    from kinehub.core.clips import Clips
    from kinehub.hub.store import DATASETS
    from kinehub.loaders.load import dataset_manifest
    from kinehub.loaders.recordings import write_each
    from kinehub.loaders.save import export_dataset, save_dataset
    from kinehub.loaders.splits import split_by_parity
    from kinehub.zoo.base.generator import require_generator

    if (name is None) == (out is None) or (files and not out):
        raise ValueError("Say where the clips should go, with either --name or --out. --files needs --out.")
    if (weight is not None) + (steps is not None) != (towards is not None) or (towards and label in (None, towards)):
        raise ValueError("A blend needs --label, another label in --towards, and either --weight or --steps.")
    if steps and people:
        raise ValueError("With --steps, --count is the number of people, who each do every step. Leave --people out.")
    if name and DATASETS.versions(name) and not dataset_manifest(name).contents.synthetic:
        raise ValueError(f"{name} holds real recordings, which samples would replace. Choose another --name.")
    generator = require_generator(open_model(model))
    if steps:
        clips = Clips(generator.continuum(count, label, towards, steps, seed, seconds))
    else:
        labels = label if weight is None else {label: 1 - weight, towards: weight}
        clips = Clips(generator.sample(count, labels, seed, people, seconds))
    if files and out:
        written = write_each(clips, out, files)
        if as_json:
            return print_json({"folder": str(out), "files": [path.name for path in written], "clips": len(clips)})
        return typer.echo(f"Wrote {len(clips)} synthetic clips into {out}")

    splits = split_by_parity(clips) if people else {"train": clips}
    given = {"--count": count, "--label": label, "--towards": towards, "--weight": weight, "--steps": steps}
    given |= {"--seconds": seconds, "--people": people, "--seed": seed}
    words = [str(word) for option in given.items() if option[1] is not None for word in option]
    about = About(
        summary=f"Sampled by: {shlex.join(['kinehub', 'generate', Path(model).name, *words])}",
        protocol="Odd-numbered synthetic people train and even-numbered ones test." * (len(splits) > 1),
        limits=generator.limits,
    )
    revision = export_dataset(splits, out, about) if out else save_dataset(splits, str(name), about, replace=True)
    if as_json:
        return print_json({"dataset": str(name or out), "revision": revision, "clips": len(clips)})
    return typer.echo(f"Saved {len(clips)} synthetic clips as {name or out}, revision {revision}")
