"""Scores as functions of a table: the last formula and the limit cases of each."""
