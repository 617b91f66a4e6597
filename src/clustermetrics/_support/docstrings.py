"""The parameters that many public functions share, each described once."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

_Documented = TypeVar("_Documented", bound=Callable[..., Any])
_PLACEHOLDER = re.compile(r"^( *)\{(\w+)\}$", re.MULTILINE)

# In the order in which every signature has them.
_OPTIONS = {
    "sample_weight": """
sample_weight : array-like, optional
    A weight for each true label, finite and not negative. A whole weight is the same as
    repeating the point. Scores that need whole counts, such as ARI and AMI, refuse fractions.
    Weights in a `Partition` with ids are joined by id.""",
    "ignore": """
ignore : label or list of labels, optional
    Points that have one of these true labels are not scored.""",
    "noise": """
noise : label, optional
    The predicted label that means "in no cluster". Without it, -1 is a cluster like any other.""",
    "noise_as": """
noise_as : {"singletons", "drop"}, default "singletons"
    Whether each noise point is a cluster of its own, or is not scored.""",
    "missing": """
missing : {"raise", "drop", "noise"}, default "raise"
    What to do about a label that is None, NaN, NaT, NA, null or masked. "raise" refuses it, and
    "drop" leaves the point out. "noise" leaves the point out if its true label is missing, and
    treats a missing prediction as noise. If the truth is a sample, use `evaluate_sample`.""",
    "n_threads": """
n_threads : int, optional
    The most threads to use. No result depends on it. The default is OMP_NUM_THREADS if that is
    set, and otherwise the cores that this process may use, within any CPU quota and any limit
    of threadpoolctl.""",
}
_PARAMETERS = _OPTIONS | {
    "labels": """
labels_true, labels_pred : array-like, mapping or Partition
    The true class and the predicted cluster of each point, as lists, 1-D arrays, columns or Dask
    collections of equal length. Mappings from id to label, lists of sets and partitions with
    ids are joined by id.""",
    "labels_or_images": """
labels_true, labels_pred : array-like, mapping or Partition
    The true class and the predicted cluster of each point, as lists, arrays, columns or Dask
    collections of equal length, or as images of equal shape. Mappings from id to label, lists
    of sets and partitions with ids are joined by id.""",
    "points": """
X : array-like, DataFrame or sparse matrix of shape (N, d)
    The coordinates of each point. A memory map, or a zarr, HDF5 or Dask array, is read in blocks.
labels : array-like, mapping or Partition
    The cluster of each row of X. Labels with ids are joined to the index of a DataFrame, and
    otherwise their ids are positions.""",
    "distance": """
"euclidean", "sqeuclidean", "cosine", "manhattan" and "chebyshev" are compiled, and
scikit-learn's other names need SciPy. It may also be a symmetric function of two rows.
With "precomputed", X is the square matrix of distances.""",
    "noise_cluster": """
noise : label or None, optional
    Points with this label are in no cluster, and are left out. Unless it is given, a label -1 is
    refused, since it may be noise. None says that every label is a cluster.""",
    "ignore_cluster": """
ignore : label or list of labels, optional
    Points with one of these labels are left out, as if they were not there.""",
    "missing_cluster": """
missing : {"raise", "drop", "noise"}, default "raise"
    What to do about a label that is None, NaN or masked. "raise" refuses it, and the other two
    leave the point out. For DBCV, "noise" still counts it.""",
    "metrics": """
metrics : str or list of str, optional
    The names of the scores, as for `evaluate`. The default is acc, nmi, ari and purity.""",
    "cut_metrics": """
metrics : str or list of str, optional
    The names of the scores. The default is nmi, ari, purity, pair_f1 and bcubed_f1. You can name
    either purity, and any pair, B-cubed or entropy score except ami. The others are refused.""",
    "n_draws": """
n_draws : int, optional
    With sampled_by="record", how many records were drawn, counting those whose entity had been
    drawn before. That design requires it.""",
    "average_method": """
average_method : {"arithmetic", "geometric", "min", "max"}, default "arithmetic"
    Which mean of the two partitions' entropies normalises NMI and AMI.""",
    "beta": """
beta : float, default 1.0
    Above 1, completeness counts for more than homogeneity. Below 1, it counts for less.""",
    "directions": """
lower_is_better, higher_is_better : list of str, optional
    Further columns in which the lowest or the highest value is the best. That is known for the
    scores of this package, for names that end in accuracy, precision, recall, F1, AUC, IoU or
    Dice, and for those with the word time, runtime, seconds or loss. Others have no best.""",
}


def documented(thing: _Documented) -> _Documented:
    """Replace each line such as `{ignore}` in the docstring by that parameter's description.

    `{options}` stands for every option in the signature. Indented lines below a placeholder
    continue its description.
    """

    def description(placeholder: re.Match[str]) -> str:
        indent, name = placeholder.groups()
        if name == "options":
            function: Any = thing.__init__ if isinstance(thing, type) else thing  # type: ignore[misc]
            code = function.__code__  # `inspect.signature` would take a tenth of the import
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            text = "".join(_OPTIONS[option] for option in _OPTIONS if option in parameters)
        else:
            text = _PARAMETERS[name]
        return indent + text.lstrip().replace("\n", "\n" + indent)

    if thing.__doc__:  # `python -OO` strips it
        thing.__doc__ = _PLACEHOLDER.sub(description, thing.__doc__)
    return thing
