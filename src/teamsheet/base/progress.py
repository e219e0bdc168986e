"""Callbacks through which long jobs report their progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the number of steps done and the total number of steps."""
Tick = Callable[[], object]
"""Called after each step."""


def silently(stage: str, done: int, total: int) -> None:
    """A progress callback that does nothing."""


def ticker(progress: Progress, name: str, total: int, done: int = 0) -> Tick:
    """Return a function that reports one more step of the stage each time it is called, counting on from `done`."""
    steps = count(done + 1)
    return lambda: progress(name, next(steps), total)


@contextmanager
def stage(progress: Progress, name: str) -> Iterator[None]:
    """Report the start and the end of a stage that has no steps to count."""
    progress(name, 0, 1)
    yield
    progress(name, 1, 1)
