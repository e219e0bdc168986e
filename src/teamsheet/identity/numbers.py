"""What the numbers that were read on a tracklet say about the number on its shirt."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.special import softmax

from teamsheet.base.arrays import Floats, Ints
from teamsheet.match import Match
from teamsheet.match.computed.pictures import CLEAR_PIXELS

SHIRT_NUMBERS = (*map(str, range(100)), *(f"0{digit}" for digit in range(10)))
PLACES = {number: place for place, number in enumerate(SHIRT_NUMBERS)}

SCORE_GRADES, _ONE_DIGIT_ODDS, _TWO_DIGIT_ODDS = (0.85, 0.95), (0.4, 2, 10), (2, 12, 12)
"""Right to wrong reads: below, between and above two scores. Rounded down from `python -m benchmarks.cuts reads`."""
# These were set by hand.
HALF_SHARE = 0.15
"""One digit of a two-digit number is read this much less often than the whole."""
USUAL_NUMBERS = 20
"""About how many different numbers a wrong read, or a neighbour's shirt, can give."""
MAX_ODDS = 60
"""However often a number is read, the tracklet may have passed over somebody else."""
MAX_POOLED = 6
"""The limit on the log odds from all of a person's tracklets in one shot."""
_COMMON_NUMBERS, _RARE_SHARE = 31, 0.1
"""Where the roster gives no number, any after the first this many has this share of the prior chance of the others."""
_LOG_PRIOR = np.log(np.where(np.arange(len(PLACES)) < _COMMON_NUMBERS, 1, _RARE_SHARE), dtype=np.float32)
_PRIOR = softmax(_LOG_PRIOR)
_MIN_MEMBER = 0.02
"""A row with a smaller chance is not worth taking out of its person's sum."""


@dataclass(frozen=True, eq=False)
class NumberEvidence:
    rows: Ints
    """The tracklets on which anything was read."""
    log_odds: Floats
    """(row, shirt number): of those reads if he wears that number, against an unknown one."""
    sureness: Floats
    """For each row, the chance that its likeliest number is really there to be seen."""

    @classmethod
    def of(cls, match: Match) -> NumberEvidence:
        crops = match.crops
        read = np.flatnonzero(crops.numbers != "")
        rows, places = np.unique(crops.rows[read], return_inverse=True)
        grades = np.searchsorted(SCORE_GRADES, crops.number_scores[read])
        size = np.minimum(crops.heights[read] * match.manifest.height / CLEAR_PIXELS, 1)
        is_one_digit = np.char.str_len(crops.numbers[read]) == 1
        odds = np.where(is_one_digit, np.take(_ONE_DIGIT_ODDS, grades) * size**2, np.take(_TWO_DIGIT_ODDS, grades))
        # Odds are added and not multiplied, since whatever misleads one read of a tracklet misleads the next too.
        numbers = np.array([PLACES[number] for number in crops.numbers[read].tolist()], np.int64)
        totals = sparse.coo_array((odds, (places, numbers)), (len(rows), len(PLACES))).toarray()
        totals /= 1 + totals.sum(axis=1, keepdims=True) / MAX_ODDS
        fits = totals + HALF_SHARE * totals @ halves()
        ratios = (1 + USUAL_NUMBERS * fits) / (1 + totals.sum(axis=1, keepdims=True))
        return cls(
            rows, np.log(ratios).astype(np.float32), (totals / (1 + totals.sum(axis=1, keepdims=True))).max(axis=1)
        )

    def within(self, rows: slice) -> NumberEvidence:
        """For these tracklets, with rows that count from the first of them."""
        own = slice(*np.searchsorted(self.rows, [rows.start, rows.stop]))
        return NumberEvidence(self.rows[own] - rows.start, self.log_odds[own], self.sureness[own])

    def pooled(self, members: Floats) -> Floats:
        """The log odds for people who are made up of the rows with these (person, row) chances."""
        sums = members @ self.log_odds
        pooled: Floats = np.clip(sums - np.maximum(sums.max(axis=1, keepdims=True) - MAX_POOLED, 0), -MAX_POOLED, None)
        return pooled

    def agreement(self, members: Floats, leave_out: bool) -> Floats:
        """(person, row): the log odds of the row's reads, given those on the person's (other) rows."""
        sums = members @ self.log_odds
        agreement = same_shirt_log_odds(sums, self.log_odds)
        person, row = np.nonzero(members * leave_out > _MIN_MEMBER)
        rest = softmax(_LOG_PRIOR + sums[person] - members[person, row, None] * self.log_odds[row], axis=1)
        ratios = np.exp(self.log_odds[row])
        agreement[person, row] = np.log((rest * ratios).sum(axis=1) / (ratios @ _PRIOR))
        return agreement


def same_shirt_log_odds(known: Floats, new: Floats) -> Floats:
    """(known, new): that two sets of reads are of one shirt. Each is given by its log odds for every number."""
    ratios = np.exp(new)
    log_odds: Floats = np.log(softmax(_LOG_PRIOR + known, axis=1) @ ratios.T / (ratios @ _PRIOR))
    return log_odds


@cache
def halves() -> Floats:
    """(read, shirt number): whether the read is one digit of the number."""
    return np.array([[read != worn and read in worn for worn in SHIRT_NUMBERS] for read in SHIRT_NUMBERS], float)
