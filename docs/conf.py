"""The manual as a site: `sphinx-build -W docs build/manual`."""

import clustermetrics

project = "clustermetrics"
release = clustermetrics.__version__
copyright = "2026, the clustermetrics authors"

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "code"  # so that backticks mean in a docstring what they do in a page
smartquotes = False  # which would turn the -- of a flag into a dash

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"  # the docstrings say what is accepted, in words
napoleon_google_docstring = False
napoleon_use_param = False  # or two parameters that share a description would each repeat it
napoleon_use_rtype = False
napoleon_use_ivar = True
maximum_signature_line_length = 200
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False


def setup(app):
    """Pygments has no lexer for CSV, and the pages mark their example files as that."""
    from pygments.lexers.special import TextLexer

    app.add_lexer("csv", TextLexer)
