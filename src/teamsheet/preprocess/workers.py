"""Who does a job's items: this machine's cores by default. `cluster.py` has the other way."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import Any, Generic, Protocol, TypeVar

import cv2

from teamsheet.appearance.device import chosen_device
from teamsheet.match.arrays import on_one_thread
from teamsheet.match.progress import Tick
from teamsheet.preprocess.detectors.runtime import cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Workers(Protocol):
    def __call__(self, job: Callable[[Item, Tick], Outcome], items: Sequence[Item], tick: Tick) -> list[Outcome]:
        """Each item's outcome, in order. The job must pickle, and bear being run twice on an item."""


class Lazy(Generic[Outcome]):
    """What a job needs and cannot take along, such as a network. Each process loads it on first use."""

    def __init__(self, load: Callable[[], Outcome]) -> None:
        self._load, self._turn = load, threading.Lock()
        self._loaded: Outcome | None = None
        self._device = ""

    def __call__(self) -> Outcome:
        with self._turn:
            if self._loaded is None or self._device != chosen_device():  # a card that failed has been given up
                self._loaded = self._load()
                self._device = chosen_device()
            return self._loaded

    def __reduce__(self) -> tuple[Any, ...]:
        return Lazy, (self._load,)


def on_own_cores(job: Callable[[Item, Tick], Outcome], items: Sequence[Item], tick: Tick) -> list[Outcome]:
    """Decoders, encoders and networks release the interpreter's lock, so threads keep every core busy."""
    counting, stopped = threading.Lock(), threading.Event()

    def tick_or_stop() -> None:
        if stopped.is_set():
            raise CancelledError
        with counting:
            tick()

    cv2.setNumThreads(1)
    pool = ThreadPoolExecutor(min(cores(), 8) + (len(items) < 4 * cores()))  # one more evens out a short job
    try:
        with on_one_thread():
            futures = [pool.submit(job, item, tick_or_stop) for item in items]
            for future in as_completed(futures):
                future.result()
        return [future.result() for future in futures]
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
