"""Running a job in a process of its own, so that the memory it needs is given back.

It does not use multiprocessing, which would import the caller's script again in the child.
"""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from teamsheet.base.errors import TeamsheetError, explain
from teamsheet.base.processes import describe_end, end_with_parent, start_child
from teamsheet.base.progress import Progress, silently
from teamsheet.runtime.device import has_cuda, is_cuda_error


class ChildFaultError(Exception):
    """An unexpected error in the child. Its text is the child's traceback."""


def run_in_child[Outcome](job: Callable[[], Outcome]) -> Outcome:
    return run_in_child_with_progress(partial(_ignoring_progress, job), silently)


def _ignoring_progress[Outcome](job: Callable[[], Outcome], progress: Progress) -> Outcome:
    return job()


def run_in_child_with_progress[Outcome](job: Callable[[Progress], Outcome], progress: Progress) -> Outcome:
    with iterating_in_child(partial(_once, job), progress) as outcomes:
        return next(outcomes)


def _once[Outcome](job: Callable[[Progress], Outcome], progress: Progress) -> Iterator[Outcome]:
    yield job(progress)


@contextmanager
def iterating_in_child[Outcome](
    job: Callable[[Progress], Iterator[Outcome]], progress: Progress
) -> Iterator[Iterator[Outcome]]:
    """The child is killed when the block ends. Its progress is reported while any one thread reads its outcomes."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()"]
    has_cuda()  # if the GPU is unusable, say so once here, and not in each child
    with start_child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            yield _outcomes(child, job, progress)
        finally:
            child.kill()


def _outcomes[Outcome](
    child: subprocess.Popen[bytes], job: Callable[[Progress], Iterator[Outcome]], progress: Progress
) -> Iterator[Outcome]:
    assert child.stdin and child.stdout
    try:
        with child.stdin:
            pickle.dump(job, child.stdin)
        while message := pickle.load(child.stdout):
            if "error" in message:
                raise message["error"]
            if "step" in message:
                progress(*message["step"])
            else:
                yield message["outcome"]
        child.wait()
    except EOFError, BrokenPipeError:
        raise TeamsheetError(
            f"A step of preprocessing {describe_end(child.wait())}. The same command resumes, and with "
            "--set teach=never it needs the least memory."
        ) from None


def serve() -> None:
    """The child's side."""
    end_with_parent()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies

    def reply(**message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    try:
        for outcome in pickle.load(sys.stdin.buffer)(lambda *step: reply(step=step)):
            reply(outcome=outcome)
        reply()
    except (TeamsheetError, OSError) as error:
        reply(error=TeamsheetError(explain(error)))
    except Exception as error:  # the parent falls back to the CPU, if it was the card's
        reply(error=RuntimeError(str(error)) if is_cuda_error(error) else ChildFaultError(traceback.format_exc()))
