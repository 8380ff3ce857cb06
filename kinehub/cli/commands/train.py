import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import (
    AsJson,
    DatasetName,
    Settings,
    Source,
    Split,
    app,
    choose_split,
    open_splits,
    parse_settings,
    print_json,
)


@app.command()
def train(
    architecture: Annotated[str, typer.Argument(help="An architecture from 'kinehub list', such as quick.")],
    dataset: DatasetName,
    out: Annotated[Path, typer.Option(help="The folder to save the model in.")],
    split: Split = None,
    settings: Settings = None,
    source: Source = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on the split 'train', score it on any other split, and save it."""
    from kinehub import zoo
    from kinehub.analysis.training import fit_and_test
    from kinehub.zoo.files import LOCAL_SETTINGS

    chosen = parse_settings(settings)
    model, splits = zoo.create(architecture, **chosen), open_splits(dataset, source)
    clips = choose_split(splits, split, "train")
    is_one_split = any(clips is other for other in splits.values())
    fit_and_test(model, clips, {name: other for name, other in splits.items() if is_one_split and other is not clips})

    def portable(name: object) -> str:
        return Path(name).resolve().name if isinstance(name, str) and Path(name).exists() else str(name)

    options = [("--set", f"{name}={portable(value)}") for name, value in chosen.items() if name not in LOCAL_SETTINGS]
    options += [("--split", split)] if split else []
    words = [word for option in (*options, ("--out", out.resolve().name)) for word in option]
    model.command_ = shlex.join(["kinehub", "train", architecture, portable(dataset), *words])
    folder = model.save(out)
    if as_json:
        return print_json({"folder": str(folder), "evaluations": [asdict(figure) for figure in model.evaluations_]})
    for figure in model.evaluations_:
        typer.echo(f"{figure.metric} {figure.value:.3f} on {figure.clips} clips ({figure.protocol})")
    return typer.echo(f"Trained {architecture} on {len(clips)} clips, and saved it in {folder}")
