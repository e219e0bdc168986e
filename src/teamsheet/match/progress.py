"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


def silently(stage: str, done: int, total: int) -> None:
    """The progress of a caller who does not want to know."""
