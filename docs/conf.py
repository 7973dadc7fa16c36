"""Sphinx's settings for `make manual`.

The sources are taken from the repository's root, so that links work both there and on the site.
"""

from importlib import metadata

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml
from pygments.lexers import TextLexer
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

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
autodoc_member_order = "bysource"

html_theme = "furo"
html_title = "Evenface"
html_extra_path = ["index.html"]
html_show_copyright = False
html_copy_source = False
html_math_renderer = "mathml"


def write_mathml(page: HTML5Translator, formula: nodes.Element) -> None:
    """Browsers draw MathML themselves, whereas Sphinx's default needs a script from the web."""
    page.body.append(tex2mathml(formula.astext(), as_block=isinstance(formula, nodes.math_block)))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.add_lexer("csv", TextLexer)
