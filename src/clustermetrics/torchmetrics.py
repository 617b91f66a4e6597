"""The scores as a metric for training loops. This needs the extra `torchmetrics`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._inputs.foreign import on_host
from ._inputs.tabulate import count_points, inputs_of, pair_up
from ._scoring.errors import InvalidParameterError, plural, warn
from ._scoring.options import AverageMethod, NoiseRule, check_average_method, check_options
from ._scoring.registry import METRICS, parse_metrics
from ._scoring.table import Table, cell_rows
from ._scoring.types import Array, flattened
from ._support.docstrings import documented
from ._support.libraries import needing_extra
from ._table.contingency import contingency_of

with needing_extra("torchmetrics"):
    import torch
    import torchmetrics

__all__ = ["ClusteringScore", "ClusteringScores"]


@documented
class ClusteringScores(torchmetrics.Metric):
    """A `torchmetrics.Metric` that gives the scores of `evaluate` on the points of all processes.

    Its state is the non-zero cells of the table. Processes may hold different labels and numbers of
    points, or none. Batches are copied to the host and counted there. With no point to score, there
    is a warning and every score is NaN.

    Parameters
    ----------
    {metrics}
    {average_method}
    {options}
    **kwargs : dict
        The options of every `torchmetrics.Metric`, such as `process_group`.

    Examples
    --------
    >>> import torch
    >>> from clustermetrics.torchmetrics import ClusteringScores
    >>> metric = ClusteringScores("acc", ignore=-100)
    >>> metric.update(torch.tensor([7, 7, 5]), torch.tensor([0, 0, -100]))
    >>> metric.update(torch.tensor([7, 5]), torch.tensor([1, 1]))
    >>> metric.compute()
    {'acc': tensor(0.7500, dtype=torch.float64)}
    """

    is_differentiable = False
    full_state_update = False
    _ids_per_item = 1  # of the data set, as an image has one for each pixel
    # No option has acted on the state, since a MetricCollection shares it between metrics whose
    # first batch left them equal. The lists are replaced and never changed, for the same reason.
    if TYPE_CHECKING:  # since TorchScript would read the annotations
        cells: list[torch.Tensor]  # rows of (class, cluster, count), from batches without ids
        points: list[torch.Tensor]  # rows of (class, cluster, id)

    def __init__(
        self,
        metrics: str | Iterable[str] | None = None,
        *,
        average_method: AverageMethod = "arithmetic",
        ignore: Any = None,
        noise: Any = None,
        noise_as: NoiseRule = "singletons",
        n_threads: int | None = None,
        **kwargs: Any,
    ) -> None:
        # Cached scores would outlive `load_state_dict`, and keep an idle process out of a sync.
        super().__init__(**{"compute_with_cache": False} | kwargs)
        self._metrics = parse_metrics(metrics)
        check_average_method(average_method)
        self._average_method = average_method
        self._rules = check_options(ignore, noise, noise_as, "raise", n_threads).rules
        self._n_threads = n_threads
        self.add_state("cells", [], dist_reduce_fx="cat")
        self.add_state("points", [], dist_reduce_fx="cat")

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def update(self, preds: Any, target: Any, ids: Any = None) -> None:
        """Add a batch. Note the order, which is that of torchmetrics: the prediction comes first.

        Parameters
        ----------
        preds, target : tensor or array-like
            The predicted cluster and the true class of each point, as integers of the same shape.
        ids : tensor or array-like, optional
            An integer for each point, such as its index in the data set. Each id then counts once,
            however often a `DistributedSampler` repeats it. Give ids with every batch or with none.

            A sampler repeats fewer items than there are processes. If more are repeated, and with
            other predictions, `compute` refuses, as it does if an id comes with two classes.

        Examples
        --------
        >>> from clustermetrics.torchmetrics import ClusteringScores
        >>> metric = ClusteringScores("acc")
        >>> metric.update([5, 5, 5], [0, 1, 0], ids=[0, 1, 0])
        >>> float(metric.compute()["acc"])
        0.5
        """
        true = _integers(target, "target")
        pred = _integers(preds, "preds", true)
        if ids is None:
            self._add([self._counted(true, pred)], [])
        else:
            columns = true, pred, _integers(ids, "ids", true)
            self._ids_per_item = max(self._ids_per_item, math.prod(true.shape[1:]))
            self._add([], [_as_rows([column.reshape(-1) for column in columns])])

    def compute(self) -> Any:
        """Score the points so far. With several processes, each of them must call this.

        Returns
        -------
        dict of str to tensor
            Each score by name, as float64 on the metric's device. Apple's MPS gets float32.

        Examples
        --------
        >>> from clustermetrics.torchmetrics import ClusteringScores
        >>> metric = ClusteringScores(["acc", "purity"])
        >>> metric.update([1, 2, 3, 3], [0, 0, 1, 1])
        >>> {name: float(score) for name, score in metric.compute().items()}
        {'acc': 0.75, 'purity': 1.0}
        """
        try:
            scores = self._scores()
        except BaseException:
            self.unsync(self._is_synced)  # which torchmetrics does only after a success
            raise
        dtype = torch.float32 if self.device.type == "mps" else torch.float64
        return {
            name: torch.tensor(x, dtype=dtype, device=self.device) for name, x in scores.items()
        }

    @torch.jit.unused
    def forward(self, preds: Any, target: Any, ids: Any = None) -> Any:
        """Add a batch, and return its own scores. Calling the metric does this."""
        # torchmetrics would copy the whole state for each batch, and lose it if one is refused.
        before = dict(vars(self))
        try:
            self.cells, self.points = [], []
            scores = super().forward(preds, target, ids)
            batch = self.cells, self.points
            self.cells, self.points = before["cells"], before["points"]
            self._add(*batch)
        except BaseException:
            vars(self).update(before)
            raise
        return scores

    def reset(self) -> None:
        """Forget all points."""
        self.cells, self.points = [], []  # or torchmetrics would empty a loaded state_dict too
        super().reset()

    def sync(self, *args: Any, **kwargs: Any) -> None:
        """Gather the state of all processes. `compute` does this, and undoes it afterwards."""
        # A process with no batch must send integers like the others. torchmetrics sends floats.
        cells = self._counted(*_joined(self.cells).numpy().T)
        self.cells, self.points = [cells.to(self.device)], [_joined(self.points).to(self.device)]
        super().sync(*args, **kwargs)
        self.cells, self.points = (
            [x] if isinstance(x, torch.Tensor) else x for x in (self.cells, self.points)
        )

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Draw one result or a list of them, by default the current one, as any metric does."""
        return self._plot(val, ax)

    def set_dtype(self, dst_type: Any) -> ClusteringScores:
        """Do nothing, since any other type would round the labels and the counts."""
        return self

    def _add(self, cells: list[torch.Tensor], points: list[torch.Tensor]) -> None:
        cells, points = self.cells + cells, self.points + points
        _require_one_kind(cells, points)
        cells = _stacked(cells, lambda rows: self._counted(*rows.numpy().T))
        self.cells, self.points = cells, _stacked(points, lambda rows: rows)

    def _n_processes(self) -> int:
        is_shared = (
            self._is_synced
            and torch.distributed.is_available()
            and torch.distributed.is_initialized()
        )
        return torch.distributed.get_world_size(self.process_group) if is_shared else 1

    def _table(self, true: Array, pred: Array, counts: Array | None, **rules: Any) -> Table:
        options = check_options(**rules, n_threads=self._n_threads)
        return count_points(pair_up(inputs_of(true, pred, counts, options), options), options)

    def _counted(self, true: Array, pred: Array, counts: Array | None = None) -> torch.Tensor:
        core, classes, clusters = self._table(true, pred, counts)[:3]
        return _as_rows([classes[cell_rows(core)], clusters[core.columns], core.counts])

    def _scores(self) -> dict[str, float]:
        _require_one_kind(self.cells, self.points)
        if len(points := _joined(self.points).numpy()):
            most_repeats = (self._n_processes() - 1) * self._ids_per_item
            table = self._table(*_each_once(points, most_repeats), None, **self._rules)
        else:
            true, pred, counts = _joined(self.cells).numpy().T
            table = self._table(true, pred, counts, **self._rules)
        if not table.core.total:
            warn("ClusteringScores has no point left to score, so every score is NaN.")
            return dict.fromkeys(self._metrics, math.nan)
        scored = contingency_of(table)
        return scored.scores(self._metrics, average_method=self._average_method)


class ClusteringScore(ClusteringScores):
    """One score as one tensor, as Lightning's `self.log` and the wrappers of torchmetrics need it.

    Parameters
    ----------
    metric : str
        The name of the score, as for `evaluate`.
    **kwargs : dict
        The options of `ClusteringScores`.

    Examples
    --------
    >>> from clustermetrics.torchmetrics import ClusteringScore
    >>> ClusteringScore("acc")([7, 7, 7, 5], [0, 0, 1, 1])
    tensor(0.7500, dtype=torch.float64)
    """

    def __init__(self, metric: str, **kwargs: Any) -> None:
        if not isinstance(metric, str) or len(parse_metrics(metric)) != 1:
            raise InvalidParameterError(
                f"metric must be the name of one metric, not {metric!r}. For several, use "
                "ClusteringScores."
            )
        super().__init__(metric, **kwargs)
        # torchmetrics forbids setting this on an instance, lest it change later.
        vars(self)["higher_is_better"] = METRICS[self._metrics[0]].higher_is_better

    def compute(self) -> torch.Tensor:
        """Score the points so far. With several processes, each of them must call this."""
        score: torch.Tensor = super().compute()[self._metrics[0]]
        return score


def _integers(values: Any, name: str, target: Array | None = None) -> Array:
    array = np.atleast_1d(on_host(values, name))
    if target is not None and flattened(array.shape) != flattened(target.shape):
        advice = "Each point needs an id" if name == "ids" else "Of logits, take the argmax"
        raise ValueError(
            f"{name} has shape {array.shape} and target has shape {target.shape}, but they must be "
            f"the same. {advice}."
        )
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        with np.errstate(invalid="ignore"):
            integers = np.asarray(array).astype(np.int64, copy=False)
        if array.dtype.kind in "bi" or np.array_equal(integers, array):
            return integers
    raise InvalidParameterError(
        f"{name} must hold integers that fit an int64, with none missing. Of logits, take the "
        "argmax, and number any text."
    )


def _as_rows(columns: list[Array]) -> torch.Tensor:
    return torch.from_numpy(np.stack(columns, axis=1).astype(np.int64, copy=False))


def _joined(parts: list[torch.Tensor]) -> torch.Tensor:
    empty = torch.zeros((0, 3), dtype=torch.int64, device="cpu")
    return torch.cat([empty, *(part.cpu() for part in parts)])


def _stacked(
    parts: list[torch.Tensor], merge: Callable[[torch.Tensor], torch.Tensor]
) -> list[torch.Tensor]:
    """Merge the last parts until each is under half the one before, so that there are few."""
    while len(parts) > 1 and 2 * len(parts[-1]) >= len(parts[-2]):
        parts = [*parts[:-2], merge(_joined(parts[-2:]))]
    return parts


def _require_one_kind(cells: list[torch.Tensor], points: list[torch.Tensor]) -> None:
    if any(map(len, cells)) and any(map(len, points)):
        raise ValueError(
            "Some batches have ids and others have none, so repeated points cannot be found. Pass "
            "ids with every batch or with none, on every process."
        )


def _each_once(points: Array, most_repeats: int) -> tuple[Array, Array]:
    """The class and the cluster in the first row of each id. A sampler makes `most_repeats`."""
    true, pred, ids = points.T
    _, firsts, inverse = np.unique(ids, return_index=True, return_inverse=True)
    if len(clashes := ids[true != true[firsts][inverse]]):
        raise ValueError(
            f"The id {clashes[0]} comes with two different targets, so it names two points. Pass "
            "each point's index in the whole data set, and not in its batch or its process."
        )
    clashes = np.unique(ids[pred != pred[firsts][inverse]])
    if len(clashes) and len(ids) - len(firsts) > most_repeats:
        raise ValueError(
            f"The predictions differ between the repeats of {plural(len(clashes), 'id')}, such as "
            f"{clashes[0]}. If they are of two epochs, call reset() between those. If each repeat "
            "is to count, pass no ids."
        )
    return true[firsts], pred[firsts]
