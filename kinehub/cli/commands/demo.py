from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.options import Overwrite
from kinehub.cli.printing import print_table


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("kinehub-demo.html"),
    overwrite: Overwrite = False,
) -> None:
    """Classify the embedded clips with a shipped model, and write a page."""
    from kinehub.reports import demo

    result, path = demo.demo(out, overwrite)
    print_table(result.by_class.select("label", "clips", "recall").to_dicts())
    typer.echo(f"\n{demo.MODEL} labels {result.correct.sum()} of {len(result.ids)} synthetic clips correctly.")
    typer.echo(f"Open {path} to watch them.")
