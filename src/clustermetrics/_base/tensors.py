"""Tensors, on any device, as NumPy arrays on the host."""

import sys
from typing import Any

from .errors import InvalidParameterError
from .extras import is_instance


def on_host(value: Any, name: str) -> Any:
    """An array for a tensor, or for a list of like tensors. Anything else is returned as it is."""
    if isinstance(value, list | tuple):
        return _listed_on_host(value, name) if value and _is_tensor(value[0]) else value
    if is_instance(value, "cupy", "ndarray"):
        return value.get()
    if not is_instance(value, "torch", "Tensor"):
        return value
    try:
        tensor = value.detach().cpu()
    except NotImplementedError as error:
        raise InvalidParameterError(
            f"{name} is on device {value.device}, and {name}.cpu() fails: {error}"
        ) from None
    # NumPy lacks most of the narrow floats, and float32 holds them all.
    is_narrow = tensor.is_floating_point() and tensor.dtype != sys.modules["torch"].float16
    return (tensor.float() if is_narrow and tensor.element_size() < 4 else tensor).numpy(force=True)


def _is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor") or is_instance(value, "cupy", "ndarray")


def _listed_on_host(items: list[Any] | tuple[Any, ...], name: str) -> Any:
    # One copy from the device, and not one for each item. Stacking unlike types would round them.
    if all(is_instance(item, "torch", "Tensor") for item in items):
        kinds = {(item.shape, item.dtype, item.device) for item in items}
        if len(kinds) == 1:
            return on_host(sys.modules["torch"].stack(list(items)), name)
    return [on_host(item, name) for item in items]
