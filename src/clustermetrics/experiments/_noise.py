"""Corrupting a share of the samples of a multi-view data set."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Collection, Hashable, Mapping
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import numpy as np

from .._inputs.column import Column, Inputs
from .._inputs.join import require_one_order
from .._inputs.names import names_in
from .._scoring.errors import InvalidParameterError, check_choice
from .._support.libraries import import_extra

NoiseKind: TypeAlias = Literal["gaussian", "shuffle"] | Callable[[Any, "np.random.Generator"], Any]


def add_noise(
    views: Any,
    rate: float,
    *,
    kind: NoiseKind = "gaussian",
    clean_views: Collection[Hashable] = (),
    seed: int | np.random.SeedSequence | np.random.Generator | None = None,
) -> Any:
    """Return copies of the views in which a share of the samples is corrupted.

    A view is one set of features of the samples. The corrupted samples are drawn without
    replacement, and are the same in every view. Papers define noise in different ways, and neither
    built-in kind claims to be that of any paper.

    Parameters
    ----------
    views : list or mapping of arrays, or one array
        Each view has a row for every sample, and can be a SciPy sparse matrix.
    rate : float
        The share of the samples to corrupt, from 0 to 1. Their number is rounded to the nearest
        whole one, and halves are rounded up.
    kind : {"gaussian", "shuffle"} or callable, default "gaussian"
        "gaussian" adds independent normal noise to each feature of those samples. Its mean is 0,
        and its standard deviation is that of the feature over the clean view (ddof=0, without
        NaNs), or 1 in a view whose features are all constant. Integers become float64.

        "shuffle" passes the rows of those samples around one random cycle, drawn anew for each
        view, so that none keeps its own. A single sample takes the row of a random other one.

        A callable gets a dense copy of their rows in one view and a `numpy.random.Generator`, and
        returns new rows of the same shape.
    clean_views : collection, optional
        The positions or keys of the views to leave as they are.
    seed : int, numpy.random.SeedSequence or numpy.random.Generator, optional
        The source of randomness. Without it, each call gives different noise.

    Returns
    -------
    list or dict of arrays, or one array
        The noisy views, arranged as `views` was. Sparse views come back in CSR form.

    Examples
    --------
    >>> import numpy as np
    >>> from clustermetrics.experiments import add_noise
    >>> view = np.arange(20.0).reshape(10, 2)
    >>> (noisy,) = add_noise([view], 0.3, seed=0)
    >>> int((noisy != view).any(axis=1).sum())
    3
    """
    named = named_views(views)
    check_rate(rate)
    if not callable(kind):
        check_choice("kind", kind, ("gaussian", "shuffle"))
    if unknown := [name for name in clean_views if name not in named]:
        raise InvalidParameterError(f"clean_views has {unknown[0]!r}; the views are {list(named)}.")
    n_samples = next(iter(named.values())).shape[0]
    # From the decimal as typed: in floats, 0.35 * 90 falls just short of its half.
    count = math.floor(Fraction(str(round(float(rate), 12))) * n_samples + Fraction(1, 2))
    rng = np.random.default_rng(seed)
    chosen = np.sort(rng.choice(n_samples, count, replace=False))
    noisy = {}
    for name, view in named.items():
        stays_clean = not count or name in clean_views
        noisy[name] = view.copy() if stays_clean else _corrupted(view, chosen, kind, rng)
    if isinstance(views, Mapping):
        return noisy
    return noisy[0] if _is_one_view(views) else list(noisy.values())


def check_rate(rate: object) -> float:
    if isinstance(rate, bool) or not isinstance(rate, numbers.Real) or not 0 <= float(rate) <= 1:
        raise InvalidParameterError(
            f"A noise rate must be a share from 0 to 1, such as 0.3 for 30%, not {rate!r}."
        )
    return round(float(rate), 12)


def named_view_columns(views: Any) -> list[Column]:
    """For the names that the views give their rows."""
    return [Column(f"view {key!r}", x, names=names_in(x)) for key, x in _by_key(views).items()]


def _by_key(views: Any) -> dict[Hashable, Any]:
    if isinstance(views, Mapping):
        return dict(views)
    if _is_one_view(views):
        return {0: views}
    if isinstance(views, np.ndarray | list | tuple):
        return dict(enumerate(views.ravel() if isinstance(views, np.ndarray) else views))
    raise InvalidParameterError(f"views must be a list of arrays, not {type(views).__name__}.")


def named_views(views: Any) -> dict[Hashable, Any]:
    """The views as arrays or CSR matrices of equally many rows, by key or by position."""
    require_one_order(Inputs(named_view_columns(views)))
    named = {
        key: x.tocsr() if _is_sparse(x) else np.asarray(x) for key, x in _by_key(views).items()
    }
    shapes = [view.shape for view in named.values()]
    if not all(shapes) or len({shape[0] for shape in shapes}) != 1:
        raise ValueError(
            f"views must each have one row for every sample, but their shapes are {shapes[:10]}."
        )
    return named


def _is_one_view(views: Any) -> bool:
    # MATLAB's cell arrays of views load as object arrays.
    return hasattr(views, "shape") and getattr(views, "dtype", None) != np.dtype(object)


def _is_sparse(view: Any) -> bool:
    return hasattr(view, "tocsr")


def _corrupted(view: Any, chosen: Any, kind: NoiseKind, rng: np.random.Generator) -> Any:
    if kind == "shuffle":
        return view[_shuffled_rows(view.shape[0], chosen, rng)]
    rows = view[chosen].toarray() if _is_sparse(view) else view[chosen]
    if callable(kind):
        new = np.asarray(kind(rows, rng))
        if new.shape != rows.shape:
            raise ValueError(f"kind was given rows of shape {rows.shape} and returned {new.shape}.")
    elif view.dtype.kind in "biuf":
        new = rows + rng.standard_normal(rows.shape) * _deviations(view)
        new = new.astype(view.dtype) if view.dtype.kind == "f" else new
    else:
        raise InvalidParameterError(f"Gaussian noise needs views of numbers, not of {view.dtype}.")
    if _is_sparse(view):
        order = np.arange(view.shape[0], dtype=np.int64)
        order[chosen] = view.shape[0] + np.arange(len(chosen), dtype=np.int64)
        return import_extra("scipy.sparse", "scipy").vstack([view, type(view)(new)], "csr")[order]
    noisy = view.astype(np.result_type(view, new))
    noisy[chosen] = new
    return noisy


def _shuffled_rows(n_samples: int, chosen: Any, rng: np.random.Generator) -> Any:
    if n_samples < 2:
        raise ValueError("Shuffling needs at least two samples.")
    order = np.arange(n_samples)
    if len(chosen) == 1:
        order[chosen] = (chosen + rng.integers(1, n_samples)) % n_samples
    else:
        cycle = rng.permutation(chosen)
        order[cycle] = np.roll(cycle, 1)
    return order


def _deviations(view: Any) -> Any:
    values = view.astype(np.float64)
    if _is_sparse(view):
        mean, square = (np.asarray(x.mean(axis=0)).ravel() for x in (values, values.power(2)))
        deviations = np.sqrt(np.maximum(square - mean**2, 0))
        is_constant = np.array_equal(values.max(axis=0).toarray(), values.min(axis=0).toarray())
    else:
        known = np.ma.masked_invalid(values)
        deviations = known.std(axis=0, keepdims=True).filled(0)
        is_constant = not np.ma.filled(known.max(axis=0) != known.min(axis=0), False).any()
    return 1.0 if is_constant else deviations
