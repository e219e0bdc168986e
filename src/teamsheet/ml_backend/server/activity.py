"""Who is labelling, and which tasks are on their screens. Any thread may use it without a lock."""

import time
from dataclasses import dataclass, field

QUIET_SECONDS = 1.0
"""Background work waits this long after a label, while Label Studio builds the next screen."""
PRESENT_SECONDS = 600.0
"""An annotator counts as active, and a task as on a screen, for this long after last being seen. Set by hand."""


@dataclass(eq=False)
class Activity:
    _tasks: dict[int, float] = field(default_factory=dict)
    _annotators: dict[int | None, float] = field(default_factory=dict)
    """Each holds the time when it was last seen."""
    _busy_until: float = 0.0

    @property
    def on_screen(self) -> set[int]:
        return _recently_seen(self._tasks)

    @property
    def annotators(self) -> int:
        return max(1, len(_recently_seen(self._annotators)))

    def shown(self, task: int) -> None:
        self._tasks[task] = time.monotonic()
        self.mark_busy()

    def answered(self, task: int, annotator: int | None) -> None:
        self._annotators[annotator] = time.monotonic()
        self._tasks.pop(task, None)

    def mark_busy(self) -> None:
        self._busy_until = time.monotonic() + QUIET_SECONDS

    def is_busy(self) -> bool:
        """Whether an annotator is probably waiting for a screen."""
        return time.monotonic() < self._busy_until


def _recently_seen[Key](last_seen: dict[Key, float]) -> set[Key]:
    return {key for key, seen in last_seen.copy().items() if time.monotonic() - seen < PRESENT_SECONDS}
