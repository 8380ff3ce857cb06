import typer

from kinehub.cli.app import app
from kinehub.cli.options import AsJson
from kinehub.cli.printing import print_json, print_table


@app.command()
def plugins(as_json: AsJson = False) -> None:
    """List the architectures, transforms, readers and datasets that other installed packages add."""
    from kinehub.core.plugins import load_plugins
    from kinehub.loaders.catalogue import BUILTINS
    from kinehub.loaders.recordings import READERS
    from kinehub.zoo.registry import ADDED_TRANSFORMS, ARCHITECTURES

    origins = {
        "architecture": ARCHITECTURES.added(),
        "transform": ADDED_TRANSFORMS.added(),
        "reader": READERS.added(),
        "dataset": BUILTINS.added(),
    }
    rows = [{"kind": kind, "name": name, "from": added[name]} for kind, added in origins.items() for name in added]
    if as_json:
        print_json({"added": rows, "faults": load_plugins()})
    elif rows:
        print_table(rows)
    else:
        typer.echo("No plug-in adds anything.")
