"""From two sides to their table: in memory or on Dask, and then the rules."""
