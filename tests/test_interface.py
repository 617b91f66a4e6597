"""Programs are written against these names, so a line of interface.txt may be added, or gain an
optional argument, but never go."""

import argparse
import inspect
from pathlib import Path

import clustermetrics as cm
from clustermetrics._base.options import Options
from clustermetrics._cli import build_parser


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])


def python_names():
    for module in (cm, cm.experiments, cm.plot):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"{path}{signature(thing)}"
            for member in dir(thing) if inspect.isclass(thing) else ():
                if not member.startswith("_"):
                    value = getattr(thing, member)
                    yield f"{path}.{member}{signature(value) if callable(value) else ''}"
    yield from (f"option {name}" for name in Options.__annotations__)
    yield from (f"metric {name}" for name in cm.evaluate([0], [0], "all"))
    yield f"mistake {cm.contingency([0, 0], [0, 1]).worst_splits()[0]._fields}"


def flags():
    (commands,) = (x for x in build_parser()._actions if isinstance(x, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        for action in command._actions:
            words = [name, "/".join(action.option_strings) or action.metavar]
            if isinstance(action.choices, tuple):
                words.append("|".join(action.choices))
            yield " ".join(words)


def test_the_interface_is_pinned():
    pinned = (Path(__file__).parent / "data/interface.txt").read_text().splitlines()
    assert [*python_names(), *flags()] == pinned


def test_nothing_else_looks_public():
    for module in (cm, cm.experiments, cm.plot):
        names = {name for name in vars(module) if not name.startswith("_")}
        assert names - {"experiments", "plot"} == set(module.__all__)
