"""Scores beyond two labelings: every cut of a tree, a sampled truth, and objects in images."""
