"""The match's shots: the stretches between two cuts, dissolves or wipes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from teamsheet.base.arrays import Bools, Ints, Strings
from teamsheet.base.files import Arrays

ShotKind = Literal["wide", "close", "other"]
SHOT_KINDS: tuple[ShotKind, ...] = get_args(ShotKind)


@dataclass(frozen=True)
class Shot:
    first: int
    last: int
    kind: ShotKind
    """`other` shows no play: the crowd, or graphics."""
    replay: bool
    camera: int
    """Shots with the same number look as if they are from one camera."""

    def __str__(self) -> str:
        footage = "a replay" if self.replay else "live"
        return f"frames {self.first} to {self.last} are {self.kind}, {footage}, camera {self.camera}"


@dataclass(frozen=True, eq=False)
class Shots(Arrays):
    """One row a shot, in order, with the fields of `Shot`. Frames outside the preprocessed ranges are in none."""

    first: Ints
    last: Ints
    kinds: Strings
    replays: Bools
    cameras: Ints

    @classmethod
    def of(cls, shots: Iterable[Shot]) -> Shots:
        columns = zip(*(vars(shot).values() for shot in sorted(shots, key=lambda shot: shot.first)), strict=True)
        return cls(*map(np.array, columns))

    def __len__(self) -> int:
        return len(self.first)

    def rows(self) -> list[Shot]:
        return [Shot(*row) for row in zip(*(column.tolist() for column in vars(self).values()), strict=True)]

    def at(self, frames: Ints) -> Ints:
        """The row of each frame's shot. A frame that is in none gets the shot before it, or else the first."""
        return np.maximum(np.searchsorted(self.first, frames, side="right") - 1, 0)

    def is_replay(self, frames: Ints) -> Bools:
        return self.replays[self.at(frames)]

    def live_frames(self, first: Ints, last: Ints) -> Ints:
        """How many frames from each `first` to its `last` are not in a replay."""
        before = np.append(0, np.cumsum(~self.is_replay(np.arange(1, last.max(initial=0) + 1))))
        counts: Ints = before[last] - before[first - 1]
        return counts

    def corrected(self, corrections: Iterable[Shot]) -> Shots:
        """Each correction in turn replaces whatever its frames were. What is left of a shot stays as it was."""
        shots = self.rows()
        for new in corrections:
            rests = [
                Shot(first, last, old.kind, old.replay, old.camera)
                for old in shots
                for first, last in ((old.first, min(old.last, new.first - 1)), (max(old.first, new.last + 1), old.last))
                if first <= last
            ]
            shots = [*rests, new]
        return Shots.of(shots)
