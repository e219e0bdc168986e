"""Tracklets, each an unbroken run of boxes on one person, and the crops sampled from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Strings, offsets_of, ranges
from teamsheet.base.boxes import SAME_BOX_IOU, iou
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import Arrays

# These were set by hand.
_HALF_LEGIBLE_HEIGHT, _HEIGHT_STEEPNESS = 0.065, 6
"""A person whose height is this share of the picture's has a legibility of one half. The odds of being legible grow
with this power of the height."""
_SPECTATOR_SHARE = 0.75
"""A tracklet is a spectator's if this share of its crops are off the field."""
_HIDDEN_LEGIBILITY, _BLURRED_LEGIBILITY = 0.3, 0.5
"""The share of its legibility that a crop keeps if it is wholly covered, or wholly blurred."""


@dataclass(frozen=True, eq=False)
class Tracklets(Arrays):
    """One row for each tracklet, in order of first frame. The boxes of all tracklets are concatenated."""

    ids: Ints
    """The numbers that users and tasks know tracklets by. A match never reuses one."""
    first: Ints
    last: Ints
    boxes: Floats
    """One box for each frame from `first` to `last`."""
    detected: Bools
    """For each box, whether a detector found it. The others were filled in between detections."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def lengths(self) -> Ints:
        return self.last - self.first + 1

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.lengths)

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {tracklet: row for row, tracklet in enumerate(self.ids.tolist())}

    def __contains__(self, tracklet: object) -> bool:
        return isinstance(tracklet, int | np.integer) and tracklet in self._rows

    def row(self, tracklet: int) -> int:
        if tracklet not in self:
            raise TeamsheetError(f"This match has no tracklet {tracklet}.")
        return self._rows[tracklet]

    def rows(self, tracklets: Iterable[int]) -> Ints:
        return np.array([self._rows[tracklet] for tracklet in tracklets], np.int64)

    def unroll(self, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """Every box of these rows, as (its row, its frame, its index in `boxes`)."""
        which, frames = ranges(self.first[rows], self.last[rows] + 1)
        return rows[which], frames, self.box_index(rows[which], frames)

    def rows_of(self, boxes: Ints) -> Ints:
        """The row of each of these indices in `boxes`."""
        return np.searchsorted(self.offsets, boxes, "right") - 1

    def matching(self, frames: Ints, boxes: Floats) -> tuple[Ints, Ints, Floats]:
        """The pairs of one of these boxes and a tracklet that show one person, as (box's index, row, IoU)."""
        by_frame = np.argsort(frames, kind="stable")
        frames = frames[by_frame]
        rows, at = ranges(np.searchsorted(frames, self.first), np.searchsorted(frames, self.last, "right"))
        fit = iou(self.boxes[self.box_index(rows, frames[at])], boxes[by_frame[at]])
        good = fit >= SAME_BOX_IOU
        return by_frame[at[good]], rows[good], fit[good]

    def box_index(self, rows: Ints, frames: Ints) -> Ints:
        return self.offsets[rows] + frames - self.first[rows]


@dataclass(frozen=True, eq=False)
class Crops(Arrays):
    """One row for each crop, ordered by tracklet and then by frame. Every tracklet has at least one crop."""

    counts: Ints
    """How many crops each tracklet has."""
    frames: Ints
    heights: Floats
    """The height of the box, as a share of the picture's height."""
    visibility: Floats
    """The share of the box that no other box covers and that the picture's edge does not cut."""
    sharpness: Floats
    """0 for a completely blurred crop, and close to 1 for a sharp one."""
    scores: Floats
    """The detector's confidence."""
    roles: Ints
    """The detector's class, as an index into ROLES."""
    off_field: Bools
    """Whether the person stands beside the playing surface, or in the background of a close-up."""
    kit_colours: Floats
    """Nine numbers: the colours of shirt, shorts and socks. Those of a part that is out of view are NaN."""
    numbers: Strings
    """What was read on the shirt. It is empty if nothing was, or if this crop was not read."""
    number_scores: Floats
    """The recogniser's confidence."""

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.counts)

    @cached_property
    def rows(self) -> Ints:
        """The tracklet row of each crop."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def mean_scores(self) -> Floats:
        """Each tracklet's mean detector score, which is lower for spectators and for things that are not people."""
        return np.bincount(self.rows, self.scores) / self.counts

    @cached_property
    def spectators(self) -> Bools:
        """For each tracklet, whether it seems to be a spectator's. It is then not asked about or exported unnamed."""
        return np.bincount(self.rows, self.off_field) >= _SPECTATOR_SHARE * self.counts

    @cached_property
    def legibility(self) -> Floats:
        """How well a person could tell who each crop shows, from 0 to 1."""
        size = 1 / (1 + (_HALF_LEGIBLE_HEIGHT / np.maximum(self.heights, 1e-3)) ** _HEIGHT_STEEPNESS)
        in_view = _HIDDEN_LEGIBILITY + (1 - _HIDDEN_LEGIBILITY) * self.visibility
        legibility: Floats = size * in_view * (_BLURRED_LEGIBILITY + (1 - _BLURRED_LEGIBILITY) * self.sharpness)
        return legibility
