"""Publishes a dataset on the Hugging Face Hub."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinehub.cards.contents import Contents
from kinehub.cards.dataset import About
from kinehub.core.clips import Data
from kinehub.core.files import PathLike, scratch_folder
from kinehub.core.home import cache_folder
from kinehub.hub.dataset_files import MANIFEST, Manifest, write_dataset
from kinehub.hub.privacy import Scrubber
from kinehub.hub.remote import Push, Repo
from kinehub.hub.revision import revision_of
from kinehub.hub.video_files import FOLDER as VIDEOS
from kinehub.loaders.load import dataset_folder, load_dataset
from kinehub.loaders.outgoing.columns import Selection
from kinehub.loaders.outgoing.terms import why_not_public, with_terms
from kinehub.loaders.outgoing.texts import names_in, scrubbed, scrubbed_about
from kinehub.loaders.outgoing.videos import with_excerpts
from kinehub.loaders.splits import splits_of

_MOST_IN_FOLDER = 4000  # the Hub allows 10,000, and a folder holds two versions' videos while a push is under way


def push_dataset(
    data: Data | PathLike,
    repo_id: str,
    *,
    private: bool | None = None,
    columns: Sequence[str] | None = None,
    tag: str | None = None,
    license: str | None = None,
    about: About | None = None,
    message: str | None = None,
    token: str | None = None,
    dry_run: bool = False,
) -> Push:
    """Publish a dataset on the Hugging Face Hub, with its card.

    Videos are cut to the spans that clips use, and lose their sound and metadata.

    Parameters
    ----------
    data
        Clips, a dictionary of splits, or the name or folder of a stored dataset.
    repo_id
        The repository, as `owner/name`.
    private
        A new repository is private unless this is False. A public one takes only rows whose terms allow it.
    columns
        Those of your own columns that may be sent: by default all to a private repository, and none to a public
        one. There, `id`, `subject` and `recording` are numbered unless they are mere codes or are named here.
    tag
        A name for this version, such as `v1`.
    license
        The terms of the rows that have none, such as `cc-by-4.0`.
    about
        The card's description, in place of the stored one.
    message
        The commit's message.
    token
        A Hugging Face token, in place of the stored one.
    dry_run
        Make the plan and send nothing. This needs no network, so it takes the repository to be a new one.

    Returns
    -------
    Push
        What went and what stayed: `files`, `columns`, `withheld`, `channels`, `numbered`, `replaced` and `card`.

    Examples
    --------
    >>> from kinehub import Clips
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:2].with_columns(age=[61, 74], ward="B")
    >>> push_dataset(clips, "my-lab/gait", private=False, columns=["age"], dry_run=True).withheld
    ['ward']
    """
    repo = Repo("dataset", repo_id, MANIFEST, token)
    if isinstance(data, str | os.PathLike):
        folder = dataset_folder(data)
        data, about = load_dataset(folder), about or Manifest.read(folder).about
    splits, about = splits_of(data), about or About()
    if license is not None:
        if any(None in clips.column("license") for clips in splits.values()):
            about = replace(about, terms="")
        splits = with_terms(splits, license)
    if private is None:
        private = dry_run or not repo.is_public()
    not_public = "" if private else why_not_public(splits)
    if not_public:
        raise ValueError(f"{repo_id} would be public. {not_public}")

    selection = Selection.of(splits.values(), [columns] if isinstance(columns, str) else columns, not private)
    splits = {name: selection.apply(clips) for name, clips in splits.items()}
    scrubber = Scrubber(text for clips in splits.values() for text in names_in(clips))
    splits = {name: scrubbed(clips, scrubber) for name, clips in splits.items()}
    about = scrubbed_about(about, scrubber, selection.without_names)
    with scratch_folder(cache_folder("push")) as scratch:
        splits, seconds_sent, seconds_filmed = with_excerpts(splits, scratch)
        manifest = Manifest(repo_id, revision_of(splits), about, Contents.of(splits))
        (scratch / "dataset").mkdir()
        write_dataset(scratch / "dataset", splits, manifest)
        files = _files_in(scratch / "dataset")
        done = repo.push(files, manifest.revision, scrubber.replaced, private, tag, message, dry_run)
    return replace(
        done,
        columns=selection.sent,
        withheld=selection.withheld,
        channels=list({name: None for clips in splits.values() for name in clips.channel_units}),
        numbered=selection.numbered,
        seconds_sent=seconds_sent,
        seconds_filmed=seconds_filmed,
    )


def _files_in(folder: Path) -> dict[str, Path]:
    """The files by their names in the repository."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    videos = [name for name in files if name.startswith(f"{VIDEOS}/")]
    if len(videos) > _MOST_IN_FOLDER:
        for path in map(files.pop, videos):
            files[f"{VIDEOS}/{path.name[:2]}/{path.name}"] = path
    return files
