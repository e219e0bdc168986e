"""One command at a time may change a match folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from teamsheet.base.errors import TeamsheetError
from teamsheet.match import layout
from teamsheet.match.storage.migration import migrate

_PATIENCE_SECONDS = 0.3
"""Long enough to outlast `is_locked`, which takes the lock for a moment."""


class FolderBusyError(TeamsheetError):
    """Another command holds the match folder's lock."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only command that changes this match folder, which is first brought to the present format."""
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
