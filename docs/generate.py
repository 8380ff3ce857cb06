"""Writes the two generated pages: the API reference from docstrings, and the catalogue from the cards."""

import inspect
import re
from pathlib import Path
from textwrap import indent

import kinehub
from kinehub import zoo
from kinehub.cards.terms import in_words
from kinehub.loaders.catalogue import OWN_DATASETS, builtin, embedded_names
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo import registry
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.generator import Generator
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.storage.folders import SHIPPED
from kinehub.zoo.video.base import VideoModel

NOTICE = "Written by `make docs`; edit the source, not this page."


def signature(item):
    parameters = inspect.signature(item).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")]
    return str(inspect.Signature(plain))


def entry(name, item, with_members=True):
    if not callable(item):
        return [f"### `{name}`", ", ".join(f"`{value}`" for value in item)]
    lines = [f"### `{name}`", f"```py\n{name}{signature(item)}\n```", markdown(own_doc(item))]
    members = [member(*pair) for pair in vars(item).items()] if inspect.isclass(item) and with_members else []
    return [*lines, "\n".join(filter(None, members))]


def own_doc(item):
    doc = inspect.cleandoc(item.__doc__ or "")
    return "" if doc.startswith(f"{getattr(item, '__name__', '')}(") else doc  # a dataclass's automatic one


def markdown(doc):
    """A NumPy-style docstring, with its sections as lists and its examples as code."""
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", doc, flags=re.M)
    blocks = [summary.strip()]
    for title, body in zip(sections[::2], map(str.strip, sections[1::2]), strict=True):
        if title == "Examples":
            blocks.append(f"```pycon\n{body}\n```")
        elif title == "Notes":
            blocks.append(body)
        else:
            entries = re.findall(r"^(\S.*)((?:\n .*)*)", body, re.M)
            lines = [f"- `{name}`: {' '.join(text.split())}".removesuffix(": ") for name, text in entries]
            blocks.append("\n".join([f"{title}:", *lines]))
    return "\n\n".join(blocks)


def member(name, item):
    function = inspect.unwrap(getattr(item, "fget", None) or getattr(item, "func", None) or item)
    if name.startswith(("_", "set_")) or name in ("apply", "invert") or not inspect.isfunction(function):
        return ""
    called = signature(function) if callable(item) or isinstance(item, classmethod) else ""
    doc = indent(markdown(own_doc(function)), "  ").lstrip()
    return f"- `.{name}{called}`" + (f": {doc}" if doc else "")


def reference():
    blocks = ["# API reference", NOTICE]
    for package in (kinehub, kinehub.transforms, zoo, kinehub.analysis, kinehub.plots, kinehub.perception):
        blocks += [f"## {package.__name__}", package.__doc__]
        for name in package.__all__:
            if not inspect.ismodule(item := getattr(package, name)):
                blocks += entry(name, item)
    blocks += ["## What models share"]
    for base in (Model, Classifier, Regressor, Generator, VideoModel):
        blocks += [f"### `{base.__name__}`", entry("", base)[-1]]
    blocks += ["## Architectures", "`zoo.create(name, **settings)` takes these."]
    for name in registry.OWN_ARCHITECTURES:
        blocks += entry(name, registry.architecture(name))
    return blocks


def table(heading, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def catalogue():
    datasets = []
    for name in embedded_names():
        contents = dataset_manifest(name).contents
        holds = f"{contents.clips} synthetic {contents.kind}, embedded. {dataset_manifest(name).about.summary}"
        datasets.append([f"`{name}`", holds, "", "", in_words(contents.licenses)])
    for name in OWN_DATASETS:
        about, configs = builtin(name).about, ", ".join(f"`{config}`" for config in builtin(name).configs)
        datasets.append([f"[`{name}`]({about.homepage})", about.summary, configs, about.citation, about.terms])
    models = []
    for name in sorted(folder.name for folder in SHIPPED.iterdir()):
        model = zoo.load(name)
        figures = "; ".join(f"{each.metric} {each.value:.3f} ({each.protocol})" for each in model.evaluations_)
        size = sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) / 1e6
        trained_on = f"{model.training_.clips} {model.training_.kind}, {len(model.training_.labels)} labels"
        link = f"[`{name}`](../kinehub/zoo/weights/{name}/README.md)"
        models.append([link, trained_on, figures, f"{size:.1f}", in_words(model.training_.licenses)])
    return [
        "# Catalogue",
        f"{NOTICE} `kinehub info NAME` shows the whole card.",
        "## Datasets",
        table(["name", "holds", "configs, the default first", "cite", "terms"], datasets),
        "## Shipped models",
        table(["name", "trained on", "figures", "MB", "terms of the data"], models),
    ]


def pages():
    made = {"api.md": reference(), "catalogue.md": catalogue()}
    return {name: "\n\n".join(filter(None, blocks)) + "\n" for name, blocks in made.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
