"""Choosing how an architecture is scored."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import streamlit as st

from kinehub import analysis, zoo
from kinehub.analysis.evaluation.leaderboards import Entry
from kinehub.app import choices
from kinehub.app.picking import open_splits
from kinehub.app.widgets import arguments
from kinehub.core.folds import groups_of
from kinehub.zoo.storage.folders import pinned_name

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
