"""What users write about their recordings, in manifests and file names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from unicodedata import normalize

from kinehub.core.arrow import schema
from kinehub.core.errors import listed

OWN_FIELDS = ("label", "subject", "license", "split")
_RESERVED = {*schema.REQUIRED, *schema.OPTIONAL, *schema.PER_FRAME, *schema.EXTRA, "start", "end"} - {*OWN_FIELDS}


def as_columns(facts: Mapping[str, str]) -> dict[str, str]:
    """The facts, renamed where a dataset has another use for that column."""
    return {f"manifest_{name}" if name in _RESERVED else name: text for name, text in facts.items()}


def unify_spellings(rows: Sequence[dict[str, str]]) -> list[str]:
    """Give each label and person its commonest spelling in all the rows, and return a note on each that had several."""
    notes = []
    for name in ("label", "subject"):
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        given = [facts for facts in rows if name in facts]
        for facts in given:
            spellings[_folded(facts[name])][facts[name]] += 1
        usual = {key: max(counts, key=lambda text: (counts[text], text)) for key, counts in spellings.items()}
        for facts in given:
            facts[name] = usual[_folded(facts[name])]
        for key, counts in spellings.items():
            if len(counts) > 1:
                notes.append(f"Took {listed(map(repr, counts))} for one {name}, {usual[key]!r}.")
    return notes


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split())
