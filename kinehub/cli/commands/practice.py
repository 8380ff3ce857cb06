from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app


@app.command()
def practice(
    topic: Annotated[str, typer.Argument(help="visit, exercises, walking, reaching, clinic or answers.")],
    out: Annotated[Path | None, typer.Option(help="The new folder. By default it has the topic's name.")] = None,
) -> None:
    """Write a folder of synthetic files, on which to follow a tutorial."""
    from kinehub.analysis.practice.folders import TOPICS, write_practice
    from kinehub.cards.text import counted

    folder = out or Path(topic)
    names = write_practice(topic, folder)
    typer.echo(f"Wrote {counted(len(names), 'synthetic file')} into the folder {folder}.")
    typer.echo(TOPICS[topic].holds)
