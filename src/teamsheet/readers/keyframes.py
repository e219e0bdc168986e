"""Tracks as annotation tools store them: boxes on some frames, which may go on to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, ranges
from teamsheet.base.errors import TeamsheetError

Row = tuple[float, ...]
"""A track's place, a frame from 1, left, top, width and height, whether it is shown, and whether it goes on."""


@dataclass(frozen=True, eq=False)
class Keyframes:
    """One row a keyframe, in order of track and then of frame."""

    where: str
    """The file or task, for messages."""
    names: Sequence[str]
    """Who each track is said to be."""
    tracks: Ints
    frames: Ints
    boxes: Floats
    is_shown: Bools
    goes_on: Bools
    """Whether the box is interpolated up to the next keyframe. After a track's last, it is held where it is."""

    @classmethod
    def of(cls, where: str, names: Sequence[str], rows: Sequence[Row] | Floats) -> Keyframes:
        table = np.array(rows, float).reshape(-1, 8)
        if not np.isfinite(table).all() or np.abs(table).max(initial=0) > np.iinfo(np.int32).max:
            raise TeamsheetError(f"{where} has a box whose frame or place is not a usable number.")
        table = table[np.lexsort((table[:, 1], table[:, 0]))]
        corners, sizes = table[:, 2:4], table[:, 4:6]
        boxes = np.column_stack([corners + np.minimum(sizes, 0), np.abs(sizes)])  # a box may be drawn from any corner
        tracks, frames = table[:, :2].round().astype(np.int64).T
        return cls(where, names, tracks, frames, boxes, table[:, 6] > 0, table[:, 7] > 0)

    def on_every_frame(self, last: int) -> tuple[Ints, Ints, Floats, Bools]:
        """For each box up to this frame: the keyframe's row, the frame, the box, and whether it is only held."""
        own = np.arange(len(self.frames))
        is_last = np.diff(self.tracks, append=-1) != 0
        following = np.where(is_last, own, own + 1)
        ends = np.maximum(np.minimum(np.where(is_last, last + 1, self.frames[following]), last + 1), self.frames + 1)
        rows, frames = ranges(self.frames, np.where(self.goes_on, ends, self.frames + 1))
        rows, frames = rows[self.is_shown[rows]], frames[self.is_shown[rows]]
        shares = (frames - self.frames[rows]) / np.maximum(self.frames[following] - self.frames, 1)[rows]
        boxes = self.boxes[rows] + shares[:, None] * (self.boxes[following] - self.boxes)[rows]
        return rows, frames, boxes, is_last[rows] & (frames > self.frames[rows])
