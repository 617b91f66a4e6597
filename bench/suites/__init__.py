"""Each suite yields the rows of one table of docs/performance.md."""
