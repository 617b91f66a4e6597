"""From two sides to their table: in memory, by blocks or on Dask, and then the rules."""
