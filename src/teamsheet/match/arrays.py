"""Array types, and helpers for rows that are stored in runs."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.str_]
Picture = NDArray[Any]
"""RGB bytes, (height, width, 3)."""


def on_one_thread() -> AbstractContextManager[object]:
    """For NumPy's linear algebra, whose idle threads spin, and so slow torch's or ours several times over."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def offsets_of(counts: ArrayLike) -> Ints:
    """Where each run starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every number of every range, as (which range it is from, the number)."""
    counts = np.maximum(stops - starts, 0)
    which = np.repeat(np.arange(len(starts)), counts)
    return which, np.arange(len(which)) + (starts - offsets_of(counts)[:-1])[which]


def spread(length: ArrayLike, count: int) -> Ints:
    """`count` indices evenly over `length` items, with repeats if there are too few."""
    positions: Floats = np.multiply.outer(length, (np.arange(count) + 0.5) / count)
    return positions.astype(np.int64)


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
