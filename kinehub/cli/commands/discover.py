import shlex
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import clips_in, open_splits
from kinehub.cli.options import AsJson, Cluster, DatasetName, Encoder, Overwrite, Report, Source, Split, require_new
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Joints, Rename, Unit, Up, reading_of


@app.command()
def discover(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="A dataset; or recordings or their folders.")],
    groups: Annotated[int | None, typer.Option(help="The number of kinds of action. By default it is chosen.")] = None,
    shortest: Annotated[float, typer.Option(help="About the seconds that the briefest action lasts.")] = 3.0,
    out: Report = Path("discovered.html"),
    encoder: Encoder = None,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    split: Split = None,
    source: Source = None,
    overwrite: Overwrite = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Cut recordings where the action changes, and group the pieces, with no labels."""
    from kinehub import analysis
    from kinehub.reports.discovery import discovery_page, group_summary
    from kinehub.reports.page_files import replaced_files

    reading = reading_of(rename, joints, fps=fps, unit=unit, up=up)
    replaced_files(out, ["pieces"], overwrite)  # refuses before the long work
    recordings = list(clips_in(inputs, reading, split, source, needs_limbs=True))
    pieces = analysis.discover(recordings, groups, shortest=shortest, encoder=encoder)
    table = shlex.quote(str(out.with_name(f"{out.stem}-pieces.csv")))
    command = f'kinehub name-groups {table} 1=walk 2="sit down" --out manifest.csv'
    page = discovery_page(pieces, analysis.typical_pieces(recordings, pieces), command).write(out, overwrite)
    if as_json:
        return print_json(pieces.to_dicts())
    print_table(group_summary(pieces).to_dicts())
    return typer.echo(f"Open {page} to see the groups. Then name them, as in: {command}")


@app.command()
def name_groups(
    pieces: Annotated[Path, typer.Argument(help="The table of pieces that discover wrote.")],
    names: Annotated[list[str], typer.Argument(metavar="GROUP=LABEL...", help="Such as 1=walk 2=run 3=walk.")],
    out: Annotated[Path, typer.Option(help="The manifest to write.")] = Path("manifest.csv"),
    overwrite: Overwrite = False,
) -> None:
    """Turn discovered groups into a manifest, for import or annotate."""
    from kinehub.analysis.discovery import naming
    from kinehub.cards.text import counted
    from kinehub.core.files import staged
    from kinehub.core.tables import write_csv

    require_new([out], overwrite)
    labels: dict[int, str] = {}
    for name in names:
        group, _, label = (text.strip() for text in name.partition("="))
        if not (group.isdecimal() and label) or labels.setdefault(int(group), label) != label:
            raise ValueError(f"Expected each group once, as NUMBER=LABEL such as 1=walk, but got {name!r}.")
    manifest = naming.name_groups(naming.read_pieces(pieces), labels)
    with staged(out.expanduser().absolute()) as draft:
        write_csv(manifest, draft)
    typer.echo(f"Wrote {counted(len(manifest), 'piece')} to {out}. Give it to 'kinehub import' or 'kinehub annotate'.")


@app.command()
def annotate(
    dataset: DatasetName,
    manifest: Annotated[Path, typer.Argument(help="A CSV or Excel table: file, label, start, end.")],
    name: Annotated[str, typer.Option(help="The name to save it under; the dataset's own makes a new version.")],
) -> None:
    """Mark what happens when in whole recordings, so that a classifier can learn from them."""
    from kinehub.analysis.discovery.naming import with_events
    from kinehub.core.clips import Clips
    from kinehub.loaders.load import dataset_manifest
    from kinehub.loaders.save import save_dataset

    splits = open_splits(dataset)
    marked, by_split, done = with_events(Clips(list(splits.values())), manifest), {}, 0
    for split, clips in splits.items():
        by_split[split] = marked[done : done + len(clips)]
        done += len(clips)
    revision = save_dataset(by_split, name, dataset_manifest(dataset).about)
    typer.echo(f"Saved {name}@{revision}. Next: kinehub train transfer {name} --name my-model")
