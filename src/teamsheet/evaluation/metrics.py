"""Tracking metrics. IDF1, MOTA, identity switches and HOTA follow TrackEval, and a test compares them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import SAME_BOX_IOU
from teamsheet.evaluation.truth import overlaps
from teamsheet.readers.mot import MotBoxes

_HOTA_THRESHOLDS = np.arange(1, 20) / 20
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False)
class Comparison:
    """Output boxes against true ones. Ids are not negative, and all scores are shares of 1."""

    output: MotBoxes
    truth: MotBoxes

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Floats]:
        return overlaps(self.output.frames, self.output.boxes, self.truth)

    @cached_property
    def _people(self) -> tuple[Ints, Ints]:
        """The output's and the truth's id for each pair."""
        return self.output.ids[self._pairs[0]], self.truth.ids[self._pairs[1]]

    @cached_property
    def _close(self) -> Bools:
        return self._pairs[2] >= SAME_BOX_IOU - _EPSILON

    @property
    def _boxes(self) -> int:
        return max(len(self.output.ids) + len(self.truth.ids), 1)

    def named_idf1(self) -> float:
        """Like IDF1, but names are not permuted to fit."""
        return 2 * float((self._close & np.equal(*self._people)).sum()) / self._boxes

    def idf1(self) -> float:
        shared = self._by_people(self._close)
        return 2 * float(shared[linear_sum_assignment(shared, maximize=True)].sum()) / self._boxes

    def clear(self) -> tuple[float, int]:
        """MOTA and the identity switches. A pair that matched on the frame before is preferred."""
        ours, theirs = self._people
        latest = np.full(self.truth.ids.max(initial=0) + 1, -1)
        before, hits, switches = latest.copy(), 0, 0
        for pairs in self._frames():
            pairs = pairs[self._close[pairs]]
            won = self._match(pairs, 1000 * (before[theirs[pairs]] == ours[pairs]) + self._pairs[2][pairs])
            hits += len(won)
            switches += int(((latest[theirs[won]] >= 0) & (latest[theirs[won]] != ours[won])).sum())
            before[:] = -1
            before[theirs[won]] = latest[theirs[won]] = ours[won]
        return (2 * hits - len(self.output.ids) - switches) / max(len(self.truth.ids), 1), switches

    def hota(self) -> float:
        which, true, overlap = self._pairs
        soft = self._by_people(
            overlap / (np.bincount(which, overlap)[which] + np.bincount(true, overlap)[true] - overlap)
        )
        both = np.add.outer(*(np.bincount(x.ids, minlength=1) for x in (self.output, self.truth)))
        alignment = (soft / np.maximum(both - soft, _EPSILON))[self._people] * overlap
        matched = np.zeros(len(overlap), bool)
        for pairs in self._frames():
            matched[self._match(pairs, alignment[pairs])] = True
        scores = []
        for threshold in _HOTA_THRESHOLDS:
            hits = self._by_people(matched & (overlap >= threshold - _EPSILON))
            scores.append(np.sqrt((hits**2 / np.maximum(both - hits, 1)).sum() / max(self._boxes - hits.sum(), 1)))
        return float(np.mean(scores))

    def found_by_name(self) -> Bools:
        right = self._close & np.equal(*self._people)
        return np.isin(np.arange(len(self.truth.ids)), self._pairs[1][right])

    def found_in_team(self, teams: Ints) -> Bools:
        """For each true box, whether a box covers it that is named as somebody in his team."""
        right = self._close & (teams[self._people[0]] == teams[self._people[1]])
        return np.isin(np.arange(len(self.truth.ids)), self._pairs[1][right])

    def _by_people(self, weights: Floats | Bools) -> Floats:
        sums = np.zeros((self.output.ids.max(initial=0) + 1, self.truth.ids.max(initial=0) + 1))
        np.add.at(sums, self._people, weights)
        return sums

    def _frames(self) -> Iterator[Ints]:
        """The pairs of each frame on which both sides have boxes."""
        frames = np.intersect1d(self.output.frames, self.truth.frames)
        starts = np.searchsorted(self.output.frames[self._pairs[0]], [*frames, np.inf])
        return (np.arange(start, stop) for start, stop in pairwise(starts))

    def _match(self, pairs: Ints, worth: Floats) -> Ints:
        """The one-to-one choice among these pairs that is worth the most."""
        if not len(pairs):
            return pairs
        rows, columns = (side[pairs] - side[pairs].min() for side in self._pairs[:2])
        table = np.zeros((rows.max() + 1, columns.max() + 1))
        table[rows, columns] = worth
        chosen = np.zeros(table.shape, bool)
        chosen[linear_sum_assignment(table, maximize=True)] = True
        return np.compress(chosen[rows, columns], pairs)
