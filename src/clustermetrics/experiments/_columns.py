"""What each column of a frame of results is. Tables, ranks and plots all ask here.

A column is a key that says which run a row is, a score, a count, or a companion of a score such as
`ari_low`. Our own names are known in any letter case.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from .._scoring.errors import InvalidParameterError
from .._scoring.registry import INTERNAL_METRICS, METRICS

# The sign that makes the best value of a column its highest.
HIGHEST, LOWEST, NO_BEST = 1, -1, 0

RUN_NAMES = ("run", "seed", "fold", "trial", "repeat")
RATES = ("noise", "rate")
# Methods are compared within these, and never averaged over them unasked.
CONDITIONS = ("dataset", *RATES)
CUT_LEVELS = ("height", "threshold")
OBJECT_COUNTS = {"tp": HIGHEST, "fp": LOWEST, "fn": LOWEST}

_KEYS = ("method", *CONDITIONS, *RUN_NAMES, "metric", "value")
_ASIDES = ("error", "settings", "n_clusters", "coverage", "index", "std", "")
_WITHOUT_TRUTH = dict.fromkeys(INTERNAL_METRICS, HIGHEST) | {"davies_bouldin": LOWEST}
_SCORES = {name: HIGHEST if x.higher_is_better else LOWEST for name, x in METRICS.items()}
_SCORES |= _WITHOUT_TRUTH
_DIRECTIONS = _SCORES | OBJECT_COUNTS
_DIRECTIONS |= {f"{name}_score": sign for name, sign in _WITHOUT_TRUTH.items()}  # as scikit-learn
_DIRECTIONS |= dict.fromkeys(
    ("coverage", "n_clusters", "n_points", "n_parts", *CUT_LEVELS), NO_BEST
)
_DIRECTIONS |= dict.fromkeys(("ap", "sq", "pq"), HIGHEST)  # of objects
_COSTS = frozenset({"time", "runtime", "seconds", "loss"})
# As the last word of a name, such as "test accuracy" or "macro-F1".
_GAINS = frozenset(
    {
        "accuracy",
        "precision",
        "recall",
        "f1",
        "fscore",
        "fmeasure",
        "auc",
        "auroc",
        "auprc",
        "iou",
        "dice",
    }
    | {name for name, sign in _SCORES.items() if sign == HIGHEST}
)
COUNTS = ("n_clusters", "n_points", "n_parts", *OBJECT_COUNTS)
_SYNONYMS = {"data_set": "dataset", "noise_rate": "noise", "pur": "purity", "accuracy": "acc"}
_COMPANION = re.compile(r"(.*?)(_std|_low|_high|_p|)", re.DOTALL)


def _parts(column: object) -> tuple[str, str]:
    """A name in its plainest spelling, and its ending if it has that of a companion."""
    name = re.sub(r"\s*\(%\)", "", str(column).strip().lower())
    found = _COMPANION.fullmatch(re.sub(r"[\s\-\N{EN DASH}]+", "_", name))
    assert found
    return _SYNONYMS.get(found[1], found[1]), found[2]


def plain_name(column: object) -> str:
    return "".join(_parts(column))


def standard_name(column: object) -> str:
    """Keys and the metrics get our spelling. Other columns keep their names."""
    base, ending = _parts(column)
    is_ours = base in METRICS or (base in (*_KEYS, *_ASIDES) and ending in ("", "_std"))
    return base + ending if is_ours else str(column).strip()


def find(name: object, columns: Collection[str]) -> str | None:
    """The column that a name means, in any spelling that fits just one."""
    if (standard := standard_name(name)) in columns:
        return standard
    spellings = RATES if standard in RATES else [plain_name(name)]
    alike = [column for column in columns if plain_name(column) in spellings]
    return alike[0] if len(alike) == 1 else None


def require(names: str | Iterable[str], columns: Collection[str]) -> list[str]:
    """The columns that these names mean, each once."""
    found = []
    for name in listed(names):
        if (column := find(name, columns)) is None:
            raise InvalidParameterError(
                f"results has no column {standard_name(name)!r}. It has {', '.join(columns)}."
            )
        found.append(column)
    return list(dict.fromkeys(found))


def listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def conditions(columns: Collection[str], scores: Collection[str]) -> list[str]:
    """A rate that is asked for as a score is no condition."""
    return [name for name in CONDITIONS if name in columns and name not in scores]


def is_our_score(column: object) -> bool:
    return plain_name(column) in _SCORES


def deviation_of(score: str, columns: Collection[str]) -> str | None:
    return find(f"{score}_std", columns)


def interval_of(score: str, columns: Collection[str]) -> list[str]:
    """The columns of the low and the high end, if there are both."""
    low, high = (find(f"{score}_{end}", columns) for end in ("low", "high"))
    return [low, high] if low and high else []


def companions_of(score: str, columns: Collection[str]) -> list[str]:
    """The columns that are shown as part of a score."""
    return [x for x in (deviation_of(score, columns), *interval_of(score, columns)) if x]


def is_companion(column: str, columns: Collection[str]) -> bool:
    """A name such as `top_p` is one only beside a column `top`."""
    base, ending = _parts(column)
    if ending in ("", "_std"):
        return bool(ending)
    return base in _SCORES or base in map(plain_name, columns)


def may_be_score(column: str, columns: Collection[str]) -> bool:
    """Whether a column that holds numbers is shown unasked."""
    base, ending = _parts(column)
    if column in (*_KEYS, *_ASIDES) or base + ending in CUT_LEVELS or ending == "_std":
        return False
    if not ending or not (score := find(base, columns)):
        return True
    return ending != "_p" and column not in interval_of(score, columns)


def direction(column: str, columns: Collection[str] = ()) -> int:
    """A column has a best only if its name tells which end that is."""
    if is_companion(column, columns):
        return NO_BEST
    name = plain_name(column)
    if name in _DIRECTIONS:
        return _DIRECTIONS[name]
    words = re.findall(
        "[a-z][a-z0-9]*", re.sub(r"^f_(?=score|measure)", "f", name).removesuffix("_score")
    )
    is_cost = not _COSTS.isdisjoint(re.findall("[a-z]+", name))
    is_gain = not _GAINS.isdisjoint(words[-1:])
    return HIGHEST * is_gain + LOWEST * is_cost


def is_never_ranked(column: str, columns: Collection[str]) -> bool:
    """As a count is, which no one need give a direction."""
    return is_companion(column, columns) or _DIRECTIONS.get(plain_name(column)) == NO_BEST


def directions(
    columns: Collection[str],
    lower_is_better: str | Iterable[str],
    higher_is_better: str | Iterable[str],
) -> dict[str, int]:
    """Of every column."""
    named: dict[str, int] = {}
    for argument, names, sign in (
        ("lower_is_better", lower_is_better, LOWEST),
        ("higher_is_better", higher_is_better, HIGHEST),
    ):
        for name in listed(names):
            column = find(name, columns)
            if column is None:
                raise InvalidParameterError(
                    f"{argument} has {name!r}, which names no column of results. It has "
                    f"{', '.join(columns)}."
                )
            if named.setdefault(column, sign) != sign:
                raise InvalidParameterError(
                    f"lower_is_better and higher_is_better both have {name!r}."
                )
    return {column: direction(column, columns) for column in columns} | named


def scale_of(column: str) -> str:
    """Columns of one scale can share an axis. Those that are not known have their own."""
    name = plain_name(column)
    if name in METRICS:
        return METRICS[name].unit or "share"
    if name in OBJECT_COUNTS:
        return "objects"
    return "share" if name in _GAINS or name in ("ap", "sq", "pq") else name
