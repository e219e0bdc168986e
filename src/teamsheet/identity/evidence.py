"""The data that passes from the labels to the classifier, and on to association and the choice of questions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import MIXED, OTHER, SEVERAL, Label, Roster, Tracklets

MAX_TRAINING_EXAMPLES = 512
"""The most labels to train on, so that a bulk accept of thousands does not slow every later retrain."""
# The calibration's constants were set by hand on the benchmark clips.
_BASELINE_QUANTILE, _MAX_BASELINE = 0.95, 0.98
"""The baseline is this quantile of the cosines between different people, but no higher than the maximum."""
_FEWEST_PAIRS, _DEFAULT_BASELINE = 10, 0.3
"""If fewer pairs of different people than this are found, the default baseline is used."""
LOG_ODDS_RANGE = 7
"""The log odds rise by this much from the baseline to a cosine of 1."""
EVEN_ODDS_SHARE = 0.1
"""The odds are even at this share of the way from the baseline to a cosine of 1."""
MIN_LOG_ODDS = -3
"""The lowest log odds. A mismatch is never certain, since people turn round and step into shadow."""

Train = Callable[[Floats], Floats]
"""Trains on (group, person) chances, and returns (group, person) scores that are near 0 for somebody else."""


@dataclass(frozen=True, eq=False)
class Examples:
    """The labels that hold once conflicts are settled, as arrays in order of rising precedence.

    A class is a player's row in the roster. One more class, the last, stands for "other".
    """

    rows: Ints
    """Each label's row among the tracklets. Labels that say "mixed" or only a team are left out."""
    classes: Ints
    by_hand: Bools
    """True if a person gave the label, and False if it was accepted in bulk."""
    mixed: Ints
    """The rows that show more than one person, in turn or at once."""
    team_rows: Ints
    """The rows that are labelled with only a team."""
    teams: Ints
    """Each one's place in the roster's teams."""
    roster: Roster

    @classmethod
    def of(cls, held: Sequence[Label], roster: Roster, tracklets: Tracklets) -> Examples:
        classes = {answer: index for index, answer in enumerate([*roster.ids, OTHER])}
        teams = {answer: index for index, answer in enumerate(roster.team_answers.values())}
        named, in_team = ([label for label in held if label.answer in answers] for answers in (classes, teams))
        return cls(
            tracklets.rows(label.tracklet for label in named),
            np.array([classes[label.answer] for label in named], np.int64),
            np.array([label.origin == "person" for label in named], bool),
            tracklets.rows(label.tracklet for label in held if label.answer in (MIXED, SEVERAL)),
            tracklets.rows(label.tracklet for label in in_team),
            np.array([teams[label.answer] for label in in_team], np.int64),
            roster,
        )

    def within(self, rows: slice) -> tuple[Examples, Ints]:
        """Those on these tracklets, with rows that count from the first of them, and their places among all."""
        named, mixed, in_team = (
            np.flatnonzero((each >= rows.start) & (each < rows.stop))
            for each in (self.rows, self.mixed, self.team_rows)
        )
        return Examples(
            self.rows[named] - rows.start,
            self.classes[named],
            self.by_hand[named],
            self.mixed[mixed] - rows.start,
            self.team_rows[in_team] - rows.start,
            self.teams[in_team],
            self.roster,
        ), named

    @property
    def players(self) -> int:
        """The size of the roster, which is also the class of "other"."""
        return len(self.roster)

    @cached_property
    def found(self) -> Ints:
        """The classes of the players who have a label."""
        return np.unique(self.classes[self.classes < self.players])

    @property
    def missing(self) -> int:
        """How many players have no label."""
        return self.players - len(self.found)

    @property
    def others(self) -> Ints:
        """The rows labelled "other"."""
        return np.compress(self.classes == self.players, self.rows)

    @cached_property
    def training_set(self) -> tuple[Ints, Ints]:
        """The rows and classes to train on.

        If there are too many labels, the classes take turns to add their remaining label of highest precedence.
        """
        order = np.argsort(self.classes[::-1], kind="stable")
        place = np.arange(len(order)) - np.searchsorted(self.classes[::-1][order], self.classes[::-1][order])
        kept = np.sort(len(order) - 1 - order[np.argsort(place, kind="stable")[:MAX_TRAINING_EXAMPLES]])
        kept = kept[np.argsort(self.rows[kept])]
        return self.rows[kept], self.classes[kept]


@dataclass(frozen=True, eq=False)
class Evidence:
    """A classifier's output for each tracklet, from its appearance."""

    scores: Floats
    """The paper's S_t. For each tracklet and class, the log odds that it shows that person rather than a random one."""
    embeddings: Floats
    """The paper's F_t: a unit vector for each tracklet."""
    trainer: Callable[[sparse.csr_array, Floats, Bools], Train] | None = None
    """Prepares to train on groups, given the (group, tracklet) shares, each one's weight, and which are named."""


@dataclass(frozen=True, eq=False)
class Belief:
    """The result of association: who each tracklet is likely to be."""

    chances: Floats
    """The chance of each class, for each tracklet. What a row lacks of 1 is the chance of an unidentified player."""
    strangers: Floats | None = None
    """For each tracklet and each person without a label, the chance that it shows him and that he is on the roster."""
    runs: Ints | None = None
    """A run number for each tracklet. Those of one run follow each other so closely that one answer names them all."""
    contradicted: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Labelled rows that the rest of the evidence contradicts."""
    groups: Ints | None = None
    """A number for each tracklet. Those that share one are taken for one person in one shot."""


def cosines_without_self(embeddings: Floats, shares: Floats, own: Floats) -> Floats:
    """(person, row): the cosine with the sum of the person's `shares` of all rows, less his `own` share of that row."""
    sums = shares @ embeddings
    dots = sums @ embeddings.T
    lengths = np.sqrt(np.maximum((sums**2).sum(axis=1, keepdims=True) - 2 * own * dots + own**2, 1e-6))
    cosines: Floats = np.clip((dots - own) / lengths, -1, 1)
    return cosines


@dataclass(frozen=True)
class CosineCalibration:
    """Turns a cosine into the log odds that two tracklets show the same person.

    It is fitted to each match, since people look more alike in some than in others.
    """

    baseline: float
    """The cosine that one in twenty pairs of different people exceed."""

    @classmethod
    def of(cls, embeddings: Floats, features: TrackletFeatures) -> CosineCalibration:
        whole = features if features.whole is None else features.whole  # so that a split changes only its own shot
        cosines = whole.cosines_of_different_people(embeddings[~features.is_part] if features.whole else embeddings)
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
