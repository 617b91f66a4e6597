"""Libraries that may not be installed, or not be loaded."""

import importlib
import sys
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module.partition('.')[0]}, which is not installed ({error}). "
            f'In the clustermetrics checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` for the classes of a library that may not be loaded."""
    library = sys.modules.get(module)
    if library is None:
        return False
    return any(isinstance(value, getattr(library, name, ())) for name in classes)
