"""What passes from the labels to the classifier, and from there to association and the questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from teamsheet.identity.cast import Cast
from teamsheet.match import MIXED, OTHER, Label, Roster, Tracklets
from teamsheet.match.arrays import Bools, Floats, Ints

MAX_LESSONS = 512


@dataclass(frozen=True, eq=False)
class Examples:
    """The labels that hold, weakest first. Classes are the roster's rows, and then one for "other"."""

    rows: Ints
    classes: Ints
    by_hand: Bools
    """False for a bulk accept."""
    mixed: Ints
    players: int

    @classmethod
    def of(cls, held: Sequence[Label], roster: Roster, tracklets: Tracklets) -> "Examples":
        classes = {answer: index for index, answer in enumerate([*roster.ids, OTHER])}
        named = [label for label in held if label.answer != MIXED]
        return cls(
            tracklets.rows(label.tracklet for label in named),
            np.array([classes[label.answer] for label in named], np.int64),
            np.array([label.origin == "person" for label in named], bool),
            tracklets.rows(label.tracklet for label in held if label.answer == MIXED),
            len(roster),
        )

    @cached_property
    def found(self) -> Ints:
        """The players who have a label."""
        return np.unique(self.classes[self.classes < self.players])

    @property
    def missing(self) -> int:
        """How many players have none."""
        return self.players - len(self.found)

    @property
    def others(self) -> Ints:
        """The rows labelled "other"."""
        return np.compress(self.classes == self.players, self.rows)

    @cached_property
    def lessons(self) -> tuple[Ints, Ints]:
        """The rows and classes to train on: each class's strongest, so that bulk accepts cost no time."""
        order = np.argsort(self.classes[::-1], kind="stable")
        place = np.arange(len(order)) - np.searchsorted(self.classes[::-1][order], self.classes[::-1][order])
        kept = np.sort(len(order) - 1 - order[np.argsort(place, kind="stable")[:MAX_LESSONS]])
        kept = kept[np.argsort(self.rows[kept])]
        return self.rows[kept], self.classes[kept]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a classifier makes of each tracklet's looks."""

    scores: Floats
    """The paper's S_t. For each class, the log odds that it is him and not just anybody."""
    features: Floats
    """The paper's F_t, of length one."""


@dataclass(frozen=True, eq=False)
class Belief:
    """What association concludes of each tracklet."""

    chances: Floats
    """For each class. What is missing from 1 is the chance of a player who cannot be named."""
    strangers: Floats | None = None
    """For each person who was told apart but has no label, the chance that it is he and he is a player."""
    runs: Ints | None = None
    """Tracklets with one number here follow each other so closely that one answer settles them all."""
    doubted: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Labelled rows that the rest of the evidence contradicts."""


@dataclass(frozen=True)
class Likeness:
    """Turns cosines into the log odds of one person, by how alike different people get in this match."""

    baseline: float
    """The cosine that one in twenty pairs of different people exceed."""

    @classmethod
    def of(cls, features: Floats, cast: Cast) -> "Likeness":
        cosines = cast.cosines_of_different_people(features)
        return cls(min(float(np.quantile(cosines, 0.95)), 0.98) if len(cosines) >= 10 else 0.3)

    @property
    def slope(self) -> float:
        return 7 / (1 - self.baseline)

    @property
    def threshold(self) -> float:
        """The cosine at even odds."""
        return self.baseline + 0.2 * (1 - self.baseline)

    def __call__(self, cosines: Floats) -> Floats:
        # Never certain of a mismatch: people do turn round, and step into shadow.
        return np.maximum(self.slope * (cosines - self.threshold), -3)
