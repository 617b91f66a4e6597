"""The limit that threadpoolctl puts on threads, which the core asks for before a large job."""

from __future__ import annotations

import os
import sys
from typing import Any

from .. import _core

_BLAS_SETTINGS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")


class _Pools:
    """threadpoolctl limits the pools of other libraries, so its limit is read from those."""

    def __init__(self) -> None:
        self._pools: list[Any] = []
        self._has_openmp = False
        self._modules = 0

    def limit(self) -> int:
        controller = getattr(sys.modules.get("threadpoolctl"), "ThreadpoolController", None)
        if controller is None:
            return _core.MAX_THREADS
        # The search takes milliseconds, and only an import can change what it finds.
        if not self._has_openmp and self._modules != len(sys.modules):
            found = controller().lib_controllers
            openmp = [pool for pool in found if pool.user_api == "openmp"]
            self._pools = openmp or found
            self._has_openmp, self._modules = bool(openmp), len(sys.modules)
        limit = max((pool.num_threads or 0 for pool in self._pools), default=0)
        if not self._has_openmp and _is_setting_for_blas(limit):
            return _core.MAX_THREADS
        return limit or _core.MAX_THREADS


def _is_setting_for_blas(threads: int) -> bool:
    """Whether BLAS has so many threads by a setting of its own, which is not meant for us."""
    settings = [os.environ.get(name, "") for name in _BLAS_SETTINGS]
    cores = os.cpu_count() or threads  # it never takes more
    return any(text.isdecimal() and min(int(text), cores) == threads for text in settings)


def follow_threadpoolctl() -> None:
    _core.set_thread_limit(_Pools().limit)
