"""Sphinx's settings for `make manual`.

The sources are taken from the repository's root, so that links work both there and on the site.
"""

from importlib import metadata

from pygments.lexers import TextLexer
from sphinx.application import Sphinx

project = "Evenface"
release = metadata.version("evenface")

root_doc = "docs/index"
include_patterns = ["docs/**", "*.md"]
exclude_patterns = [".*", "build", "README.md"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # It would turn a flag's two hyphens into a dash.

default_role = "code"
autodoc_typehints = "none"  # The docstrings give the types in users' terms.
autodoc_preserve_defaults = True

html_theme = "furo"
html_title = "Evenface"
html_extra_path = ["index.html"]
html_show_copyright = False
html_copy_source = False


def setup(app: Sphinx) -> None:
    app.add_lexer("csv", TextLexer)
