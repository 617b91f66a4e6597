"""The parts that messages are made of."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
_FLAGS = {"sample_weight": "weight", "ids": "on"}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def option(name: str, value: object = None) -> str:
    """An option as its user types it: as a keyword, or on the command line as a flag."""
    if not _ON_COMMAND_LINE.get():
        shown = f'"{value}"' if isinstance(value, str) else repr(value)
        return name if value is None else f"{name}={shown}"
    flag = _FLAGS.get(name, name).replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    return f"--{flag}={value}" if str(value).startswith("-") else f"--{flag} {value or repr(value)}"


def either(in_python: str, on_command_line: str) -> str:
    """Advice that depends on where it is read."""
    return on_command_line if _ON_COMMAND_LINE.get() else in_python


@contextlib.contextmanager
def on_command_line() -> Iterator[None]:
    """Within this, messages speak of flags."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)
