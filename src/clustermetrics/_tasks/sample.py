"""Scores from a truth that covers only a sample."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._scoring.options import check_options
from .._support.docstrings import documented
from .._support.types import LabelsLike
from .._table.intervals import normal_quantile
from .sample_estimates import (
    DEFAULT_CONFIDENCE,
    SampledBy,
    estimates,
    parse_design,
    parse_sample_metrics,
)
from .sample_table import count_sample


@documented
def evaluate_sample(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    metrics: str | Iterable[str] | None = None,
    *,
    sampled_by: SampledBy,
    n_draws: int | None = None,
    largest_entity: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    ignore: Any = None,
    noise: Any = None,
    n_threads: int | None = None,
) -> dict[str, float]:
    """Estimate the scores of all records from a truth that labels a sample of whole entities.

    Scoring only the labelled records hides nearly every false merge, since a wrong link usually
    leads out of the sample. These estimates take each predicted cluster at its full size.

    The intervals are Wilson's, with the variance of a jackknife over the entities. Those of the
    pair scores also allow for huge clusters and entities that the sample missed.

    Parameters
    ----------
    labels_true : array-like, mapping or Partition
        The entity of every record that belongs to a sampled entity. Other records have a missing
        label, or are absent if there are ids. At least two entities are needed.
    labels_pred : array-like, mapping or Partition
        The predicted cluster of every record, sampled or not. None may be missing.
    metrics : str or list of str, optional
        Any of pair_precision, pair_recall, pair_f1, bcubed_precision, bcubed_recall, bcubed_f1,
        cluster_precision, cluster_recall and cluster_f1. The default is all nine.
    sampled_by : {"entity", "record"}
        How the sample was drawn. With "entity", every entity was equally likely. With "record",
        records were drawn at random and their entities completed, which favours large entities.
    {n_draws}
    largest_entity : int, optional
        The most records that any entity can have. No sample can show a huge entity that it missed,
        so without this the intervals of pair_recall and pair_f1 are NaN.
    confidence : float, default 0.95
        The level of the intervals.
    ignore : label or list of labels, optional
        True labels that mean "not in the sample", as a missing one does.
    noise : label, optional
        The predicted label that means "in no cluster". Each such record is a cluster of its own.
    {n_threads}

    Returns
    -------
    dict of str to float
        Each estimate under its name, and its interval under that name with "_low" and "_high".

    Examples
    --------
    >>> import clustermetrics as cm
    >>> true = ["Ann", "Ann", "Bo", "Bo", None, None, None]
    >>> pred = [1, 1, 2, 2, 2, 3, 3]
    >>> scores = cm.evaluate_sample(true, pred, "pair_precision", sampled_by="entity")
    >>> {name: round(score, 2) for name, score in scores.items()}
    {'pair_precision': 0.67, 'pair_precision_low': 0.08, 'pair_precision_high': 1.0}
    """
    names, design = parse_sample_metrics(metrics), parse_design(sampled_by, n_draws, largest_entity)
    quantile = normal_quantile(confidence)
    options = check_options(ignore, noise, n_threads=n_threads)
    table = count_sample(labels_true, labels_pred, options)
    return estimates(table, design, names, quantile, options.threads)
