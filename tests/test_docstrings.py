"""The docstrings, from which the API reference is made, agree with the code and the manual."""

import inspect
import re
import subprocess
import sys
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import clustermetrics as cm

PAPERS = (Path(__file__).parents[1] / "docs/papers.md").read_text("utf-8")
HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
SECTION_ORDER = ["Parameters", "Returns", "Raises", "See Also", "References", "Examples"]


def public_things() -> Iterator[tuple[str, Any]]:
    for module in (cm, cm.experiments, cm.plot):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path, thing
            if inspect.isclass(thing):
                fields = getattr(thing, "_fields", ())  # their class describes them
                for member in vars(thing):
                    if not member.startswith("_") and member not in fields:
                        yield f"{path}.{member}", getattr(thing, member)


THINGS = dict(public_things())
CALLABLES = [path for path, thing in THINGS.items() if callable(thing)]


def sections(thing: Any) -> dict[str, str]:
    _summary, *parts = HEADING.split(inspect.cleandoc(thing.__doc__))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(section: str) -> list[str]:
    """Each entry starts at the margin, and goes on in indented lines."""
    return re.split(r"\n+(?=\S)", section.strip()) if section else []


def parameters(thing: Any) -> list[str]:
    if thing is cm.InvalidParameterError:  # it has no signature of its own
        return []
    return [name for name in inspect.signature(thing).parameters if name != "self"]


@pytest.mark.parametrize("path", [path for path in THINGS if THINGS[path] is not cm.METRICS])
def test_the_first_line_is_a_sentence(path: str) -> None:
    summary = inspect.cleandoc(THINGS[path].__doc__).partition("\n\n")[0]
    assert re.fullmatch(r"[A-Z].*\.", summary)


@pytest.mark.parametrize("path", CALLABLES)
def test_the_sections_are_filled_in_and_in_order(path: str) -> None:
    found = sections(THINGS[path])
    assert list(found) == [name for name in SECTION_ORDER if name in found]
    assert ">>> " in found["Examples"]
    assert not re.search(r"\{\w+\}$", inspect.getdoc(THINGS[path]), re.MULTILINE)


@pytest.mark.parametrize("path", CALLABLES)
def test_exactly_the_parameters_are_described(path: str) -> None:
    described = []
    for entry in entries(sections(THINGS[path]).get("Parameters", "")):
        heading, _, description = entry.partition("\n")
        names, _, kind = heading.partition(" : ")
        assert kind
        assert description.endswith(".")
        described += names.split(", ")
    assert described == parameters(THINGS[path])


@pytest.mark.parametrize("path", CALLABLES)
def test_just_what_returns_something_says_what(path: str) -> None:
    thing = THINGS[path]
    returns = not inspect.isclass(thing) and typing.get_type_hints(thing)["return"] is not type(
        None
    )
    assert ("Returns" in sections(thing)) == returns


@pytest.mark.parametrize("path", CALLABLES)
def test_references_are_those_of_the_manual(path: str) -> None:
    for entry in entries(sections(THINGS[path]).get("References", "")):
        assert f"| {' '.join(entry.removeprefix('- ').split())} |" in PAPERS


@pytest.mark.parametrize("path", [x for x in CALLABLES if "See Also" in sections(THINGS[x])])
def test_see_also_names_other_public_things(path: str) -> None:
    for entry in entries(sections(THINGS[path])["See Also"]):
        name = entry.partition(" : ")[0]
        paths = {name, f"clustermetrics.{name}", f"{path.rpartition('.')[0]}.{name}"}
        assert paths & (THINGS.keys() - {path})


def test_every_metric_has_one_paper() -> None:
    first_cells = " ".join(re.findall(r"^\| (`[^|]+) \|", PAPERS, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(cm.METRICS)


@pytest.mark.process
def test_the_package_works_without_docstrings() -> None:
    program = (
        "import clustermetrics as cm, clustermetrics.plot;"
        "print(cm.evaluate.__doc__, cm.Accumulator.__doc__, cm.rand_score([0], [0], ignore=1))"
    )
    output = subprocess.check_output([sys.executable, "-B", "-OO", "-c", program], text=True)
    assert output == "None None 1.0\n"
