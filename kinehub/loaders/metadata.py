"""What users write about their recordings, in manifests and file names."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from unicodedata import normalize

from kinehub.core.arrow import schema
from kinehub.core.clip import Clip
from kinehub.core.errors import listed

OWN_FIELDS = ("label", "subject", "license", "split")
_RESERVED = {*schema.REQUIRED, *schema.OPTIONAL, *schema.PER_FRAME, *schema.EXTRA, "start", "end"} - {*OWN_FIELDS}
_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python keeps the bytes of a name that are not UTF-8
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)


def as_columns(metadata: Mapping[str, str]) -> dict[str, str]:
    """The metadata, renamed where a dataset has another use for that column."""
    return {f"manifest_{name}" if name in _RESERVED else name: text for name, text in metadata.items()}


def unify_spellings(rows: Sequence[dict[str, str]], established: Sequence[Mapping[str, str]] = ()) -> list[str]:
    """Give each label and person its `established` or else its commonest spelling. Returns a note on each change."""
    notes = []
    for name in ("label", "subject"):
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        given = [row for row in rows if name in row]
        for row in given:
            spellings[_folded(row[name])][row[name]] += 1
        usual = {key: max(counts, key=lambda text: (counts[text], text)) for key, counts in spellings.items()}
        usual |= {_folded(row[name]): row[name] for row in established if name in row}
        for row in given:
            row[name] = usual[_folded(row[name])]
        for key, counts in spellings.items():
            variants = dict.fromkeys([*counts, usual[key]])
            if len(variants) > 1:
                notes.append(f"Took {listed(map(repr, variants))} for one {name}, {usual[key]!r}.")
    return notes


def by_split(clips: Sequence[Clip]) -> dict[str, list[Clip]]:
    """The clips under the split that is taken out of their `extra`, or else under `train`."""
    splits = defaultdict(list)
    for clip in clips:
        splits[clip.extra.pop("split", "train")].append(clip)
    return dict(splits)


def readable(path: str) -> str:
    """A file's name as it looks. macOS stores accents apart from their letters, and old archives use Latin-1."""
    decoded = _UNDECODED.sub(lambda byte: os.fsencode(byte[0]).decode("cp1252", "replace"), path)
    return normalize("NFC", decoded)


def is_total(row: Mapping[str, str], file: str) -> bool:
    """Whether a manifest's row sums up the others: its `file`, or without one any cell, is "Total" or the like."""
    return any(_TOTAL.fullmatch(cell) for cell in ([file] if file else row.values()))


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split())
