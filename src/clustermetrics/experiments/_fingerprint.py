"""A digest of all that makes a method what it is, which is the same in a new process.

The user's own code counts by its instructions and by the values that it names. A library's counts
by its name alone, so that an upgrade does not void every result.
"""

from __future__ import annotations

import bisect
import contextlib
import dataclasses
import datetime
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import numbers
import os
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from .._inputs.foreign import on_host
from .._support.libraries import is_instance

_PLAIN = (
    type(None),
    bool,
    numbers.Number,
    str,
    bytes,
    range,
    slice,
    os.PathLike,
    enum.Enum,
    re.Pattern,
    np.dtype,
)
_PLAIN_TIMES = (datetime.date, datetime.timedelta)
# Instructions that depend on how the source is laid out, or on where it stands.
_PADDING = ("NOP", "EXTENDED_ARG", "PUSH_NULL")
_SYNONYMS = {"LOAD_METHOD": "LOAD_ATTR"}

# A method may change what it names, such as a log or a cache. That does not make it another method.
_BEFORE_OWN_CHANGES: dict[str, str] = {}


def fingerprint(method: object) -> str:
    found = _Digests().of(method)[:12]
    return _BEFORE_OWN_CHANGES.get(found, found)


@contextlib.contextmanager
def fingerprints_of(methods: Mapping[str, object]) -> Iterator[dict[str, str]]:
    """By name. What the methods change within this is not held against them later."""
    before = {name: fingerprint(method) for name, method in methods.items()}
    try:
        yield before
    finally:
        for name, method in methods.items():
            _BEFORE_OWN_CHANGES.setdefault(_Digests().of(method)[:12], before[name])


@functools.cache
def _library_folders() -> tuple[Path, ...]:
    folders = [*(sysconfig.get_path(x) for x in ("stdlib", "platstdlib")), *site.getsitepackages()]
    ours = Path(__file__).parents[1]
    return tuple(Path(x).resolve() for x in (*folders, site.getusersitepackages(), str(ours)))


def _is_users_file(path: str | None) -> bool:
    if path is None or path.startswith("<frozen") or path in ("built-in", "frozen"):
        return False
    parents = Path(path).resolve().parents
    is_installed = any(x.name in ("site-packages", "dist-packages") for x in parents)
    return not is_installed and not any(folder in parents for folder in _library_folders())


def _is_users_module(name: str | None) -> bool:
    """A script, a notebook and a module that was loaded by hand are the user's too."""
    module = sys.modules.get(name or "")
    return name == "__main__" or module is None or _is_users_file(getattr(module, "__file__", None))


class _Digests:
    def __init__(self) -> None:
        self._known: dict[int, tuple[object, str]] = {}  # each value is kept, so that its id is too

    def of(self, value: Any) -> str:
        if id(value) not in self._known:
            self._known[id(value)] = value, "itself"  # for what refers back to it
            digest = hashlib.sha256()
            for part in self._parts(value):
                data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
                digest.update(hashlib.sha256(data).digest())
            self._known[id(value)] = value, digest.hexdigest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        """Texts and buffers."""
        kind = type(value).__qualname__
        if isinstance(value, _PLAIN + _PLAIN_TIMES):
            return [kind, repr(value)]
        if isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value)
            if array.dtype.hasobject:
                return [str(array.shape), self.of(array.tolist())]
            return [
                str(array.dtype),
                str(array.shape),
                np.ascontiguousarray(array).reshape(-1).view(np.uint8),
            ]
        if isinstance(value, tuple | list):
            return [kind, *map(self.of, value)]
        if isinstance(value, Set):
            return [kind, *sorted(map(self.of, value))]
        if isinstance(value, Mapping) and value is not os.environ:
            return [kind, *sorted(self.of(key) + self.of(item) for key, item in value.items())]
        if isinstance(value, types.CodeType):
            return [*self._instructions(value)]
        if isinstance(value, types.ModuleType):
            return [value.__name__]
        return [kind, self.of(_contents(value))]

    def _instructions(self, code: types.CodeType) -> Iterator[str]:
        """Without line numbers and the docstring. A jump counts instructions, and not bytes."""
        yield f"{code.co_argcount} {code.co_kwonlyargcount}"
        steps = [step for step in dis.get_instructions(code) if step.opname not in _PADDING]
        offsets = [step.offset for step in steps]
        for step in steps:
            is_jump = step.opcode in dis.hasjrel or step.opcode in dis.hasjabs
            yield _SYNONYMS.get(step.opname, step.opname)
            yield self.of(bisect.bisect_left(offsets, step.argval) if is_jump else step.argval)


def _contents(value: Any) -> Any:
    """What a function, a class or another object consists of."""
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, types.FunctionType):
        return _contents_of_function(value)
    if isinstance(value, property):
        return value.fget
    if isinstance(value, type):
        if not _is_users_module(value.__module__):
            return value.__name__
        members = {
            name: x
            for name, x in vars(value).items()
            if not name.startswith(("__", "_abc")) or inspect.isfunction(x)
        }
        return value.__bases__, members
    if hasattr(type(value), "get_params"):  # an estimator, without what it has fitted
        return type(value), value.get_params(deep=False)
    if hasattr(type(value), "state_dict") and hasattr(type(value), "named_modules"):  # of torch
        layers = [
            (type(x), {k: y for k, y in vars(x).items() if k[0] != "_"})
            for _, x in value.named_modules()
        ]
        return layers, value.state_dict()
    if hasattr(type(value), "tocsr"):
        rows = value.tocsr()
        return rows.shape, rows.data, rows.indices, rows.indptr
    if is_instance(value, "torch", "Tensor") or is_instance(value, "pandas", "Series", "DataFrame"):
        return np.asarray(on_host(value, "A tensor of the method"))
    is_namespace = type(value).__name__.endswith("Namespace")  # such as a script's parsed arguments
    is_record = is_namespace or dataclasses.is_dataclass(value)
    if is_record or _is_users_module(type(value).__module__):
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        return type(value), getattr(value, "__dict__", {}), slots
    # What a library wraps may be the user's, as under a cache or a compiler.
    wrapped = (inspect.getattr_static(value, x, None) for x in ("__wrapped__", "__func__", "func"))
    return [*wrapped, _name_of(value)]


def _name_of(value: Any) -> str:
    return value.__name__ if inspect.isbuiltin(value) or isinstance(value, np.ufunc) else ""


def _contents_of_function(function: types.FunctionType) -> Any:
    code, closure = function.__code__, []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is not set yet
            closure.append(cell.cell_contents)
    if not _is_users_file(code.co_filename):  # which may still be a decorator around the user's
        own = [
            x for x in closure if inspect.isfunction(x) and _is_users_file(x.__code__.co_filename)
        ]
        return function.__qualname__, own
    steps = list(_all_steps(code))
    named = {
        x.argval: function.__globals__.get(x.argval)
        for x in steps
        if x.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    modules = list(filter(_is_own_module, (*named.values(), *closure)))
    modules += _own_modules_imported(x.argval for x in steps if x.opname == "IMPORT_NAME")
    attributes = {
        x.argval for x in steps if x.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
    }
    return (
        code,
        function.__defaults__,
        function.__kwdefaults__,
        closure,
        named,
        _members(modules, attributes),
    )


def _is_own_module(value: object) -> TypeGuard[types.ModuleType]:
    return inspect.ismodule(value) and _is_users_module(value.__name__)


def _all_steps(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _all_steps(constant)


def _own_modules_imported(names: Iterable[str]) -> Iterator[types.ModuleType]:
    """The method would import them at its first call, and must not seem to change by that."""
    for name in names:
        with contextlib.suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and _is_users_file(spec.origin):
                yield importlib.import_module(name)


def _members(modules: list[types.ModuleType], attributes: set[str]) -> dict[str, Any]:
    """Such as `config.STEP`, also through a package."""
    found: dict[str, Any] = {}
    for module in modules:  # which grows
        for name in sorted(attributes & vars(module).keys()):
            member = found[f"{module.__name__}.{name}"] = vars(module)[name]
            if _is_own_module(member) and member not in modules:
                modules.append(member)
    return found
