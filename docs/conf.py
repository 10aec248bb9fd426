"""Sphinx settings. From the checkout: `sphinx-build -W docs build/site`."""

import re

project = "fastsplit"
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
html_theme = "furo"
html_title = project
html_show_copyright = False

myst_heading_anchors = 3  # Links to headings then work as they do on GitHub.

autodoc_typehints = "none"  # The docstrings give the types.
autodoc_member_order = "bysource"
# scikit-learn's docstrings link to pages of its own site.
autodoc_inherit_docstrings = False
numpydoc_show_class_members = False


def _link_within_the_site(app, page, source):
    """The site has its own pages for the two files that lie above docs/."""
    source[0] = re.sub(r"\]\(\.\./(?=CHANGELOG|CONTRIBUTING)", "](", source[0])


def setup(app):
    app.connect("source-read", _link_within_the_site)
