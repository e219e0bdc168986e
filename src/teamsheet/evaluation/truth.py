"""Ground truth, which only the simulated annotator and the scorer ever see."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Ints, ranges
from teamsheet.base.boxes import SAME_BOX_IOU, iou
from teamsheet.base.errors import TeamsheetError
from teamsheet.match import OTHER, Match, Player, Roster
from teamsheet.readers.mot import MotBoxes, read_mot

_BOXES_AT_ONCE = 50_000
"""Overlaps are computed for this many boxes at a time, to limit memory. Set by hand."""


@dataclass(frozen=True, eq=False)
class Truth:
    """The true boxes. A player's id in them is his row of the roster, and everybody else has a higher id."""

    everyone: MotBoxes
    roster: Roster

    @classmethod
    def read(cls, path: Path, frames: int, roster: Roster | None = None, size: tuple[int, int] | None = None) -> Truth:
        """Read a MOT file. If no roster is given, one is made of everybody in the file."""
        boxes = read_mot(path, frames, size)
        ids, people = np.unique(boxes.ids, return_inverse=True)
        roster = roster or Roster.of([Player(str(number)) for number in ids])
        rows = {player: row for row, player in enumerate(roster.ids)}
        if not rows.keys() & set(map(str, ids)):
            raise TeamsheetError(f"{path} has none of the roster's ids. Give a roster with an id column that does.")
        renumbered = np.array([rows.get(str(number), len(roster) + n) for n, number in enumerate(ids)])
        return cls(MotBoxes(boxes.frames, renumbered[people], boxes.boxes, boxes.scores), roster)

    @cached_property
    def rostered(self) -> MotBoxes:
        return self.everyone.take(np.flatnonzero(self.everyone.ids < len(self.roster)))

    def as_boxes(self, tracks: Mapping[str, Floats]) -> MotBoxes:
        """Named tracks in the same form as the truth."""
        table = np.concatenate([np.empty((0, 5)), *tracks.values()])
        ids = np.repeat([self.roster.ids.index(player) for player in tracks], [len(t) for t in tracks.values()])
        boxes = MotBoxes(table[:, 0].astype(np.int64), ids.astype(np.int64), table[:, 1:], np.ones(len(table)))
        return boxes.take(np.argsort(boxes.frames, kind="stable"))

    def behind(self, frames: Ints, boxes: Floats) -> Ints:
        """Who each box shows: his row of the roster, or the roster's size for anybody or anything else."""
        which, true, overlap = overlaps(frames, boxes, self.everyone)
        people = np.full(len(frames), len(self.roster))
        order = np.argsort(overlap, kind="stable")[(overlap < SAME_BOX_IOU).sum() :]
        people[which[order]] = np.minimum(self.everyone.ids[true[order]], len(self.roster))
        return people

    def tally(self, match: Match) -> Ints:
        """For each tracklet and player, how many of its boxes show him. One more column counts all other boxes."""
        rows, frames, at = match.tracklets.unroll(np.arange(len(match.tracklets)))
        counts = np.zeros((len(match.tracklets), len(self.roster) + 1), np.int64)
        np.add.at(counts, (rows, self.behind(frames, match.tracklets.boxes[at])), 1)
        return counts

    @cached_property
    def answers(self) -> tuple[str, ...]:
        return (*self.roster.ids, OTHER)


def overlaps(frames: Ints, boxes: Floats, true: MotBoxes) -> tuple[Ints, Ints, Floats]:
    """Each pair of a box and a true box that overlap on the same frame: their indices, and their IoU."""
    found: list[tuple[Ints, Ints, Floats]] = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for start in range(0, len(frames), _BOXES_AT_ONCE):
        part = frames[start : start + _BOXES_AT_ONCE]
        which, other = ranges(np.searchsorted(true.frames, part), np.searchsorted(true.frames, part + 1))
        overlap = iou(boxes[start + which].astype(np.float64), true.boxes[other])
        found.append((start + which[overlap > 0], other[overlap > 0], overlap[overlap > 0]))
    which, other, overlap = map(np.concatenate, zip(*found, strict=True))
    return which, other, overlap
