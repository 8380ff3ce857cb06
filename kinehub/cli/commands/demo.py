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

    called, result, path = demo.demo(out, overwrite)
    typer.echo(f"What {demo.MODEL} most often calls each synthetic exercise:\n")
    print_table(called.to_dicts())
    right = f"{result.correct.sum()} of {len(result.ids)}"
    typer.echo(f"\nAfter one example of each, transfer labels {right} synthetic clips correctly.")
    typer.echo(f"Open {path} to watch them.")
