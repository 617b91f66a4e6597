"""A bar for long work."""

from __future__ import annotations

import contextlib
import importlib.util
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .._support.libraries import import_extra
from .points import OnProgress

_SECONDS_BEFORE_BAR = 2


@contextlib.contextmanager
def progress_bar(name: str, *, wanted: bool) -> Iterator[OnProgress]:
    is_terminal = getattr(sys.stderr, "isatty", bool)()
    if not (wanted and is_terminal and importlib.util.find_spec("tqdm")):
        yield None
        return
    shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    tqdm: Callable[..., Any] = import_extra("tqdm", "experiments").tqdm
    with tqdm(desc=name, total=1, delay=_SECONDS_BEFORE_BAR, leave=False, bar_format=shape) as bar:
        yield lambda done, expected: bar.update(
            max(0, min(1, done / (expected or math.inf)) - bar.n)
        )
