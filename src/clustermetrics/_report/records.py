"""A prediction as one row of a comparison."""

from typing import Any

Record = dict[str, Any]
