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
from kinehub.core.files import PathLike
from kinehub.hub.download import download
from kinehub.loaders.sources import Files

NO_TERMS = "The makers state none. Ask them before redistributing it."
EVEN_SUBJECTS = "Odd-numbered subjects train and even-numbered ones test."


def by_parity(subject: int) -> str:
    return "train" if subject % 2 else "test"


@dataclass(frozen=True)
class Config:
    """One way to read the files: `read` yields each clip with the name of its split."""

    protocol: str
    read: Callable[[Files], Iterable[tuple[str, Clip]]]
    pattern: str | None = None  # with `digest`, for a config that needs only some of the files
    digest: str | None = None


@dataclass(frozen=True)
class Builtin:
    """A public dataset. The first config is the default. Raise `edition` when a change to its loader changes rows."""

    about: About
    pattern: str  # how the paths of its files end
    configs: dict[str, Config]
    digest: str | None = None  # of the files' contents; None where no complete copy has been seen
    urls: tuple[str, ...] = ()  # none where the terms demand that users fetch it themselves
    license: str | None = None
    edition: int = 1

    def describe(self, config: str) -> About:
        others = ", ".join(name for name in self.configs if name != config)
        protocol = f"Config {config}: {self.configs[config].protocol}" + (f" Other configs: {others}." * bool(others))
        return replace(self.about, protocol=protocol)

    def build(self, name: str, config: str, source: PathLike | None) -> dict[str, Clips]:
        """The splits, from `source`, else from `KINEHUB_SOURCES`, else from a download."""
        chosen = self.configs[config]
        if chosen.pattern and chosen.pattern != self.pattern:
            return replace(self, pattern=chosen.pattern, digest=chosen.digest).build(name, config, source)
        shared = os.environ.get("KINEHUB_SOURCES")
        if source is None and shared and Path(shared, name).exists():
            source = Path(shared, name)
        paths = self._download(name) if source is None else [Path(source).expanduser()]
        try:
            with Files(paths, self.pattern) as files:
                self._check(name, files, paths)
                return _collect(self.configs[config].read(files), self.license)
        except ValueError:
            if source is None:  # so that the next call fetches it afresh
                for path in paths:
                    path.unlink()
            raise

    def _download(self, name: str) -> list[Path]:
        remedy = f"pass the folder or archive: load_dataset({name!r}, source=...), or --source on the command line."
        if not self.urls:
            raise ValueError(f"kinehub cannot download {name}. Get it from {self.about.homepage} and {remedy}")
        try:
            return [download(url) for url in self.urls]
        except OSError as error:
            raise ConnectionError(
                f"Could not download {name} ({type(error).__name__}). Get it from {' and '.join(self.urls)} "
                f"(the makers' page is {self.about.homepage}) and {remedy}"
            ) from error

    def _check(self, name: str, files: Files, paths: list[Path]) -> None:
        if not files:
            raise ValueError(
                f"Expected the files of {name} in {paths[0]}, but no path there ends like {self.pattern}. "
                f"Get them from {self.about.homepage}."
            )
        if self.digest and (found := files.digest()) != self.digest:
            raise ValueError(
                f"The {len(files)} files of {name} in {paths[0]} have the digest {found}, but {self.digest} was "
                f"expected: some are missing or altered. Get them from {self.urls[0] if self.urls else 'the makers'}."
            )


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
