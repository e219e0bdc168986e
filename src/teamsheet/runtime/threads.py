"""Counting the cores, and limiting libraries to one thread."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import cv2
from threadpoolctl import ThreadpoolController

MAX_PARALLEL_JOBS = 8
"""Each chunk in progress holds its own frames and network buffers, so this bounds the memory on a large machine."""


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_jobs() -> int:
    """How many chunks, or passes of a network, run side by side."""
    return min(cores(), MAX_PARALLEL_JOBS)


@contextmanager
def on_one_thread(opencv: bool = False) -> Iterator[None]:
    """Limit NumPy's linear algebra, and OpenCV if asked, to the calling thread.

    Their idle threads busy-wait, which makes PyTorch's threads and ours several times slower.
    """
    with ExitStack() as stack:
        stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        if opencv:
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        yield


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
