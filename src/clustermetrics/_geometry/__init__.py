"""Scores without a truth, from the coordinates of the points and their clusters."""
