"""One call of one method: fitted or reused, and then scored."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._inputs.partition import Partition
from .._scoring.options import AverageMethod
from .._table.contingency import contingency
from ._conventions import in_percent
from ._markup import one_line
from ._predictions import PredictionFile
from ._results_file import Row, Trial

_LONGEST_ERROR = 500


class Dataset(NamedTuple):
    views: Any
    labels: Any
    n_classes: int


@dataclasses.dataclass
class Runner:
    methods: Mapping[str, Callable[[Any, int, int], Any]]
    fingerprints: Mapping[str, str]  # empty if nothing is stored
    if_changed: str
    metrics: Sequence[str]
    average_method: AverageMethod
    percent: bool
    options: dict[str, Any]
    n_reused: int = 0  # kept predictions

    def is_usable(self, method: str, stored: str) -> bool:
        """For a result with this fingerprint. One that 1.x stored has none."""
        if stored in ("", self.fingerprints.get(method, stored)) or self.if_changed == "keep":
            return True
        if self.if_changed == "raise":
            raise ValueError(
                f"The method {method!r} has changed since its results were stored. Pass "
                'if_changed="refit" to replace them, or if_changed="keep" to use them. To have '
                "both, give the new method another name."
            )
        return False

    def row(self, trial: Trial, dataset: Dataset, seed: int, file: PredictionFile | None) -> Row:
        row = trial._asdict() | {"seed": seed}
        kept = file.load() if file else None
        if kept and self.is_usable(trial.method, kept[1]):
            labels, fingerprint = kept
            self.n_reused += 1
        else:
            fingerprint = self.fingerprints.get(trial.method, "")
            try:
                labels = self.methods[trial.method](
                    copy.deepcopy(dataset.views), dataset.n_classes, seed
                )
                labels = Partition(labels) if file else labels
            except Exception as error:
                return row | self._failure(error) | {"fingerprint": fingerprint}
            if file:
                file.save(labels, row, fingerprint)
        return row | self._scores(dataset, labels, file) | {"fingerprint": fingerprint}

    def _scores(self, dataset: Dataset, labels: Any, file: PredictionFile | None) -> Row:
        try:
            table = contingency(dataset.labels, labels, **self.options)
            scores = table.scores(self.metrics, average_method=self.average_method)
        except Exception as error:
            # It must not stand in for the method once that is mended.
            if file and _is_never_scored(dataset, labels):
                file.remove()
            return self._failure(error)
        return {
            **(in_percent(scores) if self.percent else scores),
            "coverage": table.coverage,
            "error": None,
        }

    def _failure(self, error: Exception) -> Row:
        reason = one_line(f"{type(error).__name__}: {error}")[:_LONGEST_ERROR]
        return {**dict.fromkeys([*self.metrics, "coverage"], math.nan), "error": reason}


def _is_never_scored(dataset: Dataset, labels: Any) -> bool:
    """Whether a prediction is refused under every option, as one of the wrong length is."""
    try:
        contingency(dataset.labels, labels, missing="noise")
    except ValueError:
        return True
    return False
