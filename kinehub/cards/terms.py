"""The terms that data comes under."""

from collections.abc import Iterable

# Open licences, by their identifier on the Hugging Face Hub.
OPEN = {
    "pddl": "Open Data Commons Public Domain Dedication and License 1.0",
    "cc0-1.0": "Creative Commons Zero 1.0",
    "cc-by-3.0": "Creative Commons Attribution 3.0",
    "cc-by-4.0": "Creative Commons Attribution 4.0",
    "cc-by-sa-4.0": "Creative Commons Attribution-ShareAlike 4.0",
    "cc-by-nc-4.0": "Creative Commons Attribution-NonCommercial 4.0",
    "cc-by-nc-sa-4.0": "Creative Commons Attribution-NonCommercial-ShareAlike 4.0",
    "cdla-permissive-2.0": "Community Data License Agreement, Permissive 2.0",
    "odc-by": "Open Data Commons Attribution License",
    "odbl": "Open Database License",
    "apache-2.0": "Apache License 2.0",
    "mit": "MIT License",
    "bsd-2-clause": "BSD 2-Clause License",
    "bsd-3-clause": "BSD 3-Clause License",
}
RESEARCH_ONLY = "research only, no redistribution"


def identifier(license: str | None) -> str | None:
    """The Hub's spelling of an open licence, such as `cc-by-4.0` for "CC BY 4.0". Other terms stay as they are."""
    spelt = "-".join((license or "").lower().split())
    return spelt if spelt in OPEN else license or None


def is_open(license: str | None) -> bool:
    """Whether the terms are known to allow redistribution."""
    return identifier(license) in OPEN


def in_words(licenses: Iterable[str | None]) -> str:
    return "; ".join(OPEN.get(name, name) if name else "unknown" for name in map(identifier, licenses)) or "unknown"


def hub_license(licenses: Iterable[str | None]) -> str:
    """The one identifier that the Hub accepts for these terms."""
    names = set(map(identifier, licenses))
    if None in names or not names:
        return "unknown"
    return str(*names) if len(names) == 1 and names <= OPEN.keys() else "other"
