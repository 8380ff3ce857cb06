"""How a public dataset is described, and how its files become splits."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from kinehub.cards.dataset import About
from kinehub.core.arrow.schema import table_of
from kinehub.core.arrow.spool import Spool
from kinehub.core.clip import Clip
from kinehub.core.clips import BATCH_BYTES, Clips
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.loaders.sources import Files, path_ending

Sources = PathLike | Iterable[PathLike]  # folders and archives of the makers' files

NO_TERMS = "The makers state none. Ask them before redistributing it."
EVEN_SUBJECTS = "Odd-numbered subjects train and even-numbered ones test."


def github_commit(repository: str, commit: str) -> str:
    """The address of a repository at one commit, from which only a dataset's own files are downloaded."""
    return f"https://github.com/{repository}/tree/{commit}"


def by_parity(subject: int) -> str:
    """The split of a subject's number."""
    return "train" if subject % 2 else "test"


@dataclass(frozen=True)
class Config:
    """One way to read the files of a public dataset.

    Parameters
    ----------
    protocol
        For the card: which clips there are, and how they are split.
    read
        Takes the files, and yields each clip after the name of its split.
    pattern, digest
        In place of the dataset's, if this config needs only some of its files.
    """

    protocol: str
    read: Callable[[Files], Iterable[tuple[str, Clip]]]
    pattern: str | None = None
    digest: str | None = None


@dataclass(frozen=True)
class Builtin:
    """A public dataset: its card, where its files are, and how they become clips.

    Parameters
    ----------
    about
        The makers, terms and limits, for the card.
    pattern
        A regular expression for how the paths of its files end.
    configs
        The ways to read it, by name. The first is the default.
    digest
        `Files.digest()` of a complete copy, if one has been seen.
    urls
        Addresses of files, archives or commits on GitHub. None where users must fetch it themselves.
    license
        The terms of its clips, as the Hugging Face Hub spells them if they are open.
    edition
        Raise it when a change to the loader changes rows, so that stored copies are made anew.
    folder
        Where its files lie if they come with a plug-in, in place of `urls`.
    """

    about: About
    pattern: str
    configs: dict[str, Config]
    digest: str | None = None
    urls: tuple[str, ...] = ()
    license: str | None = None
    edition: int = 1
    folder: PathLike | None = None

    def describe(self, config: str) -> About:
        """What the card says, with the protocol of one config."""
        protocol = f"Config {config}: {self.configs[config].protocol}"
        others = ", ".join(name for name in self.configs if name != config)
        return replace(self.about, protocol=f"{protocol} Other configs: {others}." if others else protocol)

    def build(self, name: str, config: str, source: Sources | None) -> dict[str, Clips]:
        """The splits, from `source`, else from `KINEHUB_SOURCES`, else from its folder or a download."""
        chosen = self.configs[config]
        pattern, digest = (chosen.pattern, chosen.digest) if chosen.pattern else (self.pattern, self.digest)
        given = _given_paths(name, source) or ([Path(self.folder)] if self.folder else [])
        paths = given or self._download(name, pattern)
        try:
            with Files(paths, pattern) as files:
                self._check(name, files, pattern, digest, listed(given) or "the download")
                return _collect(chosen.read(files), self.license)
        except ValueError:
            if not given:  # so that the next call fetches it afresh
                for path in paths:
                    path.unlink()
            raise

    def _download(self, name: str, pattern: str) -> list[Path]:
        from kinehub.hub.download import download  # which is slow to import

        remedy = f"pass the folder or archive: load_dataset({name!r}, source=...), or --source on the command line."
        if not self.urls:
            raise ValueError(f"kinehub cannot download {name}. Get it from {self.about.homepage} and {remedy}")
        try:
            return download(name, self.urls, path_ending(pattern))
        except OSError as error:
            raise ConnectionError(
                f"Could not download {name} ({error}). Try again, which continues where it stopped. Or get it from "
                f"{' and '.join(self.urls)} (the makers' page is {self.about.homepage}) and {remedy}"
            ) from error

    def _check(self, name: str, files: Files, pattern: str, digest: str | None, where: str) -> None:
        if not files:
            raise ValueError(
                f"Expected the files of {name} in {where}, but no path there ends like {pattern}. "
                f"Get them from {self.about.homepage}."
            )
        found = files.digest() if digest else None
        if found != digest:
            raise ValueError(
                f"The {len(files)} files of {name} in {where} have the digest {found}, but {digest} was expected: "
                f"some are missing or altered. Get them from {' and '.join(self.urls) or 'the makers'}."
            )


def _given_paths(name: str, source: Sources | None) -> list[Path]:
    """The user's own folders and archives of a dataset, if any."""
    if source is not None:
        sources = [source] if isinstance(source, str | os.PathLike) else list(source)
        if not sources:
            raise ValueError(f"Expected one or more folders or archives as the source of {name}, but got none.")
        return [Path(path).expanduser() for path in sources]
    shared = os.environ.get("KINEHUB_SOURCES")
    return [Path(shared, name)] if shared and Path(shared, name).exists() else []


def _collect(clips: Iterable[tuple[str, Clip]], license: str | None) -> dict[str, Clips]:
    """The clips by split, with no more than a batch of each held as arrays."""
    spools: dict[str, Spool] = defaultdict(Spool)
    held: dict[str, list[Clip]] = defaultdict(list)
    size: dict[str, int] = defaultdict(int)
    for split, clip in clips:
        if size[split] > BATCH_BYTES:
            spools[split].add(table_of(held.pop(split)))
            size[split] = 0
        held[split].append(replace(clip, license=clip.license or license))
        size[split] += clip.values.nbytes
    if not held:
        raise ValueError("The files hold no usable clip. Check that the source is complete.")
    for split, rest in held.items():
        spools[split].add(table_of(rest))
    order = sorted(spools, key=lambda split: (split != "train", split != "test", split))
    return {split: Clips.from_spool(spools[split]) for split in order}
