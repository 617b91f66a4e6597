"""Names that count as two, but were more likely meant as one."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from .._base.errors import warn
from .._base.scalars import as_number


def warn_of_lookalikes(texts: Iterable[str], owner: str, kind: str) -> None:
    """Text is taken as written, but "Oak" beside "oak", or "1" beside "1.0", is often a slip."""
    seen: dict[object, str] = {}
    for text in texts:
        plain = unicodedata.normalize("NFKC", text).casefold().strip()
        number = as_number(plain)
        if (other := seen.setdefault(plain if number is None else number, text)) != text:
            warn(f"{owner} has both {other!a} and {text!a}, which count as two {kind}.")
            return
