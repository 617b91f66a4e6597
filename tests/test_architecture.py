"""Imports point downwards only, in Python and in the core."""

import ast
import importlib.util
import re
from pathlib import Path

import clustermetrics as cm

PACKAGE = Path(cm.__file__).parent
CORE = Path(__file__).parents[1] / "cpp/core"
# Lowest first. "" is the package itself, which holds the public names.
FLOORS = ["_core", "_base", "_labels", "_files", "_table", "_tabulate", "_metrics"]
FLOORS += ["_distances", "_api", ""]
FLOORS += ["torchmetrics", "_report", "experiments", "plot", "_cli", "__main__"]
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


def imports():
    """Each import of the package within it, in functions too, as (importer, imported)."""
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                source = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
                base = source and importlib.util.resolve_name(source, ".".join(parts[:-1])) + "."
                for alias in node.names:
                    if (base + alias.name).startswith("clustermetrics"):
                        yield ".".join(parts), base + alias.name


def test_every_folder_is_a_floor():
    found = {path.name.partition(".")[0] for path in PACKAGE.iterdir()}
    assert found - {"__init__", "__pycache__", "py"} == set(FLOORS) - {""}


def test_python_imports_point_downwards():
    found = [(ours, theirs) for ours, theirs in imports() if ours != "clustermetrics.__init__"]
    assert ("clustermetrics._tabulate.router", "clustermetrics._core") in found
    rank = {name: FLOORS.index(floor_of(name)) for pair in found for name in pair}
    assert [pair for pair in found if rank[pair[0]] < rank[pair[1]]] == []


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
