"""Pickles that name only public paths, and so outlive any move of the private modules."""

import importlib
from typing import Any, SupportsIndex

_PACKAGE = "clustermetrics"


def _blank(name: str) -> Any:
    """An instance of a public class, which the pickle then fills. Stored pickles call this."""
    return object.__new__(getattr(importlib.import_module(_PACKAGE), name))


class _WrittenId(str):
    """An id from a file, which equals whatever is written so. Stored pickles name this."""

    __slots__ = ()


_blank.__module__ = _WrittenId.__module__ = _PACKAGE


class PickledByPublicName:
    __slots__ = ()

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        reduced = super().__reduce_ex__(2)
        is_ours = type(self).__module__.startswith(f"{_PACKAGE}.")  # and not a user's subclass
        return (_blank, (type(self).__name__,), *reduced[2:]) if is_ours else reduced
