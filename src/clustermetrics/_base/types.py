"""Arrays, and names for annotations that exist at run time, where `get_type_hints` needs them."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from pandas import DataFrame as DataFrame
else:
    Axes = DataFrame = Any

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# Lists, NumPy, pandas, polars, Arrow, torch and Dask containers share no narrower type.
Labels: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
Record: TypeAlias = dict[str, Any]  # one row of results


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
