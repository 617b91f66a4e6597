"""Writing a file so that a failure loses nothing.

The content goes to a hidden draft, which its writer holds until it has taken the file's place. The
system lets go for a process that is killed, so the next save can tell that draft from a live one.
"""

import contextlib
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    # An open file can be neither removed nor renamed, so a live draft is closed for a moment.
    _SECONDS_TO_RENAME = 60

    def _hold(file: BinaryIO) -> None:
        """Being open holds it."""

    def _rename(file: BinaryIO, target: Path) -> None:
        file.close()
        os.replace(file.name, target)

    def _remove_unless_held(draft: Path) -> None:
        if time.time() - draft.stat().st_mtime > _SECONDS_TO_RENAME:
            draft.unlink()

else:
    import fcntl

    def _hold(file: BinaryIO) -> None:
        with contextlib.suppress(OSError):  # where there are no locks, no draft is removed either
            fcntl.flock(file, fcntl.LOCK_EX)

    def _rename(file: BinaryIO, target: Path) -> None:
        os.replace(file.name, target)

    def _remove_unless_held(draft: Path) -> None:
        with open(draft, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            draft.unlink()


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of `path` once it is complete and on disk."""
    target = Path(path).resolve()
    prefix = target.with_name(f".{target.name[:64]}.")
    _remove_abandoned_drafts(prefix)
    try:
        with _new_draft(prefix) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, file.name)
            _rename(file, target)
    except OSError as error:
        if str(error.filename).startswith(str(prefix)):
            raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
        raise


@contextlib.contextmanager
def _new_draft(prefix: Path) -> Iterator[BinaryIO]:
    while True:
        draft = f"{prefix}{secrets.token_hex(6)}.tmp"
        try:
            with open(draft, "xb") as file:
                _hold(file)
                if os.path.exists(draft):  # or else another save removed it before it was held
                    yield file
                    return
        finally:
            with contextlib.suppress(OSError):
                os.unlink(draft)


def _remove_abandoned_drafts(prefix: Path) -> None:
    is_draft = re.compile(re.escape(prefix.name) + r"[0-9a-f]{12}\.tmp").fullmatch
    with contextlib.suppress(OSError):  # a folder may be writable and yet not be listed
        for name in filter(is_draft, os.listdir(prefix.parent)):
            with contextlib.suppress(OSError):
                _remove_unless_held(prefix.with_name(name))
