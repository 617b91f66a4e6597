"""Every score from its definition, in exact fractions and 50-digit arithmetic.

It shares nothing with the package. A table is a dict from (true, predicted) to a count.
"""

import functools
import math
from collections import Counter
from fractions import Fraction

import mpmath

mp = mpmath.mp.clone()
mp.dps = 50


def table_of(true, pred, weights=None):
    cells = Counter()
    for t, p, w in zip(true, pred, [1] * len(true) if weights is None else weights, strict=True):
        cells[t, p] += w if isinstance(w, int) else Fraction(w)
    return {cell: count for cell, count in cells.items() if count}


def margins(cells):
    rows, columns = Counter(), Counter()
    for (row, column), count in cells.items():
        rows[row] += count
        columns[column] += count
    return rows, columns


def best_matching(cells):
    """Tries every one-to-one map."""
    rows = list({row for row, _ in cells})

    @functools.cache
    def best(position, taken):
        if position == len(rows):
            return 0
        choices = [
            count + best(position + 1, taken | {column})
            for (row, column), count in cells.items()
            if row == rows[position] and column not in taken
        ]
        return max([best(position + 1, taken), *choices])

    return best(0, frozenset())


def real(number):
    number = Fraction(number)
    return mp.mpf(number.numerator) / number.denominator


def entropy(sizes):
    total = sum(sizes)
    return -mp.fsum(real(Fraction(x, total)) * mp.log(real(Fraction(x, total))) for x in sizes)


def expected_mutual_information(row_sizes, column_sizes):
    n = sum(row_sizes)
    total = mp.mpf(0)
    for a, a_times in Counter(row_sizes).items():
        for b, b_times in Counter(column_sizes).items():
            # Terms further from the mean than this are below 1e-60.
            reach = 60 + 20 * int(mp.sqrt(mp.mpf(a * b * (n - a) * (n - b)) / n**3))
            first, last = max(1, a + b - n, a * b // n - reach), min(a, b, a * b // n + reach)
            chance = mp.binomial(a, first) * mp.binomial(n - a, b - first) / mp.binomial(n, b)
            for k in range(first, last + 1):
                total += a_times * b_times * chance * k / n * mp.log(mp.mpf(n * k) / (a * b))
                chance *= mp.mpf((a - k) * (b - k)) / ((k + 1) * (n - a - b + k + 1))
    return total


def mean(a, b, method):
    return {
        "arithmetic": (a + b) / 2,
        "geometric": mp.sqrt(a * b),
        "min": min(a, b),
        "max": max(a, b),
    }[method]


def information_scores(cells, method="arithmetic"):
    rows, columns = margins(cells)
    true, pred, joint = entropy(rows.values()), entropy(columns.values()), entropy(cells.values())
    mutual = true + pred - joint
    mutual = mutual if mutual > 1e-40 else 0
    equal = len(cells) == len(rows) == len(columns)
    h, c = mutual / true if true else 1, mutual / pred if pred else 1
    scores = {
        "mi": mutual,
        "nmi": 1 if equal else mutual and mutual / mean(true, pred, method),
        "homogeneity": h,
        "completeness": c,
        "v_measure": 2 * h * c / (h + c) if h + c else 0,
        "vi": 2 * joint - true - pred,
        "vi_split": joint - true,
        "vi_merge": joint - pred,
    }
    if all(isinstance(count, int) for count in cells.values()):
        chance = expected_mutual_information(list(rows.values()), list(columns.values()))
        room = mean(true, pred, method) - chance
        scores["ami"] = 1 if equal else (mutual - chance) / room if abs(room) > 1e-35 else 0
    return scores


def pair_scores(cells):
    def pairs(sizes):
        return sum(size * (size - 1) // 2 for size in sizes)

    rows, columns = margins(cells)
    both, true, pred = pairs(cells.values()), pairs(rows.values()), pairs(columns.values())
    every = pairs([sum(cells.values())])
    chance = Fraction(true * pred, every or 1)
    precision, recall = Fraction(both, pred) if pred else 1, Fraction(both, true) if true else 1
    return {
        "ari": 1 if both == true == pred else (both - chance) / (Fraction(true + pred, 2) - chance),
        "ri": 1 - Fraction(true + pred - 2 * both, every or 1),
        "fmi": mp.sqrt(real(precision * recall)) if both else 0,
        "pair_precision": precision,
        "pair_recall": recall,
        "pair_f1": 2 * precision * recall / (precision + recall) if precision + recall else 0,
    }


def overlap_scores(cells):
    rows, columns = margins(cells)
    total = sum(cells.values())

    def maxima(side, labels):
        return sum(max(n for cell, n in cells.items() if cell[side] == label) for label in labels)

    precision = sum(Fraction(n * n, columns[c]) for (_, c), n in cells.items()) / total
    recall = sum(Fraction(n * n, rows[r]) for (r, _), n in cells.items()) / total
    shares = best_matching({(r, c): Fraction(n, rows[r]) for (r, c), n in cells.items()})
    return {
        "acc": Fraction(best_matching(cells), total),
        "purity": Fraction(maxima(1, columns), total),
        "inverse_purity": Fraction(maxima(0, rows), total),
        "bcubed_precision": precision,
        "bcubed_recall": recall,
        "bcubed_f1": 2 * precision * recall / (precision + recall),
        "nca": (shares - 1) / (len(rows) - 1) if len(rows) > 1 else len(columns) == 1,
    }


def scores(cells, method="arithmetic"):
    """All the scores that are defined for a table with at least one point."""
    result = overlap_scores(cells) | information_scores(cells, method)
    if "ami" in result:
        result |= pair_scores(cells)
    return {name: float(value) for name, value in result.items()}


def set_scores(cells):
    """The scores beyond "all" that are defined for a table with at least one point."""
    rows, columns = margins(cells)
    total, classes, clusters = sum(cells.values()), len(rows), len(columns)
    groups = max(classes, clusters)

    def ratios(formula):
        return {(r, c): formula(Fraction(n), rows[r], columns[c]) for (r, c), n in cells.items()}

    def macro(values):
        weight = (classes + 1) * math.lcm(*(Fraction(n).denominator for n in cells.values()))
        both = best_matching({cell: weight * n + values[cell] for cell, n in cells.items()})
        return (both - weight * best_matching(cells)) / classes

    def trio(name, precision, recall):
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0
        return {f"{name}_precision": precision, f"{name}_recall": recall, f"{name}_f1": f1}

    f1, iou = ratios(lambda n, a, b: 2 * n / (a + b)), ratios(lambda n, a, b: n / (a + b - n))
    of_larger, ceaf = ratios(lambda n, a, b: n / max(a, b)), best_matching(f1)
    sizes = (sorted(side.values(), reverse=True) for side in (rows, columns))
    chance = Fraction(sum(map(min, *sizes)), total)
    accuracy = Fraction(best_matching(cells), total)
    result = {
        "macro_precision": macro(ratios(lambda n, a, b: n / b)),
        "macro_recall": macro(ratios(lambda n, a, b: n / a)),
        "macro_f1": macro(f1),
        "miou": macro(iou),
        "covering": sum(
            a * max(x for (r, _), x in iou.items() if r == row) for row, a in rows.items()
        )
        / total,
        **trio("ceafe", ceaf / clusters, ceaf / classes),
        "ecs": sum(n * of_larger[cell] for cell, n in cells.items()) / total,
        "npa": (accuracy - Fraction(1, groups)) / (1 - Fraction(1, groups)) if groups > 1 else 1,
        "psi": max(0, (best_matching(of_larger) - chance) / (groups - chance)) if groups > 1 else 1,
    }
    if all(isinstance(count, int) for count in cells.values()):
        equal, links = sum(x == 1 for x in iou.values()), Fraction(total - len(cells))
        both, true, pred = (
            sum(math.comb(n, 2) for n in x.values()) for x in (cells, rows, columns)
        )
        expected = real(Fraction(true * pred, math.comb(total, 2) or 1))
        result |= trio("cluster", Fraction(equal, clusters), Fraction(equal, classes))
        result |= trio(
            "muc", *(links / (total - x) if total > x else 1 for x in (clusters, classes))
        )
        result["pair_jaccard"] = Fraction(both, true + pred - both) if true + pred else 1
        result["afmi"] = (
            1
            if both == true == pred
            else true * pred and (both - expected) / (mp.sqrt(true * pred) - expected)
        )
    return {name: float(value) for name, value in result.items()}


def matched_objects(cells, threshold, strict, background=0):
    """How many pairs are matched, and their sum of IoU."""
    rows, columns = margins(cells)
    iou = {
        (r, c): Fraction(n, rows[r] + columns[c] - n)
        for (r, c), n in cells.items()
        if background not in (r, c)
    }
    weight = len(rows) + 1
    reached = {
        cell: weight + x
        for cell, x in iou.items()
        if x > threshold or (x == threshold and not strict)
    }
    return divmod(best_matching(reached), weight)


GENERAL = list(scores({(0, 0): 1}))
