"""The one way in: from any arguments to plain Labels of the same points, and so to a table.

foreign, arrow, containers, numeric, vectors    other libraries' labels, numbers and vectors
ids, members                 points that are known by id
column, names                a Column, and the rule for the names that it carries
dask_order, arguments        from an argument to a Column, and into memory
empty_rows, join             the one join
by_blocks, on_dask, tabulate    from two arguments to their Table
from_files, partition        Partition, and the columns of files
"""
