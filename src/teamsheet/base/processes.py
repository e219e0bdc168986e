"""Child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

_PARENT = "TEAMSHEET_PARENT"
"""The environment variable that holds the parent's process id. `os.getppid` is not enough, because on Windows a virtual
environment's launcher runs between parent and child."""
_POLL_SECONDS = 0.2
_NICEST = 19


def start_child(
    command: Sequence[str], env: Mapping[str, str] | None = None, **options: Any
) -> subprocess.Popen[bytes]:
    """Start a child process, which must call `end_with_parent`.

    Ctrl-C does not reach the child, so the parent can go on using it while shutting down.
    """
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options["process_group"] = 0  # not a session, since Linux compares priorities only within one
    return subprocess.Popen(command, env={**(os.environ if env is None else env), _PARENT: str(os.getpid())}, **options)


def end_with_parent() -> None:
    """Start a thread that ends this process when its parent has ended.

    The thread polls. Waiting for standard input to close would hang the import of SciPy on Windows (NumPy issue 24290).
    """

    def follow() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(int(os.environ[_PARENT]))
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def lower_priority() -> None:
    """Leave the processor to any other program that wants it. Threads and children that start later inherit this."""
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", _NICEST))


def describe_end(status: int) -> str:
    """How a child ended, from its exit status."""
    if status >= 0:
        return f"ended with status {status}"
    name = signal.Signals(-status).name
    return "was killed, as happens when memory runs out" if name == "SIGKILL" else f"was ended by {name}"
