"""MATLAB's files before version 7.3, which SciPy reads."""

from __future__ import annotations

import contextlib
import functools
import itertools
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import matlab

from .._scoring.types import Shape
from .arrays import MORE_THAN_TEXT, cell_at, cells_among, split_cell_number, variables
from .sheet import Reading, Sheet, Wanted

_HEADER_BYTES, _TAG_BYTES = 128, 8
_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
# The elements of a matrix of each class: its flags, its shape, its name, and its values.
_SPARSE, _TEXT, _NUMBERS = 5, 4, range(6, 16)
_N_ELEMENTS = {_SPARSE: 6, _TEXT: 4} | dict.fromkeys(_NUMBERS, 4)
_IS_COMPLEX = 1 << 11
# Enough of a compressed variable to hold its name.
_NAME_WITHIN = 4096


def is_hdf5(path: Path) -> bool:
    return bool(matlab.matfile_version(str(path), appendmat=False)[0] == 2)


def open_matlab(path: Path, reading: Reading, wanted: Wanted) -> Sheet:
    require_sound = functools.cache(functools.partial(_require_sound_elements, path))

    def read(name: str) -> Any:
        name, number = split_cell_number(name)
        variable, _, field = name.partition(".")
        require_sound(variable)
        array = matlab.loadmat(str(path), appendmat=False, variable_names=[variable])[variable]
        array = array[field].item() if field else array
        if number is not None:
            array = cell_at(array, name, number)
        if not isinstance(array, np.ndarray) or array.dtype != object:
            return array
        cells = [np.asarray(cell) for cell in array.flat]
        if not all(cell.size <= 1 and cell.dtype.kind == "U" for cell in cells):
            raise ValueError(MORE_THAN_TEXT.format(name))
        return np.array(["".join(cell.flat) for cell in cells]).reshape(array.shape)

    def shape(name: str) -> Shape:
        return shapes[name] if name in shapes else read(name).shape

    names, shapes = [], _matlab_shapes(path)
    for name, size in shapes.items():
        fields = None
        if size == (1, 1):
            with contextlib.suppress(ValueError):  # a cell array, which is refused if it is read
                fields = read(name).dtype.names
        names += [f"{name}.{field}" for field in fields] if fields else [name]
    names += cells_among(wanted, names)
    return variables(names, "MATLAB", reading, read=read, shape=shape)


def _matlab_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    try:
        return {name: shape for name, shape, _ in matlab.whosmat(str(path), appendmat=False)}
    except TypeError:  # SciPy cannot list a string, a table or any other object, but can skip one
        _require_sound_elements(path, None)
        found = matlab.loadmat(str(path), appendmat=False).items()
    arrays = (x for x in found if not isinstance(x[1], matlab.MatlabOpaque))
    return {name: array.shape for name, array in arrays if not name.startswith("__")}


def _require_sound_elements(path: Path, variable: str | None) -> None:
    """Of one variable, or all. SciPy trusts type codes and shapes, and crashes on a wrong one."""
    data = np.memmap(path, mode="r").data
    if 0 in data[:4]:  # version 4, which has no elements
        return
    order = "<" if bytes(data[_HEADER_BYTES - 2 : _HEADER_BYTES]) == b"IM" else ">"
    for kind, body in _elements(data[_HEADER_BYTES:], order, alignment=1):
        if kind != _COMPRESSED:
            if _is_named(body, variable, order):
                _check_matrix(body, order)
            continue
        head = zlib.decompressobj().decompress(body[: 2 * _NAME_WITHIN], _NAME_WITHIN)
        if _is_named(memoryview(head)[_TAG_BYTES:], variable, order):
            whole = zlib.decompressobj().decompress(body)
            _check_matrix(memoryview(whole)[_TAG_BYTES:], order)


def _elements(data: memoryview, order: str, alignment: int = 8) -> Iterator[tuple[int, memoryview]]:
    while len(data) >= _TAG_BYTES:
        kind, size = struct.unpack_from(f"{order}II", data)
        start, end = _TAG_BYTES, _TAG_BYTES + size + -size % alignment
        if kind >> 16:  # up to four bytes stand in the tag itself
            kind, size, start, end = kind & 0xFFFF, kind >> 16, 4, _TAG_BYTES
        yield kind, data[start : start + size]
        data = data[end:]


def _is_named(matrix: memoryview, variable: str | None, order: str) -> bool:
    """A name that cannot be found may be the one that SciPy finds."""
    parts = [body for _, body in itertools.islice(_elements(matrix, order), 3)]
    if variable is None or len(parts) < 3 or len(parts[0]) != 8:
        return True
    return str(parts[2], "latin1") == variable


def _check_matrix(matrix: memoryview, order: str) -> None:
    if not (parts := list(_elements(matrix, order))):
        return
    is_sound = len(parts[0][1]) == 8
    flags = struct.unpack_from(f"{order}I", parts[0][1])[0] if is_sound else 0
    if needed := _N_ELEMENTS.get(flags & 0xFF):
        needed += bool(flags & _IS_COMPLEX)
        is_sound = len(parts) == needed and all(kind in _VALUE_TYPES for kind, _ in parts)
        is_sound = is_sound and len(parts[1][1]) >= 8  # MATLAB's arrays have two axes or more
    if not is_sound:
        raise ValueError("it is damaged: a variable's parts do not fit its type")
    for kind, body in parts:
        if kind == _MATRIX:
            _check_matrix(body, order)
