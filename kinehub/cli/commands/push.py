from dataclasses import asdict
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import open_model
from kinehub.cli.options import AsJson, Kind
from kinehub.cli.printing import print_json, print_table


@app.command()
def push(
    name: Annotated[str, typer.Argument(help="A dataset or a model: NAME, NAME@REVISION or a folder.")],
    repo_id: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The repository on the Hugging Face Hub.")],
    private: Annotated[
        bool | None, typer.Option("--private/--public", help="A new repository is private unless --public is given.")
    ] = None,
    tag: Annotated[str | None, typer.Option(help="A name for this version, such as v1.")] = None,
    license: Annotated[str | None, typer.Option(help="The terms of the weights, or of rows that have none.")] = None,
    message: Annotated[str | None, typer.Option(help="The commit's message.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be sent, and send nothing.")] = False,
    kind: Kind = None,
    as_json: AsJson = False,
) -> None:
    """Publish a dataset or a model on the Hugging Face Hub, as one commit with its card."""
    from functools import partial

    from kinehub.analysis.library.kinds import kind_of
    from kinehub.loaders.push import push_dataset

    send = open_model(name).push_to_hub if kind_of(name, kind) == "model" else partial(push_dataset, name)
    done = send(repo_id, private=private, tag=tag, license=license, message=message, dry_run=dry_run)
    if as_json:
        return print_json(asdict(done))
    print_table([{"file": file, "bytes": f"{size:,}"} for file, size in done.files.items()])
    if done.replaced:
        shown = list(done.replaced.items())[:10]
        title = f"\nTexts with a path or your user name: {len(done.replaced)}"
        print_table([{"here": old, "sent as": new} for old, new in shown], title)
    version = f"{repo_id}@{done.revision}" + f", tagged {tag}" * bool(tag)
    visibility = "private" if done.private else "public"
    if dry_run:
        return typer.echo(f"\nNothing was sent. It would be {version}; a new repository would be {visibility}.")
    return typer.echo(f"\nPushed {version} ({visibility}): {done.url}")
