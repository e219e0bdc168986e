"""One command at a time may change a match folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from teamsheet.base.errors import TeamsheetError
from teamsheet.match import layout
from teamsheet.match.storage.migration import migrate

_PATIENCE_SECONDS = 0.3
"""How long to wait for the lock. It is longer than `is_locked` holds the lock to test it."""


class FolderBusyError(TeamsheetError):
    """Another command holds the match folder's lock."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the match folder's lock for the block, after migrating the folder to the current format."""
    try:
        held = filelock.FileLock(folder / layout.LOCK).acquire(timeout=_PATIENCE_SECONDS)
    except filelock.Timeout:
        raise FolderBusyError(f"Another teamsheet command is working on {folder}. Stop it first.") from None
    with held:
        migrate(folder)
        yield


def is_locked(folder: Path) -> bool:
    try:
        with filelock.FileLock(folder / layout.LOCK).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True
    except OSError:  # a read-only folder, which nobody can be changing
        return False
