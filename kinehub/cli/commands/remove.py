from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.options import AsJson, Kind
from kinehub.cli.printing import print_json


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="A saved dataset or model: NAME@REVISION, or NAME.")],
    everything: Annotated[bool, typer.Option("--all", help="Remove every version of NAME.")] = False,
    kind: Kind = None,
    as_json: AsJson = False,
) -> None:
    """Delete a version from the store. Folders, shipped files and the Hub are never touched."""
    from kinehub.analysis.library.removal import remove_version

    gone = remove_version(name, kind, everything)
    return print_json({"removed": gone}) if as_json else typer.echo("\n".join(f"Removed {each}" for each in gone))
