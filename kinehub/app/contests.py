"""Models scored on a dataset, under a protocol that the user chooses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import streamlit as st

from kinehub import analysis, zoo
from kinehub.analysis.evaluation.leaderboards import Entry
from kinehub.app import choices
from kinehub.app.messages import warn, working
from kinehub.app.picking import open_splits
from kinehub.app.widgets import arguments, heading, table
from kinehub.core.folds import groups_of
from kinehub.zoo.storage.folders import pinned_name

SMALL = 1000  # clips, up to which the usual architectures are scored unasked
SAVED = "result "
_UNITS = ("subject", "recording", "clip")
_SPLITS = "train, then test"


@dataclass(frozen=True)
class Protocol:
    by: str | None = None  # what the folds keep apart; None for the dataset's own splits
    folds: int = 5
    target: str | None = None

    def score(self, name: str, dataset: str) -> Entry:
        version = pinned_name(name) if name in zoo.list_models() else ""
        return _score(name, dataset, version, **self._settings(name))

    def code(self, name: str, dataset: str | None) -> str:
        return f"analysis.score({name!r}, {dataset!r}{arguments(self._settings(name))})"

    def _settings(self, name: str) -> dict[str, Any]:
        is_folded = self.by and name in zoo.list_architectures()
        folding = {"by": self.by, "folds": self.folds} if is_folded else {}
        return folding | ({"target": self.target} if self.target else {})


@lru_cache(24)
def _score(name: str, dataset: str, _version: str, **settings: Any) -> Entry:
    return analysis.score(name, dataset, **settings)


def pick_protocol(dataset: str | None, target: str | None = None) -> Protocol:
    """By default that of `kinehub evaluate`, or the nearest to it that clips without subjects allow."""
    if dataset is None:
        return Protocol()
    splits = open_splits(dataset)
    first = next(iter(splits.values()))
    usual = groups_of(first)[1] if None in first.subjects else "subject"
    offered = {f"folds by {unit}": unit for unit in _UNITS} | dict.fromkeys(
        [_SPLITS] * ({"train", "test"} <= {*splits})
    )
    with st.sidebar:
        about = "For architectures. Folds by subject are what `kinehub evaluate` uses."
        by = offered[choices.select("Protocol", offered, "protocol", f"folds by {usual}", help=about)]
        return Protocol(by, choices.number("Folds", 2, 100, 5, "folds") if by else 5, target)


@dataclass(frozen=True)
class Contest:
    name: str
    dataset: str | None  # with its revision, if it has been fetched
    wanted: list[str]
    protocol: Protocol

    def entries(self) -> Iterator[dict[str, Entry]]:
        """The saved results, and then again with each further model that has been scored."""
        if self.dataset is None:
            yield {}
            return
        saved = analysis.results_on(self.dataset, analysis.saved_results()[0], self.protocol.target)
        saved, scored = {SAVED + name: entry for name, entry in saved.items()}, dict[str, Entry]()
        yield saved
        for name in self.wanted:
            try:
                with working(f"Scoring {name}"):
                    scored[name] = self.protocol.score(name, self.dataset)
            except (ValueError, OSError) as error:
                warn(f"{name} cannot be scored on this dataset. {error}")
            else:
                yield scored | saved

    def code(self, name: str) -> str:
        if name.startswith(SAVED):
            return f"analysis.load_result({name.removeprefix(SAVED)!r})"
        return f"{self.protocol.code(name, self.dataset)}.result"


def show_leaderboard(contest: Contest) -> tuple[dict[str, Entry], str]:
    """What is known shows at once, and each model joins it when it has been scored. Returns them, and the code."""
    dataset, target, place = contest.dataset or contest.name, contest.protocol.target, st.empty()
    for entries in contest.entries():
        board = analysis.leaderboard(dataset, entries, target)
        with place.container():
            for (protocol,), rows in board.group_by("protocol", maintain_order=True):
                heading(f"{contest.name}: {protocol}")
                table(rows.drop("protocol"))
    if board.is_empty():
        st.info("Nothing has been scored on this dataset. Choose models under “Score here” in the sidebar.")
    else:
        st.caption("Speed is that of predicting, on the machine that scored the model. A card states none.")
    about = f", {target!r}" if target else ""
    lines = [
        f"dataset, entries = {dataset!r}, {{}}",
        *(f"entries[{name!r}] = {contest.protocol.code(name, dataset)}" for name in contest.wanted if name in entries),
        *[f"entries |= analysis.results_on(dataset, analysis.saved_results()[0]{about})"] * bool(contest.dataset),
        f"board = analysis.leaderboard(dataset, entries{about})",
    ]
    return entries, "\n".join(lines)
