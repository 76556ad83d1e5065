"""The Sphinx site: ``sphinx-build -W -c docs . build/site``, run in the project's root.

The root is the source folder, so that a relative link works both in the site and in the repository.
"""

import os

from pygments.lexers import TextLexer
from sphinx.highlighting import lexers

import vrbehavior

project = "vrbehavior"
author = "The vrbehavior contributors"
release = vrbehavior.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]

root_doc = "docs/index"
include_patterns = ["*.md", "docs/**", "modeling/*.md", "analysis_notebooks/*.ipynb"]
exclude_patterns = ["docs/_templates"]
templates_path = ["_templates"]
myst_heading_anchors = 4
lexers["csv"] = TextLexer()  # Pygments has none for CSV

autodoc_typehints = "none"  # the docstrings give the types, in words
add_module_names = False
numpydoc_show_class_members = False

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 600
nb_merge_streams = True  # a progress line rewrites itself
# Without the real data, two notebooks would download them. They are then shown without results.
nb_execution_excludepatterns = [] if os.environ.get("VRBEHAVIOR_DATA") else ["2_*", "4_*"]
os.environ.pop("MPLBACKEND", None)  # the notebooks draw inline

html_theme = "furo"
html_title = "vrbehavior"
html_static_path = ["_static"]
html_css_files = ["tables.css"]
html_extra_path = ["_site"]
html_show_copyright = html_show_sourcelink = False
