from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import open_model
from kinehub.cli.options import AsJson, Kind
from kinehub.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from kinehub.hub.remote import Push

_EXAMPLES = 10


@app.command()
def push(
    name: Annotated[str, typer.Argument(help="A dataset or a model: NAME, NAME@REVISION or a folder.")],
    repo_id: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The repository on the Hugging Face Hub.")],
    private: Annotated[
        bool | None, typer.Option("--private/--public", help="A new repository is private unless --public is given.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Your own columns to send. By default all go to a private repository, and none to a public one.",
        ),
    ] = None,
    tag: Annotated[str | None, typer.Option(help="A name for this version, such as v1.")] = None,
    license: Annotated[str | None, typer.Option(help="The terms of the weights, or of rows that have none.")] = None,
    message: Annotated[str | None, typer.Option(help="The commit's message.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be sent, and send nothing.")] = False,
    kind: Kind = None,
    as_json: AsJson = False,
) -> None:
    """Publish a dataset or a model on the Hugging Face Hub, with its card."""
    from functools import partial

    from kinehub.analysis.library.kinds import kind_of
    from kinehub.loaders.push import push_dataset

    if kind_of(name, kind) == "dataset":
        named = columns and [column.strip() for given in columns for column in given.split(",") if column.strip()]
        send = partial(push_dataset, name, columns=named)
    elif columns:
        raise ValueError(f"--columns applies to datasets, and {name} is a model. Leave it out.")
    else:
        send = partial(open_model(name).push_to_hub)
    done = send(repo_id, private=private, tag=tag, license=license, message=message, dry_run=dry_run)
    if as_json:
        print_json(asdict(done))
        return
    _print_plan(done)
    version = f"{repo_id}@{done.revision}" + (f", tagged {tag}" if tag else "")
    visibility = "private" if done.private else "public"
    if not dry_run:
        typer.echo(f"\nPushed {version} ({visibility}): {done.url}")
        return
    typer.echo(f"\nNothing was sent. It would be {version}; a new repository would be {visibility}.")
    if private is None and done.columns:
        typer.echo("Less goes to a repository that is public already. Add --public to see that plan.")


def _print_plan(plan: "Push") -> None:
    from kinehub.cards.text import printable

    print_table([{"file": file, "bytes": f"{size:,}"} for file, size in plan.files.items()])
    if plan.columns:
        typer.echo("\n" + printable(f"Columns that go: {', '.join(plan.columns)}"))
        typer.echo(printable(f"Columns that stay here: {', '.join(plan.withheld) or 'none'}"))
    if plan.channels:
        typer.echo(printable(f"Channels that go: {', '.join(plan.channels)}"))
    if plan.withheld or plan.numbered:
        typer.echo("To send a column as it is, name it in --columns.")
    if plan.seconds_filmed:
        typer.echo(
            f"Video: {plan.seconds_sent:.1f} of {plan.seconds_filmed:.1f} s go, without sound or metadata. "
            "Faces are not hidden."
        )
    changes = {f"Numbered in the column {column}": names for column, names in plan.numbered.items()}
    for title, texts in (changes | {"Texts with a path or your user name": plan.replaced}).items():
        if texts:
            examples = [{"here": old, "sent as": new} for old, new in list(texts.items())[:_EXAMPLES]]
            typer.echo(f"\n{title}: {len(texts)}")
            print_table(examples)
