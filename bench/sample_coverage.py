"""How often the 95% intervals of `evaluate_sample` hold the score of the full truth, on UniDic."""

from __future__ import annotations

import sys

import numpy as np

import clustermetrics as cm

from .real_pairs import FOLDER
from .report import publish

FAMILIES, KINDS = ("pair", "bcubed", "cluster"), ("precision", "recall", "f1")
METRICS = [f"{family}_{kind}" for family in FAMILIES for kind in KINDS]
SAMPLES = 1000


def drawn(true: np.ndarray, sampled_by: str, draws: int, rng: np.random.Generator) -> np.ndarray:
    """The truth of a sample, masked elsewhere. The entities are numbered from 0, with no gap."""
    is_drawn = np.zeros(true.max() + 1, bool)
    if sampled_by == "entity":
        is_drawn[rng.choice(len(is_drawn), draws, replace=False)] = True
    else:
        is_drawn[rng.choice(true, draws)] = True
    return np.ma.masked_array(true, ~is_drawn[true])


def coverage(true: np.ndarray, pred: np.ndarray, sampled_by: str, draws: int) -> list[str]:
    """The percentage that held for each pair score, and the lowest among the other scores."""
    full, rng = cm.evaluate(true, pred, METRICS), np.random.default_rng(0)
    design = {"sampled_by": sampled_by, "largest_entity": int(np.bincount(true).max())}
    design["n_draws"] = draws if sampled_by == "record" else None
    held = np.zeros((SAMPLES, len(METRICS)), bool)
    for i in range(SAMPLES):
        found = cm.evaluate_sample(drawn(true, sampled_by, draws, rng), pred, **design)
        held[i] = [found[f"{x}_low"] <= full[x] <= found[f"{x}_high"] for x in METRICS]
    of_pairs, others = np.split(held.mean(axis=0), [len(KINDS)])
    return [f"{100 * share:.0f}" for share in (*of_pairs, others.min())]


def precisions(true: np.ndarray, pred: np.ndarray) -> str:
    rng, name = np.random.default_rng(0), "pair_precision"
    samples = (drawn(true, "entity", 400, rng) for _ in range(101))
    dropped = np.median([cm.evaluate(x, pred, name, missing="drop")[name] for x in samples])
    full = cm.evaluate(true, pred, name)[name]
    return f'Pair precision is {full:.3f}, but {dropped:.3f} on 400 entities with missing="drop".'


def main() -> None:
    with np.load(FOLDER / "unidic_lemma_vs_pronunciation.npz") as arrays:
        lemma, sound = (
            np.unique(arrays[x], return_inverse=True)[1] for x in ("labels_true", "labels_pred")
        )
    cases = (
        ("UniDic", lemma, sound, 400),
        ("UniDic", lemma, sound, 100),
        ("Sides exchanged", sound, lemma, 400),
    )
    lines = [
        "| Data | Drawn | By | Pair precision | Pair recall | Pair F1 | The others, at least |"
    ]
    lines.append("|---|--:|---|--:|--:|--:|--:|")
    for name, true, pred, draws in cases:
        for sampled_by in ("entity", "record"):
            cells = name, str(draws), sampled_by, *coverage(true, pred, sampled_by, draws)
            lines.append(f"| {' | '.join(cells)} |")
    print("\n".join(lines))
    if "--write" in sys.argv:
        publish("sample_coverage", "\n".join(lines))
    print(precisions(lemma, sound))


if __name__ == "__main__":
    main()
