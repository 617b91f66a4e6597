"""Programs are written against these names, so a line of interface.txt may be added, or gain an
optional argument, but never go."""

import argparse
import inspect
import pickle
import typing
from pathlib import Path

import pytest

import clustermetrics as cm
from clustermetrics._cli import build_parser


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])


def python_names():
    for module in (cm, cm.experiments, cm.plot):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield (
                path
                if name in ("METRICS", "InvalidParameterError")
                else f"{path}{signature(thing)}"
            )
            for member in sorted(vars(thing)) if inspect.isclass(thing) else ():
                if not member.startswith("_") and member not in getattr(thing, "_fields", ()):
                    value = getattr(thing, member)
                    yield f"{path}.{member}{signature(value) if callable(value) else ''}"
    yield from (f"metric {name}" for name in cm.METRICS)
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
        assert names - {"experiments", "plot", "torchmetrics"} == set(module.__all__)


PUBLIC = [getattr(x, name) for x in (cm, cm.experiments, cm.plot) for name in x.__all__]
PUBLIC.remove(cm.METRICS)


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_tools_can_read_the_source_and_every_keyword(thing):
    assert thing.__name__ in inspect.getsource(thing)
    members = inspect.getmembers(thing, inspect.isfunction) if inspect.isclass(thing) else []
    for name, function in members if inspect.isclass(thing) else [("", thing)]:
        if name == "__init__" or not name.startswith("_"):
            assert "return" in typing.get_type_hints(function)
            assert "**" not in str(signature(function)).replace("**kwds", "")  # a distance's own


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_name_no_private_module(protocol):
    table = cm.contingency([0, 1], [0, 1])
    for thing in (table, table.match(), cm.Accumulator(), cm.rand_score):
        pickled = pickle.dumps(thing, protocol)
        assert b"clustermetrics._" not in pickled
        assert repr(pickle.loads(pickled)) == repr(thing)


class Counter(cm.Accumulator):
    pass


def test_a_subclass_is_pickled_as_itself():
    assert type(pickle.loads(pickle.dumps(Counter()))) is Counter
