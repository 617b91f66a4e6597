"""The multi-view robustness protocol: every method, data set, noise rate and run."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import numbers
import os
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np

from .._inputs.arguments import column_of
from .._inputs.names import require_positions_meant, require_same_order
from .._inputs.partition import Partition
from .._scoring.errors import InvalidParameterError, check_choice, plural, warn
from .._scoring.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    check_options,
)
from .._scoring.registry import parse_metrics
from .._support.docstrings import documented
from .._support.libraries import import_extra
from .._support.types import DataFrame
from .._table.contingency import contingency
from ._conventions import PROTOCOL_METRICS
from ._fingerprint import fingerprints_of
from ._markup import one_line
from ._noise import NoiseKind, add_noise, check_rate, named_view_columns, named_views
from ._predictions import PredictionFile, digest_of
from ._results_file import ResultsFile, Row, Trial, columns_of
from ._runner import Dataset, Runner

IfChanged = Literal["raise", "refit", "keep"]


@documented
def run(
    methods: Mapping[str, Callable[[Any, int, int], Any]],
    datasets: Mapping[str, tuple[Any, Any]],
    *,
    noise_rates: Iterable[float] = (0.1, 0.3, 0.5, 0.7, 0.9),
    n_runs: int = 10,
    metrics: str | Iterable[str] = PROTOCOL_METRICS,
    percent: bool = True,
    noise_kind: NoiseKind = "gaussian",
    clean_views: Collection[Hashable] = (),
    seed: int = 0,
    results_file: str | os.PathLike[str] | None = None,
    predictions_dir: str | os.PathLike[str] | None = None,
    if_changed: IfChanged = "raise",
    progress: bool = True,
    average_method: AverageMethod = "arithmetic",
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> DataFrame:
    """Run each method on each data set at each noise rate, several times, and score it.

    The defaults are the protocol of Yang et al. (2025), apart from the kind of noise, which is this
    package's own. In one run, all methods get equal copies of the noisy views and the same seed.

    Parameters
    ----------
    methods : mapping of str to callable
        The methods by name. Each is called as ``method(views, n_clusters, seed)`` and returns
        labels. `n_clusters` is the number of true classes.
    datasets : mapping of str to tuple
        The data sets by name. Each is a pair of its views, as `add_noise` takes them, and its true
        labels.
    noise_rates : list of float, default (0.1, 0.3, 0.5, 0.7, 0.9)
        The shares of the samples to corrupt. Pass ``[0]`` to run on the clean data.
    n_runs : int, default 10
        How often to run each method on each data set at each rate.
    metrics : str or list of str, default ("acc", "nmi", "purity")
        The names of the scores, as for `evaluate`.
    percent : bool, default True
        Whether to multiply the scores by 100. Scores in nats are never multiplied.
    noise_kind : {"gaussian", "shuffle"} or callable, default "gaussian"
        How samples are corrupted. This is the `kind` of `add_noise`.
    clean_views : collection, optional
        The positions or keys of the views that get no noise.
    seed : int, default 0
        Together with the data set's name, the rate and the run's number, this fixes the noise and
        the methods' seed. Adding a method, data set, rate or run changes no other result.
    results_file : str or path, optional
        A CSV file to which each result is appended. A later call runs only what is absent from the
        file or has failed. A second job on the same file is refused.
    predictions_dir : str or path, optional
        A folder that keeps the labels of each run, so that another metric or scoring option needs
        no new fit. They are used again only for a method of the same name, with the same noisy
        views, `n_clusters` and seed.
    if_changed : {"raise", "refit", "keep"}, default "raise"
        What to do about stored results of a method that has changed since: in its code, its
        arguments, or the values and the functions of yours that it names. "refit" replaces them,
        and "keep" uses them.
    progress : bool, default True
        Whether to say on standard error how many results were reused, and on a terminal to show a
        bar.
    {average_method}
    {options}

    Returns
    -------
    pandas.DataFrame
        A row for each call of a method, with `dataset`, `noise`, `run`, `method`, `seed`, the
        scores and `error`. If a method fails, there is a warning, its scores are NaN and `error`
        says why. Under an option that can leave points out, `coverage` follows the scores.

    References
    ----------
    - Yang et al. (2025). Automatically identify and rectify: robust deep contrastive multi-view
      clustering in noisy scenarios. ICML, PMLR 267, 71383-71404.

    Examples
    --------
    >>> import numpy as np
    >>> from clustermetrics import experiments
    >>> labels = np.arange(100) % 2
    >>> results = experiments.run(
    ...     {"sign": lambda views, n_clusters, seed: views[0][:, 0] > 0.5},
    ...     {"toy": ([labels[:, None]], labels)},
    ...     progress=False,
    ... )
    >>> len(results), list(results.columns)
    (50, ['dataset', 'noise', 'run', 'method', 'seed', 'acc', 'nmi', 'purity', 'error'])
    """
    pandas, tqdm = (import_extra(module, "experiments") for module in ("pandas", "tqdm"))
    _refuse_rates_as_noise(noise)
    rules = check_options(ignore, noise, noise_as, missing, n_threads).rules
    options: dict[str, Any] = {**rules, "n_threads": n_threads}
    check_average_method(average_method)
    check_choice("if_changed", if_changed, get_args(IfChanged))
    _check_methods(methods)
    data = {name: _dataset(name, datasets[name], options) for name in _names("datasets", datasets)}
    for name, value, lowest in (("n_runs", n_runs, 1), ("seed", seed, 0)):
        if not isinstance(value, numbers.Integral) or value < lowest:
            raise InvalidParameterError(f"{name} must be an integer from {lowest}, not {value!r}.")
    rates = noise_rates if isinstance(noise_rates, Iterable) else [noise_rates]
    grid = itertools.product(data, dict.fromkeys(map(check_rate, rates)), range(n_runs), methods)
    trials = [Trial(*trial) for trial in grid]
    if not trials:
        raise ValueError("noise_rates is empty. Pass [0] to run on the clean data.")
    names = parse_metrics(metrics)
    may_leave_out = (
        rules["ignore"] or missing != "raise" or (noise is not None and noise_as == "drop")
    )
    figures = [*names, "coverage"] if may_leave_out else list(names)

    with contextlib.ExitStack() as stack:
        is_stored = results_file is not None or predictions_dir is not None
        fingerprints = stack.enter_context(fingerprints_of(methods if is_stored else {}))
        runner = Runner(methods, fingerprints, if_changed, names, average_method, percent, options)
        done: dict[Trial, Row] = {}
        saved = None
        if results_file is not None:
            ignored, clean = (sorted(map(repr, x)) for x in (rules["ignore"], clean_views))
            common = clean, average_method, ignored, rules["noise"], noise_as, missing
            digests = {}
            for name, dataset in data.items():
                kind = _kind_name(noise_kind, dataset, clean_views)
                digests[name] = _digest(dataset, (int(seed), bool(percent), kind, *common))
            saved = stack.enter_context(ResultsFile(results_file, figures, digests))
            done, figures = saved.resume(set(trials), runner.is_usable), saved.figures
        if predictions_dir is not None:
            os.makedirs(predictions_dir, exist_ok=True)

        pending = [trial for trial in trials if trial not in done]
        n_stored = len(trials) - len(pending)
        # None leaves the bar to terminals, and keeps it out of logs.
        bar = stack.enter_context(
            tqdm.tqdm(total=len(trials), initial=n_stored, disable=None if progress else True)
        )
        for (name, rate, number), group in itertools.groupby(pending, lambda trial: trial[:3]):
            noise_seed, method_seed = _seeds(seed, name, rate, number)
            dataset = data[name]
            views = add_noise(
                dataset.views, rate, kind=noise_kind, clean_views=clean_views, seed=noise_seed
            )
            seen = "" if predictions_dir is None else digest_of(views)
            bar.set_description(f"{name}, {rate:.0%} noise", refresh=False)
            for trial in group:
                file = None
                if predictions_dir is not None:
                    file = PredictionFile(
                        predictions_dir, trial.method, seen, dataset.n_classes, method_seed
                    )
                row = done[trial] = runner.row(
                    trial, dataset._replace(views=views), method_seed, file
                )
                if saved:
                    saved.append(row)
                if row["error"]:
                    warn(f"The method {trial.method!r} failed on {name!r}: {row['error']}")
                bar.update()
    if progress and is_stored:
        print(
            f"Reused {n_stored + runner.n_reused:,} of {plural(len(trials), 'result')}.",
            file=sys.stderr,
        )
    frame: DataFrame = pandas.DataFrame([done[x] for x in trials], columns=columns_of(figures))
    return frame


def _refuse_rates_as_noise(noise: Any) -> None:
    values = noise if isinstance(noise, list | tuple | np.ndarray) else [noise]
    has_rate = any(isinstance(x, float | np.floating) and 0 < x < 1 for x in values)
    if has_rate or isinstance(noise, list):
        raise InvalidParameterError(
            f'noise names the predicted label that means "in no cluster", and cannot be {noise!r}. '
            "For the shares of the samples to corrupt, pass noise_rates."
        )


def _names(argument: str, named: Mapping[str, Any]) -> list[str]:
    if not isinstance(named, Mapping) or not named:
        raise InvalidParameterError(f"{argument} must be a mapping by name, with an entry or more.")
    for name in named:
        if not isinstance(name, str) or name != one_line(name):
            raise InvalidParameterError(f"{argument} must be named by one line of text: {name!r}.")
    return list(named)


def _check_methods(methods: Mapping[str, Any]) -> None:
    for name in _names("methods", methods):
        if not callable(methods[name]):
            raise InvalidParameterError(
                f"The method {name!r} must be a callable of (views, n_clusters, seed)."
            )


def _dataset(name: str, given: Any, options: dict[str, Any]) -> Dataset:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InvalidParameterError(f"The data set {name!r} must be a pair: (views, labels).")
    views, labels = given
    try:
        n_samples = next(iter(named_views(views).values())).shape[0]
        column = column_of(labels, "labels")
        for view in named_view_columns(views):
            if column.ids is None:
                require_same_order(view, column)
            else:
                require_positions_meant(view, column.ids, "labels")
        if isinstance(labels, Partition | Mapping):  # its ids are the rows of the views
            labels = Partition(labels)
            labels = (labels if labels.ids is None else labels.reindex(range(n_samples))).labels
        if n_samples != np.size(labels):
            raise ValueError(f"its views have {n_samples} rows, for {np.size(labels)} labels.")
        plain: dict[str, Any] = options | {"noise": None}
        n_classes = contingency(labels, np.zeros(n_samples, np.int8), **plain).shape[0]
    except ValueError as error:
        raise ValueError(f"In the data set {name!r}: {error}") from error
    return Dataset(views, labels, n_classes)


def _seeds(seed: int, dataset: str, rate: float, number: int) -> tuple[int, int]:
    """For the noise, and for the methods, some of which take no more than 31 bits."""
    digest = hashlib.sha256(f"{seed}/{rate!r}/{number}/{dataset}".encode()).digest()
    return int.from_bytes(digest[:16], "big"), int.from_bytes(digest[16:20], "big") >> 1


def _kind_name(kind: NoiseKind, dataset: Dataset, clean_views: Collection[Hashable]) -> str:
    """A callable is known by the noise that it makes from a fixed seed, if that is repeatable."""
    if not callable(kind):
        return kind
    probes = (
        add_noise(dataset.views, 0.5, kind=kind, clean_views=clean_views, seed=0) for _ in range(2)
    )
    first, second = (_digest(dataset._replace(views=views), None) for views in probes)
    # In the form that results files of 1.x took their digest of.
    return f"v1-{first}." if first == second else getattr(kind, "__name__", "callable")


def _digest(dataset: Dataset, settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for view in (*named_views(dataset.views).values(), np.asarray(dataset.labels).ravel()):
        digest.update(repr(tuple(map(int, view.shape))).encode())
        for part in (view,) if isinstance(view, np.ndarray) else (view.data, *view.nonzero()):
            is_numeric = part.dtype.kind in "biuf"
            digest.update(part.astype("<f8", "C") if is_numeric else repr(part.tolist()).encode())
    return digest.hexdigest()[:12]
