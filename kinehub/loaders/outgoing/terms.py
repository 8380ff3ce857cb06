"""Whether the terms of clips allow a push."""

from collections import Counter

from kinehub.cards import terms
from kinehub.cards.contents import SYNTHETIC
from kinehub.core.clips import Clips
from kinehub.core.errors import listed


def with_terms(splits: dict[str, Clips], license: str) -> dict[str, Clips]:
    """The splits, in which rows of unknown terms have these."""
    found = {name for clips in splits.values() for name in clips.column("license")}
    if None not in found and terms.identifier(license) not in map(terms.identifier, found):
        raise ValueError(
            f"The rows already have terms ({terms.in_words(sorted(found))}), which a push does not replace. "
            "Leave the licence out."
        )
    return {
        split: clips.with_columns(license=[own or terms.identifier(license) for own in clips.column("license")])
        for split, clips in splits.items()
    }


def why_not_public(splits: dict[str, Clips]) -> str:
    """Empty if every row is synthetic or under an open licence."""
    barred: Counter[tuple[str, str | None]] = Counter()
    for clips in splits.values():
        if all(map(terms.is_open, set(clips.column("license")))):
            continue
        rows = clips.facts().select(["sources", "license", "history"]).to_pydict().values()
        for sources, license, history in zip(*rows, strict=True):
            if not terms.is_open(license) and not (history and history[0].startswith(SYNTHETIC)):
                barred[f" from {listed(sources, 3)}" * bool(sources), license] += 1
    if not barred:
        return ""
    reasons = [
        f"{count} clips{origin} have " + (f"the terms {license!r}" if license else "unknown terms")
        for (origin, license), count in barred.items()
    ]
    state = f" If the data is yours to license, state its terms (license= or --license): {listed(terms.OPEN, 4)}."
    return (
        f"A public push needs terms that allow redistribution, but {listed(reasons, 4)}. "
        f"Push to a private repository, or drop those clips.{state * any(not license for _, license in barred)}"
    )
