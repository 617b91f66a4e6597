"""The sums over a table that the formulas draw on. Each is computed once, and only if needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args

from .. import _core
from .._errors import check_choice

AverageMethod = Literal["arithmetic", "geometric", "min", "max"]
_AVERAGE_METHODS = get_args(AverageMethod)
_Result = TypeVar("_Result")


def check_average_method(average_method: object) -> str:
    return check_choice("average_method", average_method, _AVERAGE_METHODS)


class Sums:
    __slots__ = ("_known", "_threads", "average_method", "table", "total")

    def __init__(
        self, table: _core.Table, threads: int, average_method: str = "arithmetic"
    ) -> None:
        self.table = table
        self.total = table.total
        self.average_method = average_method
        self._threads = threads
        self._known: dict[object, Any] = {}

    def get(self, function: Callable[[_core.Table, int], _Result]) -> _Result:
        """The result of a function of the core on this table."""
        if function not in self._known:
            self._known[function] = function(self.table, self._threads)
        result: _Result = self._known[function]
        return result
