"""What the pipeline asks of whatever runs its jobs."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from teamsheet.base.progress import Tick
from teamsheet.runtime.device import chosen_device


class Executor(Protocol):
    @property
    def is_local(self) -> bool:
        """Whether jobs run in the calling process, and so use its memory and its loaded networks."""

    def map[Item, Outcome](
        self, job: Callable[[Item, Tick], Outcome], items: Sequence[Item], tick: Tick
    ) -> list[Outcome]:
        """Each item's outcome, in order. The job must pickle, and may be run twice on one item."""


class Lazy[Outcome]:
    """Something that a job needs and cannot pickle, such as a network. Each process loads it on first use."""

    def __init__(self, load: Callable[[], Outcome]) -> None:
        self._load, self._lock = load, threading.Lock()
        self._loaded: Outcome | None = None
        self._device = ""

    def __call__(self) -> Outcome:
        with self._lock:
            if self._loaded is None or self._device != chosen_device():  # the device changes if a GPU fails
                self._loaded = self._load()
                self._device = chosen_device()
            return self._loaded

    def unload(self) -> None:
        """Give its memory back until it is next needed."""
        with self._lock:
            self._loaded = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Lazy, (self._load,)
