"""Running a job in a process of its own, so that the memory it needs is given back.

Not multiprocessing, which would import the caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable

from teamsheet.match import TeamsheetError
from teamsheet.match.progress import Progress


def run_apart(job: Callable[[Progress], None], progress: Progress) -> None:
    command = [sys.executable, "-P", "-c", f"import {__name__} as apart; apart.serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        assert child.stdin and child.stdout
        try:
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            while (message := pickle.load(child.stdout)) is not None:
                if isinstance(message, Exception):
                    raise message
                progress(*message)
        except (EOFError, BrokenPipeError):
            raise TeamsheetError(
                "Teaching the detector stopped early. Is memory short? Try --set teach=never."
            ) from None
        finally:
            child.kill()


def serve() -> None:
    """The child's side. It ends with its parent, who holds standard input open."""
    job = pickle.load(sys.stdin.buffer)
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    try:
        job(lambda *step: pickle.dump(step, replies))
        pickle.dump(None, replies)
    except (TeamsheetError, OSError) as error:
        pickle.dump(error, replies)
