"""Edits of pieces. Each names its piece by its frames, and does nothing if that is gone: a second click is harmless."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.recording import Piece, Recording
from kinehub.analysis.projects.review import Checked, Listed


def move(project: Project, checked: Checked, piece: Piece, start: int, end: int) -> None:
    if not 0 <= start < end <= checked.findings.frames:
        raise ValueError("A piece must end after it starts, and within its recording. To drop it, delete it.")
    _edit(project, checked, piece, "move a piece of", lambda own, *later: [own._replace(start=start, end=end), *later])


def split(project: Project, checked: Checked, piece: Piece) -> None:
    middle = (piece.start + piece.end) // 2

    def halves(own: Piece, *later: Piece) -> list[Piece]:
        return [own._replace(end=middle), own._replace(start=middle), *later]

    if middle > piece.start:
        _edit(project, checked, piece, "split a piece of", halves)


def join(project: Project, checked: Checked, piece: Piece) -> None:
    """Make one piece of this, the next, and whatever lies between."""

    def joined(own: Piece, other: Piece | None = None, *later: Piece) -> list[Piece]:
        return [own._replace(end=max(own.end, other.end), label=own.label or other.label), *later] if other else [own]

    _edit(project, checked, piece, "join two pieces of", joined)


def delete(project: Project, checked: Checked, piece: Piece) -> None:
    _edit(project, checked, piece, "delete a piece of", lambda _, *later: list(later))


def add(project: Project, checked: Checked) -> None:
    """Make a piece of the longest stretch that has none."""
    gap = longest_gap(checked)
    if gap:
        project.change([checked.file], "add a piece to", lambda now: _with(now, checked, lambda old: [*old, gap]))


def longest_gap(checked: Checked) -> Piece | None:
    gaps, reached = [], 0
    for start, end, *_ in [*checked.pieces, Piece(checked.findings.frames, 0)]:
        if start > reached + 1:
            gaps.append(Piece(reached, start))
        reached = max(reached, end)
    return max(gaps, key=lambda gap: gap.end - gap.start, default=None)


def label(project: Project, checked: Checked, piece: Piece, text: str) -> None:
    """The label of a recording that is not cut is that of its file."""
    text = " ".join(text.split())
    if not checked.is_cut and not piece.label:
        return project.state([checked.file], "label", text)
    return _edit(project, checked, piece, "label a piece of", lambda own, *later: [own._replace(label=text), *later])


def accept_proposals(project: Project, proposals: Sequence[tuple[Listed, str]]) -> None:
    """Give pieces a model's labels, as one edit. Whatever a person says of them, before or after, holds instead."""
    checked = {listed.checked.file: listed.checked for listed, _ in proposals}
    labels: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for listed, text in proposals:
        labels[listed.checked.file][listed.piece.start, listed.piece.end] = text

    def edited(now: Recording) -> Recording:
        def proposed(old: list[Piece]) -> list[Piece]:
            return [each._replace(proposal=labels[now.file].get(each[:2], each.proposal)) for each in old]

        return _with(now, checked[now.file], proposed)

    project.change(list(checked), "accept the proposals for", edited)


def _edit(project: Project, checked: Checked, piece: Piece, description: str, new: Callable[..., list[Piece]]) -> None:
    """`new` takes the piece and all later ones, as they are now, and returns what takes their place."""

    def edited(old: list[Piece]) -> list[Piece]:
        spans = [each[:2] for each in old]
        if piece[:2] not in spans:
            return old
        index = spans.index(piece[:2])
        return old[:index] + new(*old[index:])

    project.change([checked.file], description, lambda now: _with(now, checked, edited))


def _with(now: Recording, checked: Checked, edited: Callable[[list[Piece]], list[Piece]]) -> Recording:
    """The recording with other pieces, unless it has been read or cut anew since it was checked."""
    then, frames = checked.recording, checked.findings.frames
    if (now.stored, now.reading, now.way) != (then.stored, then.reading, then.way):
        return now
    old = now.pieces(frames, checked.findings.pieces)
    new = sorted({piece[:2]: piece for piece in reversed(edited(old))}.values())
    return now if new == old else replace(now, corrected=now.corrected | {now.way: (frames, new)})
