"""Which clips a model is scored on, and the words that say how they relate to its training."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator

from kinehub.analysis.evaluation.overlap import UNKNOWN_CLIPS, Overlap, overlap
from kinehub.cards.contents import Contents
from kinehub.cards.text import counted
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known
from kinehub.hub.store import origins
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.model import Model

Split = tuple[np.ndarray, np.ndarray]  # training rows and test rows
SYNTHETIC_NOTE = "; synthetic clips"


class AllSeenError(ValueError):
    """Nothing is left to score."""

    def __init__(self, clips: int) -> None:
        super().__init__(
            f"Accuracy cannot be measured, since the model learned from all of these clips ({clips}). "
            "Score it on other clips, or cross-validate its architecture."
        )


def name_protocol(
    model: BaseEstimator, data: Data, split: str | None, words: str | None = None, keep_seen: bool = False
) -> tuple[Clips, Overlap, str]:
    """The clips that a trained model is to be scored on, what it knows of them, and whether their people are new."""
    if isinstance(data, Mapping) and "fps" not in data:  # splits, and not one row
        splits = splits_of(data)
        split = split or ("test" if "test" in splits else "all")
        clips = choose_split(splits, split)
        opening = f"{split} split, " if split in splits else "all splits, " * (len(splits) > 1)
    elif split is None:
        splits, clips, opening = {}, Clips(data), ""
    else:
        raise ValueError(f"Expected a dataset with splits to choose {split!r} from, but got clips. Leave split out.")
    if isinstance(model, Model):
        found = overlap(model, clips, list(splits.values()), keep_seen)
    else:
        found = Overlap(np.zeros(len(clips), bool), UNKNOWN_CLIPS)
    if words is None:
        return clips, found, opening + found.people
    return clips, found, words + f"; {found.people}" * (found.shares_people and found.people not in words)


def choose_split(splits: Mapping[str, Clips], split: str) -> Clips:
    """The split of that name, or for `all` the clips of every split."""
    require_known("split", [*splits, "all"], split)
    chosen = [splits[split]] if split in splits else list(splits.values())
    return chosen[0] if len(chosen) == 1 else Clips(chosen)


def seen_note(seen: np.ndarray, keep_seen: bool = False) -> str:
    verb = "including" if keep_seen else "left out"
    return f"; {verb} {counted(int(seen.sum()), 'clip')} that it learned from" if seen.any() else ""


def inherited(model: Model, clips: Clips) -> tuple[np.ndarray, str]:
    """Whether the model's `init` weights learned from each clip, and a note for the protocol if they saw the data."""
    parent = model.parent()
    if parent is None:
        return np.zeros(len(clips), bool), ""
    parent._require_fit()
    found = overlap(parent, clips)
    if found.seen.all():
        raise AllInheritedError
    known = origins(name for lesson in parent._lessons() for name in lesson.datasets)
    if found.seen.any() or found.shares_people or known & origins(Contents.of({"": clips}).sources):
        return found.seen, f"; starting from weights that saw this dataset ({found.people}){seen_note(found.seen)}"
    return found.seen, ""


class AllInheritedError(ValueError):
    def __init__(self) -> None:
        super().__init__(
            "Accuracy cannot be measured, since the init weights learned from all of these clips. "
            "Start from weights of other data, or leave init out."
        )


def described(clips: Clips, protocol: str) -> tuple[str, str]:
    """The dataset that a result names, and its protocol, which tells of synthetic clips."""
    contents = Contents.of({"": clips})
    if contents.synthetic and SYNTHETIC_NOTE not in f"; {protocol}":  # their sources name real clips
        protocol += SYNTHETIC_NOTE
    return ", ".join(contents.sources), protocol
