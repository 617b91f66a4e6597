"""Messages name keywords and functions. Here alone they come to name flags."""

from __future__ import annotations

import argparse
import ast
import re
import shlex
from collections.abc import Mapping

_FLAGS = {"sample_weight": "weight", "ids": "on"}
_PHRASES = {
    " to Partition.read": "",
    "by_position=True there": "by_position=True",
    "each file's own ids=": "ids=, or {0}_on= and {1}_on=",
    "Partition(labels, ids)": "ids=",
    "call Partition.from_clusters": "pass clusters=True",
    "call evaluate_sample": "pass sampled_by=",
    "see evaluate_internal": "see clustermetrics internal",
    "with column=": "as in FILE:COLUMN",
}
_VALUE = r"""True|False|None|"[^"]*"|'[^']*'|\[[^]]*\]|-?\d+(?:\.\d+)?"""
# A keyword with or without its value, a name that no sentence has as a word, or a subject.
_KEYWORD = re.compile(
    rf"(?<![^\s(])(?:([a-z_]+)=({_VALUE})?|([a-z]+(?:_[a-z]+)+)|^([a-z]+)(?= must))"
    r"(?=[,.;:)]?(?:\s|$)|\)\.)"
)
_PYTHON_ONLY = re.compile(r"Partition\.\w+|In compare,|\.ravel\(\)")


def in_flags(message: str, command: argparse.ArgumentParser) -> str:
    """Advice that this command cannot follow is left out."""
    actions = {flag: action for action in command._actions for flag in action.option_strings}
    sides = ("x", "labels") if "--x-on" in actions else ("truth", "pred")
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement.format(*sides))
    first, *advice = (
        _sentence_in_flags(x, actions) for x in re.split(r"(?<=[a-z)'\"=]\.) (?=[A-Z])", message)
    )
    return " ".join([first[0], *(text for text, can_follow in advice if can_follow)])


def _sentence_in_flags(sentence: str, actions: Mapping[str, argparse.Action]) -> tuple[str, bool]:
    can_follow = not _PYTHON_ONLY.search(sentence)

    def replace(found: re.Match[str]) -> str:
        nonlocal can_follow
        keyword, literal = found[1] or found[3] or found[4], found[2]
        try:
            value = ast.literal_eval(literal) if literal else ...
        except (ValueError, SyntaxError):  # a user's text, which only looks like a keyword
            return found[0]
        flag = "--" + "no-" * (value is False) + _FLAGS.get(keyword, keyword).replace("_", "-")
        if value is None and flag.replace("--", "--no-") in actions:
            return flag.replace("--", "--no-")
        if flag not in actions:
            can_follow &= not found[1]
            return found[0]
        if value is ... or isinstance(value, bool):
            return flag
        choices = actions[flag].choices
        can_follow &= choices is None or value in choices
        value = "none" if value is None else value
        text = ",".join(value) if isinstance(value, list) else str(value)
        return f"{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"

    return _KEYWORD.sub(replace, sentence), can_follow
