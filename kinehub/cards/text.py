"""Renders a card: YAML front matter for the Hugging Face Hub, then Markdown in which users' text stays text."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

import yaml

if TYPE_CHECKING:
    from jinja2 import Environment

_PART = r"(?![\w.-]*(?:\.\.|--))\w(?:[\w.-]{0,94}\w)?"
REPO_ID = re.compile(f"{_PART}/{_PART}", re.A)


class _Dumper(yaml.SafeDumper):
    """Also quotes texts such as the revision 1234567890e2, which are numbers in the Hub's YAML 1.2."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\.?\d[\d_.]*([eE][-+]?\d+)?|0o\d+)$"), list("-+.0123456789")
)


def slug(text: str) -> str:
    """A name of the letters that the Hub allows in an identifier."""
    return "-".join(re.findall(r"\w+(?:\.\w+)*", text, re.A))[:96] or "unnamed"


def literal(value: object) -> str:
    """Markdown that shows the value as it is, on one line."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|^#", r"\\\g<0>", " ".join(str(value).split()))


def link(value: str) -> str:
    """A plain web address as a link, in which escapes would count as letters. Anything else stays text."""
    return f"<{value}>" if re.fullmatch(r"https?://[\w./~%?=#:+-]+", value) else literal(value)


def code(value: object) -> str:
    """An indented code block, which nothing in the value can end."""
    return "\n".join(f"    {line}" for line in str(value).splitlines())


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("kinehub.cards"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"literal": literal, "link": link, "code": code}
    return templates


def front_matter(metadata: dict[str, Any]) -> str:
    return f"---\n{yaml.dump(metadata, Dumper=_Dumper, sort_keys=False)}---\n"


def render(template: str, metadata: dict[str, Any], **fields: Any) -> str:
    front = front_matter({key: value for key, value in metadata.items() if value})
    return f"{front}\n{_templates().get_template(template).render(**fields).strip()}\n"


def body(card: str) -> str:
    """A card without its front matter."""
    return card.split("\n---\n", 1)[-1].strip()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def printable(line: str) -> str:
    """The line without anything that would steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)
