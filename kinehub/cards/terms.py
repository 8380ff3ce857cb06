"""The terms that data comes under."""

import re
from collections.abc import Iterable

from kinehub.cards.text import slug

# Open licences, by their identifier on the Hugging Face Hub.
OPEN = {
    "pddl": "Open Data Commons Public Domain Dedication and License 1.0",
    "cc0-1.0": "Creative Commons Zero 1.0",
    "cc-by-3.0": "Creative Commons Attribution 3.0",
    "cc-by-4.0": "Creative Commons Attribution 4.0",
    "cc-by-sa-3.0": "Creative Commons Attribution-ShareAlike 3.0",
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
FILE = "LICENSE"
HEADING = "Terms, as the card README.md states them"


def identifier(license: str | None) -> str | None:
    """The Hub's spelling of an open licence, such as `cc-by-4.0` for "CC BY 4.0". Other terms stay as they are."""
    spelt = "-".join((license or "").lower().split())
    return spelt if spelt in OPEN else license or None


def is_open(license: str | None) -> bool:
    """Whether the terms are known to allow redistribution."""
    return identifier(license) in OPEN


def in_words(licenses: Iterable[str | None]) -> str:
    return "; ".join(OPEN.get(name, name) if name else "unknown" for name in map(identifier, licenses)) or "unknown"


def hub_license(licenses: Iterable[str | None]) -> dict[str, str]:
    """The card's metadata for these terms. Those that the Hub has no identifier for need a name and a file."""
    names = set(map(identifier, licenses))
    if None in names or not names:
        return {"license": "unknown"}
    if len(names) == 1 and names <= OPEN.keys():
        return {"license": str(*names)}
    name = slug(" and ".join(sorted(map(str, names)))).lower().replace("_", "-")
    return {"license": "other", "license_name": name, "license_link": FILE}


def license_files(card: str) -> dict[str, bytes]:
    """The file that a card links to for its terms, if it does, which repeats the card's lines on them."""
    if f"\nlicense_link: {FILE}\n" not in card:
        return {}
    lines = re.findall(r"^- (?:Terms|Licence|Makers|Cite|Home)\b.*", card, re.M)
    return {FILE: re.sub(r"\\(.)", r"\1", "\n".join([HEADING, "", *lines, ""])).encode()}
