"""Tensors on any device, and wrappers around other containers, as containers that we read."""

import importlib.util
import sys
from typing import Any

import numpy as np

from .._scoring.errors import InvalidParameterError
from .._support.libraries import import_extra, is_instance

_DLPACK_CPU = 1
_READ_DIRECTLY = {
    "pandas": ("Series", "DataFrame", "Index"),
    "polars": ("Series", "DataFrame"),
    "pyarrow": ("Array", "ChunkedArray", "Table", "RecordBatch"),
    "xarray": ("DataArray",),
}


def unwrapped(value: Any) -> Any:
    """What narwhals wraps, or the Arrow data of an object that offers nothing else."""
    kind = type(value)
    if kind.__module__.startswith("narwhals") and hasattr(kind, "to_native"):
        return value.to_native()
    is_stream, is_array = hasattr(kind, "__arrow_c_stream__"), hasattr(kind, "__arrow_c_array__")
    if not (is_stream or is_array):
        return value
    if any(is_instance(value, library, *classes) for library, classes in _READ_DIRECTLY.items()):
        return value
    is_numpy = isinstance(getattr(value, "dtype", None), np.dtype)
    if hasattr(kind, "__array__") and (is_numpy or importlib.util.find_spec("pyarrow") is None):
        return value
    # Before `__array__`, which turns integers with gaps into floats.
    arrow = import_extra("pyarrow", "files")
    column = arrow.chunked_array(value) if is_stream else arrow.array(value)
    return arrow.Table.from_struct_array(column) if arrow.types.is_struct(column.type) else column


def on_host(value: Any, name: str) -> Any:
    """An array for a tensor, or for a list of like tensors. Anything else is just `unwrapped`."""
    if isinstance(value, list | tuple):
        return _listed_on_host(value, name) if value and _is_tensor(value[0]) else value
    if is_instance(value, "cupy", "ndarray"):
        return value.get()
    if not is_instance(value, "torch", "Tensor"):
        if is_instance(value, "xarray", "DataArray") and not isinstance(value.dtype, np.dtype):
            return getattr(value.data, "array", value.data)  # a nullable or categorical column
        if hasattr(type(value), "__dlpack__") and not hasattr(type(value), "__array__"):
            return _from_dlpack(value, name)
        return unwrapped(value)
    try:
        tensor = value.detach().cpu()
    except NotImplementedError as error:
        raise InvalidParameterError(
            f"{name} is on device {value.device}, and {name}.cpu() fails: {error}"
        ) from None
    # NumPy lacks most of the narrow floats, and float32 holds them all.
    is_narrow = tensor.is_floating_point() and tensor.dtype != sys.modules["torch"].float16
    return (tensor.float() if is_narrow and tensor.element_size() < 4 else tensor).numpy(force=True)


def _from_dlpack(value: Any, name: str) -> Any:
    can_ask_for_host = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    try:
        is_elsewhere = can_ask_for_host and value.__dlpack_device__()[0] != _DLPACK_CPU
        return np.from_dlpack(value, device="cpu") if is_elsewhere else np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError) as error:
        raise InvalidParameterError(
            f"NumPy cannot read {name}: {error} Copy it to the host."
        ) from None


def _is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor") or is_instance(value, "cupy", "ndarray")


def _listed_on_host(items: list[Any] | tuple[Any, ...], name: str) -> Any:
    # One copy from the device, and not one for each item. Stacking unlike types would round them.
    if all(is_instance(item, "torch", "Tensor") for item in items):
        kinds = {(item.shape, item.dtype, item.device) for item in items}
        if len(kinds) == 1:
            return on_host(sys.modules["torch"].stack(list(items)), name)
    return [on_host(item, name) for item in items]
