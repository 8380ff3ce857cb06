from dataclasses import asdict
from typing import Annotated

import typer

from kinehub.cli.app import AsJson, app, name_and_revision, open_model, print_json


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the datasets, trained models and architectures."""
    from kinehub import list_datasets, zoo

    names = {"datasets": list_datasets(), "models": zoo.list_models(), "architectures": zoo.list_architectures()}
    if as_json:
        return print_json(names)
    return typer.echo("\n\n".join("\n  ".join([kind.capitalize(), *found]) for kind, found in names.items()))


@app.command()
def info(name: Annotated[str, typer.Argument(help="A dataset or a model.")], as_json: AsJson = False) -> None:
    """Show the card of a dataset or a model."""
    from pathlib import Path

    from kinehub import list_datasets, zoo
    from kinehub.cards.text import body
    from kinehub.core.errors import unknown
    from kinehub.loaders.load import describe_dataset
    from kinehub.zoo.files import CONFIG

    base, revision = name_and_revision(name)
    if base in zoo.list_models() or Path(base, CONFIG).is_file():
        model = open_model(name)
        facts = {"card": model.card(Path(base).name), "evaluations": [asdict(figure) for figure in model.evaluations_]}
    elif Path(base).is_dir() or {base, base.partition(".")[0]} & set(list_datasets()):
        facts = {"card": describe_dataset(base, revision=revision)}
    else:
        raise unknown("dataset or model", base, [*list_datasets(), *zoo.list_models()])
    return print_json({"name": base} | facts) if as_json else typer.echo(body(facts["card"]))
