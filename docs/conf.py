"""Settings of the site that `make docs` builds with Sphinx."""

import sys
import tomllib
from pathlib import Path

from pygments.lexers import TextLexer

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE / "_site"))

project = "kinehub"
release = tomllib.loads((HERE.parent / "pyproject.toml").read_text("utf-8"))["project"]["version"]
html_title = f"kinehub {release}"

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton", "listings"]
myst_heading_anchors = 4
smartquotes = False  # they would turn an option's two hyphens into a dash

default_role = "literal"  # docstrings mark code as Markdown does
autodoc_typehints = "none"  # the docstrings say in words what each parameter takes
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["_site/style.css"]
html_css_files = ["style.css"]
html_show_copyright = False
html_copy_source = False
copybutton_exclude = ".gp, .go"


def skip_plumbing(app, kind, name, member, skip, options):
    """Leaves out a transform's inner steps, and the `set_..._request` methods that scikit-learn adds."""
    return skip or name in ("apply", "invert") or name.endswith("_request")


def setup(app):
    app.connect("autodoc-skip-member", skip_plumbing)
    app.add_lexer("csv", TextLexer)
