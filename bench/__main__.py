"""Time clustermetrics beside its peers, check the answers, and print each ratio with its target."""

from __future__ import annotations

import argparse
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from .report import MISSED, ROOT, markdown_lines, publish, without_targets
from .suites import (
    cliffs,
    comparing,
    containers,
    cuts,
    growth,
    internal,
    interrupts,
    matching,
    others,
    real,
    reports,
    scale,
    scores,
)

SUITES = {
    "scores": scores.scores,
    "headline": scores.headline,
    "real": real.real,
    "middle": real.middle,
    "silhouette": internal.silhouette,
    "silhouette_shapes": internal.shapes,
    "centroids": internal.centroids,
    "manhattan": internal.manhattan,
    "dbcv": internal.dbcv,
    "silhouette_report": internal.report,
    "cliffs": cliffs.cliffs,
    "sweep": cliffs.sweep,
    "cores": scores.cores,
    "forms": scores.forms,
    "shapes": scores.shapes,
    "ari": scores.ari,
    "growth": growth.growth,
    "hard": matching.hard,
    "hostile": matching.hostile_labels,
    "solvers": matching.solvers,
    "wars": matching.wars,
    "weighted": matching.weighted,
    "weighted_growth": matching.weighted_growth,
    "metrics": others.metrics,
    "reports": reports.reports,
    "cuts": cuts.thresholds,
    "comparing": comparing.comparing,
    "labels": others.labels,
    "integers": containers.integers,
    "names": containers.names,
    "volumes": containers.volumes,
    "overheads": others.overheads,
    "interrupts": interrupts.interrupts,
    "batches": scale.batches,
    "files": scale.files,
    "billion": scale.billion,  # last, since Dask leaves threads behind and the others fork
}
LIBRARIES = (
    "numpy scikit-learn scipy genieclust igraph scikit-image lapx ortools numba pandas pyarrow dask"
)


def machine() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    processor = facts.get("model name", platform.machine())
    family = f" (family {facts['cpu family']})" if "cpu family" in facts else ""
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES.split())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor}{family}, Linux, "
        f"Python {platform.python_version()};\n{versions}."
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--write", action="store_true", help="put the results into the docs")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")
    print(machine())
    misses = 0
    for name in [name for name in SUITES if name in (args.suites or SUITES)]:
        print(f"\n## {name}\n")
        lines = []
        for line in markdown_lines(SUITES[name]()):
            print(line, flush=True)
            lines.append(line)
            misses += line.count(MISSED)
        if args.write and len(lines) > 2:
            publish("machine", machine())
            publish(name, without_targets("\n".join(lines)))
            if name == "growth":
                growth.figure().savefig(ROOT / "docs/figures/performance.png", dpi=110)
    print(f"\nThe answers agree. Targets missed: {misses}.")


if __name__ == "__main__":
    main()
