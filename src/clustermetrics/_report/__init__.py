"""What `experiments`, `plot` and the command line share to present results."""
