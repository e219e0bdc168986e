"""Running a job in a process of its own, so that the memory it needs is given back.

Not multiprocessing, which would import the caller's script again.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from teamsheet.match.errors import TeamsheetError, explain
from teamsheet.match.processes import end_with_parent
from teamsheet.match.progress import Progress

Outcome = TypeVar("Outcome")


def run_apart(job: Callable[[Progress], Outcome], progress: Progress) -> Outcome:
    command = [sys.executable, "-P", "-c", f"import {__name__} as apart; apart.serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        assert child.stdin and child.stdout
        try:
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            while "step" in (message := pickle.load(child.stdout)):
                progress(*message["step"])
        except (EOFError, BrokenPipeError):
            raise TeamsheetError(
                "A step of preprocessing was killed. Is memory short? Try --set teach=never."
            ) from None
        finally:
            child.kill()
    if "error" in message:
        raise TeamsheetError(message["error"])
    outcome: Outcome = message["outcome"]
    return outcome


def serve() -> None:
    """The child's side."""
    job = pickle.load(sys.stdin.buffer)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    end_with_parent()

    def reply(**message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    try:
        reply(outcome=job(lambda *step: reply(step=step)))
    except (TeamsheetError, OSError) as error:
        reply(error=explain(error))
