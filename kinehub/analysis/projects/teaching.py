"""Teaching by example: labels proposed for a project's pieces, from those that a person has labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinehub import zoo
from kinehub.analysis.projects.findings import read_file
from kinehub.analysis.projects.recording import Reading
from kinehub.analysis.projects.review import Listed, Review
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_rows
from kinehub.core.progress import progress
from kinehub.zoo.base.model import UNFAMILIAR
from kinehub.zoo.base.resemblance import Resemblance
from kinehub.zoo.encoders.cutting import has_limbs, standard_points

_NEW_SHARE = 0.1  # of the examples: more new answers than this, and it is worth learning again
_PIECES_PER_ANSWER = 300  # where there are more to judge again, it waits for several answers
_COPIES = 2000  # fewer than for a model that is kept, since someone is waiting


class Proposal(NamedTuple):
    label: str  # the nearest one
    certainty: float  # from 0 to 1
    is_familiar: bool  # whether the piece is like that label's examples


@dataclass(frozen=True)
class Lesson:
    """The examples that were learned from, and what follows for the other pieces; each by the piece's `_key`."""

    examples: dict[tuple, str]
    proposals: dict[tuple, Proposal | None]  # None where too little of the body is seen

    def news(self, review: Review) -> int:
        """How many answers have been given or changed since."""
        return len({key for key, _ in self.examples.items() ^ _examples(review).items()})

    def is_stale(self, review: Review) -> bool:
        """Whether a class or a piece has come or gone, or many answers."""
        examples = _examples(review)
        return (
            set(examples.values()) != set(self.examples.values())
            or self.news(review) > max(_NEW_SHARE * len(examples), len(self.proposals) / _PIECES_PER_ANSWER)
            or any(_key(each) not in self.proposals for each in untaught(review))
        )

    def questions(self, review: Review) -> list[tuple[Listed, Proposal]]:
        """The pieces that no person has labelled, the least certain first. Accepted proposals come last."""
        pairs = [(each, self.proposals.get(_key(each))) for each in untaught(review)]
        questions = [(each, found) for each, found in pairs if found]
        return sorted(questions, key=lambda pair: (is_accepted(*pair), pair[1].certainty))


def is_accepted(listed: Listed, proposal: Proposal) -> bool:
    """Whether the piece has the label that is proposed for it now."""
    return proposal.is_familiar and proposal.label == listed.label


def untaught(review: Review) -> list[Listed]:
    """The pieces with limbs whose label, if they have one, is a model's."""
    return [each for each in review.listed if each.checked.findings.has_limbs and not each.is_example]


def learn(review: Review) -> Lesson:
    """Fit `transfer` to the examples. With one class so far, only the likeness to it is judged."""
    examples, others = _examples(review), untaught(review)
    proposals: dict[tuple, Proposal | None] = dict.fromkeys(map(_key, others))
    if others and set(examples.values()) - {UNFAMILIAR}:
        _, taught = _bodies(review, [each for each in review.listed if _key(each) in examples])
        seen, asked = _bodies(review, others)
        if taught and asked:
            proposals |= zip(map(_key, seen), _propose(Clips(taught), Clips(asked)), strict=True)
    return Lesson(examples, proposals)


def _propose(taught: Clips, asked: Clips) -> list[Proposal]:
    classes = sorted(set(taught.labels) - {UNFAMILIAR})
    if len(classes) > 1:
        model = zoo.create("transfer", copies=_COPIES).fit(taught)
        classes, (probabilities, novelty) = list(model.classes_), model.assess(asked)
    else:
        taught = taught[taught.labels != UNFAMILIAR]
        likeness = Resemblance.learn(taught, np.zeros(len(taught), int))
        novelty = map_rows(lambda batch: likeness.novelty(batch, np.zeros(len(batch), int)), asked, "Comparing")
        probabilities = np.ones((len(asked), 1))
    certainty = probabilities.max(axis=1) * np.clip(1 - novelty**2 / 2, 0, 1)
    nearest = [str(classes[code]) for code in probabilities.argmax(axis=1)]
    return list(map(Proposal, nearest, certainty.tolist(), (novelty <= 1).tolist()))


def _key(listed: Listed) -> tuple:
    recording = listed.checked.recording
    return recording.stored, recording.reading, listed.piece.start, listed.piece.end


def _examples(review: Review) -> dict[tuple, str]:
    return {_key(each): each.label for each in review.listed if each.is_example and each.checked.findings.has_limbs}


def _bodies(review: Review, pieces: Sequence[Listed]) -> tuple[list[Listed], list[Clip]]:
    """The pieces in which the limbs are seen, and a clip of the encoder's points for each."""
    clips = []
    for number, (checked, piece, columns) in enumerate(progress(pieces, "Reading")):
        whole = _body(review.project.path(checked.recording), checked.recording.reading)
        named: dict[str, Any] = {"id": str(number), "label": columns.get("label"), "subject": columns.get("subject")}
        clips.append(replace(whole, values=whole.values[piece.start : piece.end], **named))
    rows = np.flatnonzero(map_rows(has_limbs, Clips(clips), "Checking clips")).tolist()
    return [pieces[row] for row in rows], [clips[row] for row in rows]


@lru_cache(4096)
def _body(path: Path, reading: Reading) -> Clip:
    """Small enough to keep for every recording, and alike whatever its skeleton."""
    clip = read_file(path, reading)[0]
    points = standard_points(Clips(clip).batch(), persons=1)
    return Clip(np.array(points.values), points.joints, clip.fps, "m" if clip.unit == "m" else None, "z", clip.anchor)
