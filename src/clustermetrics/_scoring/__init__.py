"""Arrays and lists in, scores out. It needs NumPy and the core alone.

Read it in this order, in which each file builds on those before it:

    types, errors, values    the vocabulary: arrays, messages, and when two labels are equal
    options, threads         Options, checked once
    labels                   Labels: a key for each point, and the way back
    table                    Table: the core's counts with their labels
    checks, forms            what is refused
    fates, count             from Labels and Options to a Table
    sums                     what the formulas draw on
    pairs, information, overlap, sets    the formulas
    registry                 each Metric by its name
"""
