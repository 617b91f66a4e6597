"""Names for annotations that exist at run time, where `get_type_hints` needs them."""

from typing import TYPE_CHECKING, Any, TypeAlias

from .._scoring.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from pandas import DataFrame as DataFrame
else:
    Axes = DataFrame = Any

# Lists, NumPy, pandas, polars, Arrow, torch and Dask containers share no narrower type.
LabelsLike: TypeAlias = Any
Record: TypeAlias = dict[str, Any]  # one row of results


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
