"""How long jobs tell their caller how far they are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""
Tick = Callable[[], object]
"""Called after each step."""


def silently(stage: str, done: int, total: int) -> None:
    """The progress of a caller who does not want to know."""


def ticker(progress: Progress, name: str, total: int, done: int = 0) -> Tick:
    """Counts a stage's steps, from so many that are done already."""
    steps = count(done + 1)
    return lambda: progress(name, next(steps), total)


@contextmanager
def stage(progress: Progress, name: str) -> Iterator[None]:
    """A stage that has no steps to count."""
    progress(name, 0, 1)
    yield
    progress(name, 1, 1)
