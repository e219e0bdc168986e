"""Array types, and helpers for arrays that store groups of rows one after another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.str_]
Picture = NDArray[Any]
"""RGB bytes, (height, width, 3)."""


def offsets_of(counts: ArrayLike) -> Ints:
    """Given the size of each group of rows, return where each group starts and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Concatenate `range(start, stop)` for each pair. Return the pair that each number is from, and the numbers."""
    counts = np.maximum(stops - starts, 0)
    which = np.repeat(np.arange(len(starts)), counts)
    return which, np.arange(len(which)) + (starts - offsets_of(counts)[:-1])[which]


def spread(length: ArrayLike, count: int) -> Ints:
    """Return `count` evenly spaced indices into `length` items, with repeats if there are too few items."""
    positions: Floats = np.multiply.outer(length, (np.arange(count) + 0.5) / count)
    return positions.astype(np.int64)


def student_t(deviations: Floats, degrees_of_freedom: float, dimensions: int) -> Floats:
    """The density of Student's t distribution, relative to its peak. `deviations` are in units of its scale."""
    density: Floats = (1 + deviations**2 / degrees_of_freedom) ** -((degrees_of_freedom + dimensions) / 2)
    return density


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
