"""The Hugging Face Hub: a version goes up as one commit, and comes down through the Hub's own cache."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import huggingface_hub as hf

from kinehub.cards import terms
from kinehub.cards.text import REPO_ID
from kinehub.core.progress import is_watched
from kinehub.hub.store import CARD, REVISION

if TYPE_CHECKING:
    from datasets import IterableDataset

_TAG = re.compile(r"(?!main$|kinehub-|[0-9a-f]{12}$|.*\.\.|.*\.lock$)[A-Za-z0-9]([\w.-]{0,62}\w)?", re.A)
_LOG_IN = "run 'hf auth login' or set HF_TOKEN"
_SPLIT = re.compile(r"data/\w+\.parquet")
_VIDEO = re.compile(r"videos/([0-9a-f]{2}/)?[0-9a-f]{64}(\.\w+)?")
_MOST_IN_COMMIT = 99  # as the Hub advises


class NotOnHub(ValueError):
    """There is no such repository, or none that this user may see."""


@dataclass(frozen=True)
class Push:
    """What left the machine, or after a dry run what would have.

    Attributes
    ----------
    repo_id, revision, tag, private
        The repository, the version's names in it, and whether it is private.
    files
        The size of each file, in bytes.
    card
        The text of README.md.
    replaced
        The texts that held a path or the user's name, and what went in place of each.
    commit, url
        The commit on the Hub and its address, or None after a dry run.
    columns, withheld
        A dataset's columns that go, and those that stay.
    channels
        The names of the channels that go, such as forces and EMG.
    numbered
        For each numbered column, what went in place of each name.
    seconds_sent, seconds_filmed
        The length of the video that goes, and of the files that it was cut from.
    """

    repo_id: str
    revision: str
    tag: str | None
    private: bool
    files: dict[str, int]
    card: str = field(repr=False)
    replaced: dict[str, str] = field(repr=False)
    commit: str | None = None
    url: str | None = None
    columns: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    numbered: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)
    seconds_sent: float = 0.0
    seconds_filmed: float = 0.0
    channels: list[str] = field(default_factory=list)


def is_repo_id(name: object) -> bool:
    """Whether a name is `owner/name`, and no file or folder here goes by it."""
    return isinstance(name, str) and bool(REPO_ID.fullmatch(name)) and not Path(name).exists()


@dataclass(frozen=True)
class Repo:
    kind: str  # "model" or "dataset"
    id: str
    index: str  # the file that describes a version, and differs between any two
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not REPO_ID.fullmatch(self.id):
            raise ValueError(f"Expected a repository as owner/name, such as 'my-lab/gait', but got {self.id!r}.")

    def fetch_index(self, revision: str | None = None) -> Path:
        """The cached folder of a tag, branch, commit or kinehub revision. Only the index is sure to be in it."""
        with self._explained("load", revision):
            folder = self._download(_revision_tag(revision) if REVISION.fullmatch(revision or "") else revision)
        if not (folder / self.index).is_file():
            raise ValueError(f"Expected a kinehub {self.kind} in {self.id}, but it has no {self.index}.")
        return folder

    def fetch(self, folder: Path, *patterns: str) -> None:
        """Add files of the same commit to a folder from `fetch_index`."""
        with self._explained("load"):
            self._download(folder.name, patterns, quiet=(folder / patterns[0]).exists())

    def stream(self, folder: Path, path: str, split: Any) -> "IterableDataset":
        """The rows of a Parquet file of that commit, fetched a row group at a time."""
        from datasets import IterableDataset

        with self._explained("load"):
            return IterableDataset.from_parquet(f"hf://datasets/{self.id}@{folder.name}/{path}", split)

    def is_public(self) -> bool:
        """Whether the repository exists, and everyone can see it."""
        from huggingface_hub import errors

        with self._explained("push"), suppress(errors.RepositoryNotFoundError):
            return not self._writer().repo_info(**self._where).private
        return False

    def push(
        self,
        files: Mapping[str, Path | bytes],
        revision: str,
        replaced: dict[str, str],
        private: bool | None,
        tag: str | None,
        message: str | None,
        dry_run: bool,
    ) -> Push:
        """Commit the files and tag them. Terms that the Hub has no name for go along in a file of their own."""
        if tag is not None and not _TAG.fullmatch(tag):
            raise ValueError(f"Expected a tag such as 'v1.0', of letters, digits, '.', '_' and '-', but got {tag!r}.")
        card = _content(files[CARD]).decode()
        files = {**files, **terms.license_files(card)}
        sizes = {name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in files.items()}
        plan = Push(self.id, revision, tag, private is not False, sizes, card, replaced)
        if dry_run:
            return plan
        api, where = self._writer(), self._where
        with self._explained("push"):
            self._validate(card)
            api.create_repo(**where, private=plan.private, exist_ok=True)
            head: Any = api.repo_info(**where)
            present = {sibling.rfilename for sibling in head.siblings or ()}
            self._check_visibility(bool(head.private), private)
            self._check_is_ours(head.sha, present)
            is_tagged = tag is not None and self._is_tagged(api, tag, _content(files[self.index]))
            if terms.FILE in present and not self._read(head.sha, terms.FILE).startswith(terms.HEADING.encode()):
                present.remove(terms.FILE)  # its owner wrote it
                files.pop(terms.FILE, None)
                sizes.pop(terms.FILE, None)
            parent, title = head.sha, message or f"Version {revision}"
            for changes in _commits(files, present):
                commit = api.create_commit(**where, operations=changes, commit_message=title, parent_commit=parent)
                parent = commit.oid
            api.create_tag(**where, tag=_revision_tag(revision), revision=commit.oid, exist_ok=True)
            if tag is not None and not is_tagged:
                api.create_tag(**where, tag=tag, revision=commit.oid)
        return replace(plan, private=bool(head.private), commit=commit.oid, url=commit.commit_url)

    def _writer(self) -> "hf.HfApi":
        if not (self.token or hf.get_token()):
            raise PermissionError(f"Pushing needs a Hugging Face token with write access: {_LOG_IN}.")
        return hf.HfApi(token=self.token, library_name="kinehub")

    def _validate(self, card: str) -> None:
        """Have the Hub check the very text. The client's `validate` would write it anew, without its quotes."""
        answer = hf.get_session().post(
            f"{hf.HfApi().endpoint}/api/validate-yaml", json={"content": card, "repoType": self.kind}
        )
        if answer.status_code == 400:
            raise ValueError(f"The Hub refuses the card of {self.id}, so nothing was made or sent: {answer.text}")
        hf.hf_raise_for_status(answer)

    @property
    def _where(self) -> dict[str, Any]:
        return {"repo_id": self.id, "repo_type": self.kind}

    def _download(self, revision: str | None, patterns: tuple[str, ...] = (), quiet: bool = True) -> Path:
        from huggingface_hub.utils import tqdm

        class NoBar(tqdm):
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | {"disable": True})

        wanted, bars = list(patterns or [self.index]), NoBar if quiet or not is_watched() else None
        options: Any = self._where | {"revision": revision, "allow_patterns": wanted, "token": self.token}
        return Path(hf.snapshot_download(**options, library_name="kinehub", tqdm_class=bars))

    def _read(self, revision: str | None, name: str) -> bytes:
        """A small file of the repository, or nothing if it lacks one."""
        path = self._download(revision, (name,)) / name
        return path.read_bytes() if path.is_file() else b""

    def _check_visibility(self, is_private: bool, private: bool | None) -> None:
        """A change of visibility would also apply to every earlier version, so it is left to the owner."""
        if private is not None and private != is_private:
            raise ValueError(
                f"{self.id} exists and is {'private' if is_private else 'public'}. Change that in its settings on the "
                "Hub, which affects its earlier versions too, or push to a new repository."
            )

    def _check_is_ours(self, commit: str | None, present: set[str]) -> None:
        if self.index in present and b'"format_version"' in self._read(commit, self.index):
            return
        if not all(name in (".gitattributes", CARD, terms.FILE) or _VIDEO.fullmatch(name) for name in present):
            raise ValueError(f"{self.id} holds files, but no kinehub {self.kind}. Push to a new repository.")

    def _is_tagged(self, api: Any, tag: str, index: bytes) -> bool:
        """Whether the tag already names this very version. It is never moved from another."""
        if tag not in [ref.name for ref in api.list_repo_refs(**self._where).tags]:
            return False
        if self._read(tag, self.index) != index:
            raise ValueError(f"The tag {tag!r} of {self.id} names another version. Choose a new tag.")
        return True

    @contextmanager
    def _explained(self, action: str, revision: str | None = None) -> Iterator[None]:
        """The client's errors, as a ValueError or an OSError that says what to do."""
        from huggingface_hub import errors

        try:
            yield
        except errors.RevisionNotFoundError as error:
            raise ValueError(
                f"The {self.kind} {self.id} has no revision {revision!r}. Give one of its tags or commits, "
                "or leave the revision out for the latest."
            ) from error
        except errors.LocalEntryNotFoundError as error:
            raise ConnectionError(
                f"The {self.kind} {self.id}{f' at {revision!r}' * bool(revision)} is neither a folder nor wholly in "
                "the cache, and the Hub cannot be reached. Go online, unset HF_HUB_OFFLINE and try again."
            ) from error
        except errors.OfflineModeIsEnabled as error:
            raise ConnectionError(f"Cannot {action} {self.id} while HF_HUB_OFFLINE is set. Unset it.") from error
        except errors.HTTPError as error:
            raise self._failure(action, error) from error
        except RuntimeError as error:  # how the transfer of a large file fails
            raise self._failure(action, error.__cause__ or error) from error

    def _failure(self, action: str, error: BaseException) -> Exception:
        from huggingface_hub import errors

        status = getattr(getattr(error, "response", None), "status_code", None)
        said = getattr(error, "server_message", None) or (f"status {status}" if status else str(error).rstrip("."))
        if isinstance(error, errors.GatedRepoError):
            return PermissionError(f"{self.id} is gated. Accept its terms on its page on the Hub, then {_LOG_IN}.")
        if action == "load" and isinstance(error, errors.RepositoryNotFoundError):
            return NotOnHub(
                f"Found no {self.kind} {self.id}, on the Hub or as a folder. "
                f"Check the name; if it is private, {_LOG_IN}."
            )
        if status in (401, 403, 404):
            return PermissionError(
                f"The Hub does not let you {action} {self.id} ({said}). Check the owner's name, then {_LOG_IN} with a "
                f"token that may {'write' if action == 'push' else 'read'} there."
            )
        if status in (400, 413, 422):
            return ValueError(f"The Hub refused to {action} {self.id}: {said}")
        remedy = {412: "Someone else pushed meanwhile; repeat", 429: "Wait a few minutes, then repeat"}
        whole = " Every version there is whole." * (action == "push")
        return ConnectionError(f"Could not {action} {self.id} ({said}).{whole} {remedy.get(status or 0, 'Repeat')} it.")


def _commits(files: Mapping[str, Path | bytes], present: set[str]) -> list[list[Any]]:
    """One commit, or for many videos several: the new ones come first and the old go last, so each is whole."""
    added = {name: hf.CommitOperationAdd(name, file) for name, file in files.items() if not _is_there(name, present)}
    deleted = {name: hf.CommitOperationDelete(name) for name in sorted(present - files.keys())}
    before = [change for name, change in added.items() if _VIDEO.fullmatch(name)]
    version: list[Any] = [change for name, change in added.items() if not _VIDEO.fullmatch(name)]
    version += [change for name, change in deleted.items() if _SPLIT.fullmatch(name) or name == terms.FILE]
    after = [change for name, change in deleted.items() if _VIDEO.fullmatch(name)]
    if len(before) + len(version) + len(after) <= _MOST_IN_COMMIT:
        return [[*before, *version, *after]]
    return [*_in_batches(before), version, *_in_batches(after)]


def _is_there(name: str, present: set[str]) -> bool:
    """A video is named by its contents."""
    return name in present and bool(_VIDEO.fullmatch(name))


def _in_batches(changes: list[Any]) -> list[list[Any]]:
    return [changes[start : start + _MOST_IN_COMMIT] for start in range(0, len(changes), _MOST_IN_COMMIT)]


def _revision_tag(revision: str | None) -> str:
    return f"kinehub-{revision}"


def _content(file: Path | bytes) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()
