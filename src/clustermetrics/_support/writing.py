"""Writing a file so that a failure loses nothing."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of `path` once it is complete and on disk."""
    target = Path(path).resolve()
    try:
        # In a folder of its own the draft gets the usual permissions, and not a temporary file's.
        folder = tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft-")
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    with folder:
        draft = Path(folder.name, target.name)
        with open(draft, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
