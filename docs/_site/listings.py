"""Sphinx directives that list what kinehub holds, so that the catalogue cannot fall behind the code."""

from pygments.lexers import TextLexer
from sphinx.util.docutils import SphinxDirective

from kinehub import zoo
from kinehub.cards.terms import in_words
from kinehub.loaders.catalogue import OWN_DATASETS, builtin, embedded_names
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo import registry
from kinehub.zoo.storage.folders import SHIPPED


def section(name, summary, facts):
    lines = [f"- **{title}:** {text}" for title, text in facts.items() if text]
    return "\n".join([f"# `{name}`", "", summary, "", *lines, ""])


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
        yield f"# `{name}`\n\n```{{eval-rst}}\n.. autoclass:: {model.__module__}.{model.__name__}\n   :members:\n```\n"


class Listing(SphinxDirective):
    """A section for each of the `datasets`, `models` or `architectures`."""

    required_arguments = 1

    def run(self):
        entries = {"datasets": datasets, "models": models, "architectures": architectures}[self.arguments[0]]
        return self.parse_text_to_nodes("\n".join(entries()), allow_section_headings=True)


def setup(app):
    app.add_directive("listing", Listing)
    app.add_lexer("csv", TextLexer)
