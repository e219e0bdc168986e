"""Array types, and helpers for rows that are stored in runs."""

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


def student_t(deviations: Floats, degrees_of_freedom: float, dimensions: int) -> Floats:
    """The density of Student's t distribution at so many spreads from its centre, as a share of the peak."""
    density: Floats = (1 + deviations**2 / degrees_of_freedom) ** -((degrees_of_freedom + dimensions) / 2)
    return density


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
