"""Imports point downwards only, in Python and in the core."""

import ast
import graphlib
import importlib.util
import re
import sys
from pathlib import Path

import clustermetrics as cm

PACKAGE = Path(cm.__file__).parent
CORE = Path(__file__).parents[1] / "cpp/core"
# Lowest first. "" is the package itself, which holds the public names.
FLOORS = ["_core", "_scoring", "_support", "_files", "_inputs", "_table", "_scores", "_sklearn"]
FLOORS += ["_tasks", "_geometry", "torchmetrics", "experiments", "plot", "", "_cli", "__main__"]
CORE_FLOORS = [
    "base",
    "sort",
    "assignment",
    "encode",
    "join",
    "table",
    "count",
    "scores",
    "matching",
    "cuts",
    "distances",
]


def floor_of(module):
    name = [*module.split("."), ""][1]
    return name if name in FLOORS else ""


def module_of(name):
    """The module that a dotted name is or lies in."""
    path = PACKAGE.parent.joinpath(*name.split("."))
    is_module = path.is_dir() or path.with_suffix(".py").exists() or path.name == "_core"
    return name if is_module else name.rpartition(".")[0]


def imports():
    """Each import, in functions and under TYPE_CHECKING too, as (importer, imported)."""
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                source = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
                base = source and importlib.util.resolve_name(source, ".".join(parts[:-1])) + "."
                for alias in node.names:
                    name = base + alias.name
                    imported = module_of(name) if name.startswith("clustermetrics") else name
                    yield ".".join(parts).removesuffix(".__init__"), imported


OWN_IMPORTS = [pair for pair in imports() if pair[1].startswith("clustermetrics")]


def test_every_folder_is_a_floor():
    found = {path.name.partition(".")[0] for path in PACKAGE.iterdir()}
    assert found - {"__init__", "__pycache__", "py"} == set(FLOORS) - {""}


def test_python_imports_point_downwards():
    assert ("clustermetrics._scoring.count", "clustermetrics._core") in OWN_IMPORTS
    rank = {name: FLOORS.index(floor_of(name)) for pair in OWN_IMPORTS for name in pair}
    assert [pair for pair in OWN_IMPORTS if rank[pair[0]] < rank[pair[1]]] == []


def test_no_imports_form_a_circle():
    graph = graphlib.TopologicalSorter()
    for importer, imported in OWN_IMPORTS:
        graph.add(importer, imported)
    assert "clustermetrics._inputs.join" in list(graph.static_order())


def test_the_scoring_needs_numpy_alone_and_knows_nothing_above_it():
    used = {theirs.partition(".")[0] for ours, theirs in imports() if floor_of(ours) == "_scoring"}
    assert used - sys.stdlib_module_names == {"numpy", "clustermetrics"}
    text = "".join(path.read_text("utf-8") for path in (PACKAGE / "_scoring").glob("*.py"))
    assert re.findall(r"(?i)dask|\bflags?\b|--[a-z]+", text) == []


def test_only_the_command_line_knows_of_flags():
    users = [path for path in PACKAGE.rglob("*.py") if "argparse" in path.read_text("utf-8")]
    assert {path.parent.name for path in users} == {"_cli"}


def test_includes_point_downwards():
    found = {
        (path.relative_to(CORE).parts[0].partition(".")[0], included)
        for path in CORE.rglob("*.?pp")
        for included in re.findall(r'#include "(\w+)', path.read_text("utf-8"))
    }
    assert ("matching", "assignment") in found
    assert [x for x in found if CORE_FLOORS.index(x[0]) < CORE_FLOORS.index(x[1])] == []
