"""Comparing methods: from predictions, or from the methods themselves, to the table in a paper.

`compute_clustering_metrics` and `add_noise` need NumPy alone. The rest need the extra
`experiments`.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from ._compare import agreement, compare, compute_clustering_metrics
    from ._noise import add_noise
    from ._protocol import run
    from ._rank import rank
    from ._summary import summarize

__all__ = [
    "add_noise",
    "agreement",
    "compare",
    "compute_clustering_metrics",
    "rank",
    "run",
    "summarize",
]


# Each is imported when first named, since every command needs this folder for its tables alone.
_MODULES = {"add_noise": "_noise", "rank": "_rank", "run": "_protocol", "summarize": "_summary"}


def __getattr__(name: str) -> _typing.Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _importlib.import_module(f"{__name__}.{_MODULES.get(name, '_compare')}")
    return globals().setdefault(name, getattr(module, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
