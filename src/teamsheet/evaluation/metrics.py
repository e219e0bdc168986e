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
"""The IoU thresholds that HOTA is averaged over, 0.05 to 0.95, as in TrackEval."""
_CONTINUITY_BONUS = 1000
"""Added to the IoU of a pair that matched on the previous frame, so that it stays matched. As in TrackEval."""
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False)
class Comparison:
    """Compares output boxes with true ones. Ids must not be negative. Scores are fractions, not percentages."""

    output: MotBoxes
    truth: MotBoxes

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Floats]:
        """For each overlapping pair of an output box and a true box: the two indices, and their IoU."""
        return overlaps(self.output.frames, self.output.boxes, self.truth)

    @cached_property
    def _pair_ids(self) -> tuple[Ints, Ints]:
        """The output's and the truth's id for each pair."""
        return self.output.ids[self._pairs[0]], self.truth.ids[self._pairs[1]]

    @cached_property
    def _close(self) -> Bools:
        return self._pairs[2] >= SAME_BOX_IOU - _EPSILON

    @property
    def _box_count(self) -> int:
        return max(len(self.output.ids) + len(self.truth.ids), 1)

    def named_idf1(self) -> float:
        """Like IDF1, but each output id must equal the true id, instead of being matched to the best-fitting one."""
        return 2 * float((self._close & np.equal(*self._pair_ids)).sum()) / self._box_count

    def idf1(self) -> float:
        shared = self._sum_by_ids(self._close)
        return 2 * float(shared[linear_sum_assignment(shared, maximize=True)].sum()) / self._box_count

    def clear(self) -> tuple[float, int]:
        """MOTA and the identity switches. A pair that matched on the frame before is preferred."""
        ours, theirs = self._pair_ids
        latest = np.full(self.truth.ids.max(initial=0) + 1, -1)
        before, hits, switches = latest.copy(), 0, 0
        for pairs in self._pairs_by_frame():
            pairs = pairs[self._close[pairs]]
            won = self._match(pairs, _CONTINUITY_BONUS * (before[theirs[pairs]] == ours[pairs]) + self._pairs[2][pairs])
            hits += len(won)
            switches += int(((latest[theirs[won]] >= 0) & (latest[theirs[won]] != ours[won])).sum())
            before[:] = -1
            before[theirs[won]] = latest[theirs[won]] = ours[won]
        return (2 * hits - len(self.output.ids) - switches) / max(len(self.truth.ids), 1), switches

    def hota(self) -> float:
        which, true, overlap = self._pairs
        soft = self._sum_by_ids(
            overlap / (np.bincount(which, overlap)[which] + np.bincount(true, overlap)[true] - overlap)
        )
        both = np.add.outer(*(np.bincount(x.ids, minlength=1) for x in (self.output, self.truth)))
        alignment = (soft / np.maximum(both - soft, _EPSILON))[self._pair_ids] * overlap
        matched = np.zeros(len(overlap), bool)
        for pairs in self._pairs_by_frame():
            matched[self._match(pairs, alignment[pairs])] = True
        scores = []
        for threshold in _HOTA_THRESHOLDS:
            hits = self._sum_by_ids(matched & (overlap >= threshold - _EPSILON))
            scores.append(
                np.sqrt((hits**2 / np.maximum(both - hits, 1)).sum() / max(self._box_count - int(hits.sum()), 1))
            )
        return float(np.mean(scores))

    def found_by_name(self) -> Bools:
        """For each true box, whether an output box with the right name covers it."""
        right = self._close & np.equal(*self._pair_ids)
        return np.isin(np.arange(len(self.truth.ids)), self._pairs[1][right])

    def found_in_team(self, teams: Ints) -> Bools:
        """For each true box, whether an output box that is named as somebody in the same team covers it."""
        right = self._close & (teams[self._pair_ids[0]] == teams[self._pair_ids[1]])
        return np.isin(np.arange(len(self.truth.ids)), self._pairs[1][right])

    def _sum_by_ids(self, weights: Floats | Bools) -> Floats:
        sums = np.zeros((self.output.ids.max(initial=0) + 1, self.truth.ids.max(initial=0) + 1))
        np.add.at(sums, self._pair_ids, weights)
        return sums

    def _pairs_by_frame(self) -> Iterator[Ints]:
        """The pairs of each frame on which both sides have boxes."""
        frames = np.intersect1d(self.output.frames, self.truth.frames)
        starts = np.searchsorted(self.output.frames[self._pairs[0]], [*frames, np.inf])
        return (np.arange(start, stop) for start, stop in pairwise(starts))

    def _match(self, pairs: Ints, weights: Floats) -> Ints:
        """The one-to-one matching among these pairs that has the highest total weight."""
        if not len(pairs):
            return pairs
        rows, columns = (side[pairs] - side[pairs].min() for side in self._pairs[:2])
        table = np.zeros((rows.max() + 1, columns.max() + 1))
        table[rows, columns] = weights
        chosen = np.zeros(table.shape, bool)
        chosen[linear_sum_assignment(table, maximize=True)] = True
        return np.compress(chosen[rows, columns], pairs)
