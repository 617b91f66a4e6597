"""Several predictions, each with a name."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from .._base.errors import InvalidParameterError
from .._report.tidy import column_names


def named_predictions(predictions: Any) -> list[tuple[Hashable, Any]]:
    if isinstance(predictions, Mapping) or (
        hasattr(predictions, "columns") and hasattr(predictions, "items")
    ):
        named = list(predictions.items())
    elif hasattr(predictions, "columns"):
        named = [(name, predictions[name]) for name in column_names(predictions)]
    else:
        raise InvalidParameterError(
            "predictions must be a mapping from names to labels, or a DataFrame, not "
            f"{type(predictions).__name__}."
        )
    if not named:
        raise ValueError("predictions is empty.")
    return named


@contextlib.contextmanager
def naming_prediction(name: Hashable) -> Iterator[None]:
    """Within this, an error says which prediction caused it."""
    try:
        yield
    except ValueError as error:
        kind = InvalidParameterError if isinstance(error, TypeError) else ValueError
        raise kind(f"With the prediction {name!r}: {error}") from error
