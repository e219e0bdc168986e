"""Boxes that somebody has moved, added or deleted. They go by player and frame, so they outlive the tracklets."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Strings

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Correction:
    """One player's boxes on consecutive frames: all moved, all added, or all deleted."""

    player: str
    first: int
    was: tuple[Box, ...]
    """Empty if they were added."""
    now: tuple[Box, ...]
    """Empty if they were deleted."""
    source: str
    """What it was read from: an export, or a task in Label Studio."""

    def __len__(self) -> int:
        return max(len(self.was), len(self.now))

    @property
    def verb(self) -> str:
        return "added" if not self.was else "moved" if self.now else "deleted"


def summarise(corrections: Iterable[Correction]) -> str:
    """Such as "3 moved, 25 added"."""
    counts = dict.fromkeys(("moved", "added", "deleted"), 0)
    for correction in corrections:
        counts[correction.verb] += len(correction)
    return ", ".join(f"{count} {verb}" for verb, count in counts.items() if count)


@dataclass(frozen=True, eq=False)
class CorrectedBoxes:
    """One row for each player and frame. A box that does not exist is NaN."""

    players: Strings
    frames: Ints
    was: Floats
    now: Floats

    @classmethod
    def of(cls, corrections: Iterable[Correction]) -> CorrectedBoxes:
        """The box that was there before the earliest correction, and the one that the latest leaves."""
        rows: dict[tuple[str, int], tuple[Box, Box]] = {}
        for each in corrections:
            nothing = ((np.nan, np.nan, np.nan, np.nan),) * len(each)
            for frame, (was, now) in enumerate(zip(each.was or nothing, each.now or nothing, strict=True), each.first):
                rows[each.player, frame] = rows.get((each.player, frame), (was,))[0], now
        keys = sorted(rows)
        boxes = np.array([rows[key] for key in keys], np.float32).reshape(-1, 2, 4)
        players, frames = np.array([key[0] for key in keys], str), np.array([key[1] for key in keys], np.int64)
        return cls(players, frames, boxes[:, 0], boxes[:, 1])

    @property
    def exists(self) -> Bools:
        return ~np.isnan(self.now[:, 0])

    def take(self, rows: Ints | Bools) -> CorrectedBoxes:
        return CorrectedBoxes(*(column[rows] for column in vars(self).values()))

    def as_corrections(self, source: str) -> list[Correction]:
        """The rows must be in order of player and frame."""
        kinds = 2 * np.isnan(self.was[:, 0]) + self.exists
        breaks = (self.players[1:] != self.players[:-1]) | (np.diff(self.frames) != 1) | (np.diff(kinds) != 0)

        def stored(boxes: Floats) -> tuple[Box, ...]:
            return () if np.isnan(boxes[0, 0]) else tuple(map(tuple, boxes.astype(float).round(2).tolist()))

        runs = np.split(np.arange(len(kinds)), 1 + np.flatnonzero(breaks)) if len(kinds) else []
        return [
            Correction(
                str(self.players[run[0]]),
                int(self.frames[run[0]]),
                stored(self.was[run]),
                stored(self.now[run]),
                source,
            )
            for run in runs
        ]
