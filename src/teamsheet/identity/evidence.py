"""What passes from the labels to the classifier, and from there to association and the questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import MIXED, OTHER, Label, Roster, Tracklets

MAX_TRAINING_EXAMPLES = 512
"""So that a bulk accept of thousands does not slow every later label."""
# The calibration's constants were set by hand on the benchmark clips.
_BASELINE_QUANTILE, _MAX_BASELINE = 0.95, 0.98
_FEWEST_PAIRS, _DEFAULT_BASELINE = 10, 0.3
"""With fewer pairs of different people than the first, the second is the baseline."""
LOG_ODDS_RANGE = 7
"""The log odds rise by this much from the baseline to a cosine of 1."""
EVEN_ODDS_SHARE = 0.2
"""The odds are even at this share of that way."""
MIN_LOG_ODDS = -3
"""A mismatch is never certain, since people turn round and step into shadow."""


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
    def training_set(self) -> tuple[Ints, Ints]:
        """The rows and classes to train on: the strongest labels of each class, taken from the classes in turn."""
        order = np.argsort(self.classes[::-1], kind="stable")
        place = np.arange(len(order)) - np.searchsorted(self.classes[::-1][order], self.classes[::-1][order])
        kept = np.sort(len(order) - 1 - order[np.argsort(place, kind="stable")[:MAX_TRAINING_EXAMPLES]])
        kept = kept[np.argsort(self.rows[kept])]
        return self.rows[kept], self.classes[kept]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a classifier makes of each tracklet's appearance."""

    scores: Floats
    """The paper's S_t. For each class, the log odds that it is him and not just anybody."""
    embeddings: Floats
    """The paper's F_t, of length one."""


@dataclass(frozen=True, eq=False)
class Belief:
    """What association concludes of each tracklet."""

    chances: Floats
    """For each class. What is missing from 1 is the chance of a player who cannot be named."""
    strangers: Floats | None = None
    """For each person who has no label yet: the chance that the tracklet is his, and that he is on the roster."""
    runs: Ints | None = None
    """Tracklets that have the same number here follow each other so closely that one answer settles them all."""
    contradicted: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Labelled rows that the rest of the evidence contradicts."""


@dataclass(frozen=True)
class CosineCalibration:
    """Turns a cosine into the log odds that two tracklets show one person, given how alike this match's people are."""

    baseline: float
    """The cosine that one in twenty pairs of different people exceed."""

    @classmethod
    def of(cls, embeddings: Floats, features: TrackletFeatures) -> "CosineCalibration":
        cosines = features.cosines_of_different_people(embeddings)
        return cls(
            min(float(np.quantile(cosines, _BASELINE_QUANTILE)), _MAX_BASELINE)
            if len(cosines) >= _FEWEST_PAIRS
            else _DEFAULT_BASELINE
        )

    @property
    def slope(self) -> float:
        return LOG_ODDS_RANGE / (1 - self.baseline)

    @property
    def threshold(self) -> float:
        """The cosine at even odds."""
        return self.baseline + EVEN_ODDS_SHARE * (1 - self.baseline)

    def __call__(self, cosines: Floats) -> Floats:
        return np.maximum(self.slope * (cosines - self.threshold), MIN_LOG_ODDS)
