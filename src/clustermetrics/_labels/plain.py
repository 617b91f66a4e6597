"""Labels that need no encoding, and about which there is nothing to warn."""

from __future__ import annotations

import sys
from typing import Any

from .. import _core


def unwrapped(true: Any, pred: Any) -> tuple[Any, Any]:
    """The arrays in two lists of integers or in two aligned Series. Others stay as they are."""
    if type(true) is type(pred) is list and (integers := _core.integers_of(true)) is not None:
        return integers, _core.integers_of(pred)
    series = getattr(sys.modules.get("pandas"), "Series", None)
    if type(true) is type(pred) is series and true.index.equals(pred.index):
        return true.values, pred.values
    return true, pred
