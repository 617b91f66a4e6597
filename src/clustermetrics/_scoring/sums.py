"""The sums over a table that the formulas draw on. Each is computed once, and only if needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from .. import _core

_Result = TypeVar("_Result")
# Near the smallest floats, products of counts lose their digits.
_MIN_TOTAL = 1e-290


class Sums:
    __slots__ = ("_known", "average_method", "table", "threads", "total")

    def __init__(
        self,
        table: _core.Table,
        threads: int,
        average_method: str = "arithmetic",
        known: dict[object, Any] | None = None,
    ) -> None:
        """`known` is where a table keeps its sums from one call to the next."""
        self.table = table
        self.total = table.total
        if type(self.total) is float and 0 < self.total < _MIN_TOTAL:
            raise ValueError(f"The total weight is below the limit of {_MIN_TOTAL}. Scale it up.")
        self.average_method = average_method
        self.threads = threads
        self._known: dict[object, Any] = {} if known is None else known

    def get(self, function: Callable[[_core.Table, int], _Result]) -> _Result:
        """The result of a function of the core on this table."""
        result: _Result | None = self._known.get(function)
        if result is None:
            result = self._known[function] = function(self.table, self.threads)
        return result

    def matched(self, ratio: _core.Ratio, *, counts_first: bool) -> _core.RatioMatch:
        """The matching with the largest sum of this ratio; or among those that reach ACC."""
        key = ratio, counts_first
        if key not in self._known:
            self._known[key] = _core.match_ratios(self.table, self.threads, ratio, counts_first)
        result: _core.RatioMatch = self._known[key]
        return result
