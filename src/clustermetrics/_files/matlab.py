"""MATLAB's files before version 7.3, which SciPy reads."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import import_extra
from .._labels.encoded import flattened
from .arrays import ends_of, variables
from .matlab_elements import require_sound_elements
from .sheet import Reading, Sheet


def open_matlab(path: Path, reading: Reading) -> Sheet:
    matlab = import_extra("scipy.io.matlab", "files")
    require_sound = functools.cache(functools.partial(require_sound_elements, path))

    def read(name: str) -> Any:
        variable, _, field = name.partition(".")
        require_sound(variable)
        array = matlab.loadmat(str(path), appendmat=False, variable_names=[variable])[variable]
        array = array[field].item() if field else array
        if isinstance(array, np.ndarray) and array.dtype == object:  # a cell array
            cells = [np.asarray(cell) for cell in array.flat]
            if all(cell.size <= 1 and cell.dtype.kind == "U" for cell in cells):
                return np.array(["".join(cell.flat) for cell in cells]).reshape(array.shape)
        return array

    def ends(name: str, length: int) -> Sequence[Any]:
        return ends_of(read(name), length) if shapes.get(name) == (length,) else ()

    names, shapes = [], {}
    for name, shape in _matlab_shapes(matlab, path).items():
        fields = read(name).dtype.names if shape == (1, 1) else None
        names += [f"{name}.{field}" for field in fields] if fields else [name]
        shapes[name] = flattened(shape)
    return variables(names, "MATLAB", read, ends, reading)


def _matlab_shapes(matlab: Any, path: Path) -> dict[str, tuple[int, ...]]:
    try:
        return {name: shape for name, shape, _ in matlab.whosmat(str(path), appendmat=False)}
    except TypeError:  # SciPy cannot list a string, a table or any other object, but can skip one
        require_sound_elements(path, None)
        found = matlab.loadmat(str(path), appendmat=False).items()
    return {
        name: array.shape
        for name, array in found
        if not name.startswith("__") and not isinstance(array, matlab.MatlabOpaque)
    }
