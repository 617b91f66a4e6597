"""Plumbing for the folders above the scoring: optional libraries, pickles, writes, docstrings."""
