"""Guessing from kit alone whether somebody without a label is on the roster."""

from collections.abc import Callable

import numpy as np

from teamsheet.identity.cast import Cast
from teamsheet.identity.evidence import Examples
from teamsheet.match.arrays import Floats

_KIT_COSINES = (0.15, 0.45)
"""Between these the looks of two tracklets go from different kits to the same."""


def kit_votes(cast: Cast, examples: Examples) -> Floats:
    """(tracklet, class): how many of the class's labelled tracklets are dressed like this one."""
    rows, classes = examples.lessons
    low, high = _KIT_COSINES
    labelled, owners = cast.looks[rows].T / (high - low), np.eye(examples.players + 1, dtype=np.float32)[classes]
    return np.concatenate(
        [np.clip(cast.looks[batch] @ labelled - low / (high - low), 0, 1) ** 2 @ owners for batch in cast.batches]
    )


def chance_of_roster(cast: Cast, examples: Examples) -> Floats:
    votes = kit_votes(cast, examples)
    # An unfamiliar kit may be a keeper's, while there are still players to find.
    prior = (0.7 if examples.missing else 0.1) * cast.certainty**6
    chance: Floats = (0.5 * prior + votes[:, :-1].sum(axis=1)) / (0.5 + votes.sum(axis=1))
    return chance


def within_roster(chances: Floats, sizes: Floats, missing: int) -> Callable[[Floats], Floats]:
    """Lowers the odds of being on the roster until the strangers, each counted by his size, fit on it."""

    def lowered(chance: Floats, factor: float) -> Floats:
        lower: Floats = factor * chance / (1 - (1 - factor) * chance)
        return lower

    factors = np.geomspace(1, 0.01, 30).tolist()
    factor = next((f for f in factors if lowered(chances, f) @ sizes <= missing + 0.2), factors[-1])
    return lambda chance: lowered(chance, factor)
