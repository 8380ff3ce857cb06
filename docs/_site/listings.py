"""A Sphinx extension that lists what kinehub holds, so that the catalogue cannot fall behind the code."""

from kinehub import zoo
from kinehub.cards.terms import in_words
from kinehub.loaders.catalogue import OWN_DATASETS, builtin, embedded_names
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo import registry
from kinehub.zoo.storage.folders import SHIPPED


def section(name, summary, facts):
    lines = [f"- **{title}:** {text}" for title, text in facts.items() if text]
    return "\n".join([f"### {name}", "", summary, "", *lines, ""])


def datasets():
    for name in embedded_names():
        manifest = dataset_manifest(name)
        holds = f"{manifest.contents.clips} synthetic {manifest.contents.kind}, installed with kinehub"
        yield section(name, manifest.about.summary, {"Holds": holds, "Terms": in_words(manifest.contents.licenses)})
    for name in sorted(OWN_DATASETS):
        about = builtin(name).about
        facts = {
            "Configs, the default first": ", ".join(f"`{config}`" for config in builtin(name).configs),
            "Home page": about.homepage and f"<{about.homepage}>",
            "Cite": about.citation,
            "Terms": about.terms,
        }
        yield section(name, about.summary, facts)


def models():
    for folder in sorted(SHIPPED.iterdir()):
        model = zoo.load(folder.name)
        data = model.training_
        facts = {
            "Figures": "; ".join(f"{each.metric} {each.value:.3f} ({each.protocol})" for each in model.evaluations_),
            "Size": f"{sum(path.stat().st_size for path in folder.iterdir()) / 1e6:.1f} MB",
            "Terms of the data": in_words(data.licenses),
        }
        yield section(folder.name, f"Trained on {data.clips} {data.kind}, with {len(data.labels)} labels.", facts)


def architectures():
    for name in registry.OWN_ARCHITECTURES:
        model = registry.architecture(name)
        yield f"## {name}\n\n```{{eval-rst}}\n.. autoclass:: {model.__module__}.{model.__name__}\n   :members:\n```\n"


def fill_in(app, page, source):
    """Puts the sections in the place of a line such as `<!-- list the datasets -->`."""
    for entries in (datasets, models, architectures):
        if (mark := f"<!-- list the {entries.__name__} -->") in source[0]:
            source[0] = source[0].replace(mark, "\n".join(entries()))


def setup(app):
    app.connect("source-read", fill_in)
