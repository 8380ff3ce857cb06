"""Carries what a user wrote into a model's card over to the card that replaces it."""

import re
from difflib import SequenceMatcher
from typing import Any

import yaml

_HEADING = "## Notes"
_MEASURED = ("model-index", "base_model")  # metadata that describes the replaced weights


def with_notes(new: str, found: str, generated: str) -> str:
    """The `new` card, with whatever the `found` one has beyond the card that was `generated` for its model."""
    (_, new_text), (metadata, text), (old_metadata, old_text) = map(_split, (new, found, generated))
    edited = {
        key: entry
        for key, entry in _entries(found).items()
        if metadata.get(key) != old_metadata.get(key) and key in metadata and key not in _MEASURED
    }
    new = "\n".join(["---", *(_entries(new) | edited).values(), "---", new_text])
    text, _, earlier_notes = text.partition(f"\n{_HEADING}\n")
    lines = text.splitlines()
    changes = SequenceMatcher(None, old_text.splitlines(), lines, autojunk=False).get_opcodes()
    blocks = ["\n".join(lines[start:end]) for change, _, _, start, end in changes if change != "equal"]
    notes = [block.strip("\n") for block in (*blocks, earlier_notes) if block.strip()]
    return "\n\n".join([new.rstrip("\n"), _HEADING, *notes]) + "\n" if notes else new


def _entries(card: str) -> dict[str, str]:
    """The metadata's entries as they were written, since writing them anew would drop the quotes of revisions."""
    header = card.partition("\n---\n")[0].removeprefix("---\n")
    return {entry.partition(":")[0].strip("'\""): entry for entry in re.split(r"\n(?=[\w'\"][^\n]*:)", header)}


def _split(card: str) -> tuple[dict[str, Any], str]:
    """A card's metadata and its text. Metadata that cannot be read counts as text, so that it is kept."""
    header, fence, text = card.partition("\n---\n")
    try:
        metadata = yaml.safe_load(header) if fence and header.startswith("---") else None
    except yaml.YAMLError:
        metadata = None
    return (metadata, text) if isinstance(metadata, dict) else ({}, card)
