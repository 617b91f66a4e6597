"""File names with fields, such as runs/{dataset}/{method}/{seed}.npy."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping

from .._files.selectors import Source
from .._files.text import natural_order

FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")
# Fields that hold a number, which tells where they start in a name such as k_means_0.1_3.npy.
_NUMERIC = {"seed": r"\d+", "run": r"\d+", "noise": r"\d+(?:\.\d+)?%?"}


def find_files(pattern: str) -> list[tuple[Source, dict[str, str]]]:
    """Each file that matches, with the text of its fields. A column may follow a colon."""
    last_field = list(FIELD.finditer(pattern))[-1].end()
    ending, _, selector = pattern[last_field:].partition(":")
    parts = FIELD.split(os.path.normpath(pattern[:last_field] + ending))
    paths = sorted(glob.glob("*".join(map(glob.escape, parts[::2]))), key=natural_order)
    if not paths:
        raise FileNotFoundError(f"No file matches {pattern}.")
    return [(Source(path, selector or None), _fields(path, parts)) for path in paths]


def filled(template: str, fields: Mapping[str, str]) -> str:
    for name in FIELD.findall(template):
        if name not in fields:
            raise ValueError(f"{template} has the field {{{name}}}, which the run files lack.")
    return FIELD.sub(lambda found: fields[found[1]], template)


def _fields(path: str, parts: list[str]) -> dict[str, str]:
    """`parts` alternates between literal text and the names of fields."""
    for numeric in (_NUMERIC, {}):
        greedy, lazy = (re.fullmatch(_regex(parts, numeric, x), path) for x in ("+", "+?"))
        if greedy and lazy:
            if greedy.groupdict() != lazy.groupdict():
                raise ValueError(
                    f"{path} fits the pattern in two ways: {lazy.groupdict()} and "
                    f"{greedy.groupdict()}. Separate the fields by a character that no name has."
                )
            return greedy.groupdict()
    raise ValueError(f"{path} has an empty field, or two values for one field of the pattern.")


def _regex(parts: list[str], numeric: Mapping[str, str], repeat: str) -> str:
    anything = f"[^{re.escape(os.sep)}]{repeat}"
    pieces = list(map(re.escape, parts))
    for place in range(1, len(parts), 2):
        name = parts[place]
        if name in parts[1:place:2]:
            pieces[place] = f"(?P={name})"
        else:
            pieces[place] = f"(?P<{name}>{numeric.get(name, anything)})"
    return "".join(pieces)
