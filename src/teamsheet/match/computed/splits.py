"""Splitting a tracklet that shows two people.

The split point and the ids of the parts are computed from that tracklet alone. So a split need not be stored: it exists
for as long as the labels require it, and a part has the same id every time. `EarlySplits` is the exception.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamsheet.base.arrays import Floats, Ints, ranges, unit
from teamsheet.base.boxes import centres
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import write_text
from teamsheet.match.computed.ids import MAX_SPLIT_DEPTH, TrackletIds
from teamsheet.match.computed.tracklets import Crops, Tracklets

_OFF_CENTRE_PENALTY = 0.03
"""Makes a split prefer the frame halfway between two crops. At either crop, the box must jump this many body heights
further to be chosen. Set by hand."""


@dataclass(frozen=True, eq=False)
class Reordered:
    """A view of a memory-mapped array with its rows in another order."""

    stored: NDArray[Any]
    rows: Ints

    def __getitem__(self, rows: Ints | slice) -> NDArray[Any]:
        return self.stored[self.rows[rows]]


@dataclass(frozen=True)
class _Span:
    row: int
    """The row of the whole tracklet that these frames and crops belong to."""
    frames: range
    crops: range


@dataclass(frozen=True)
class EarlySplits:
    """Features are adapted again as a match grows, which could move a split. So one in an early edition is stored."""

    folder: Path
    is_growing: bool

    def frame(self, tracklet: int, find: Callable[[], int]) -> int:
        """The first frame of the tracklet's second part."""
        path = self.folder / f"{tracklet}.txt"
        with suppress(FileNotFoundError):
            return int(path.read_text())
        frame = find()
        if self.is_growing:
            with suppress(OSError):  # a read-only folder cannot grow either
                self.folder.mkdir(exist_ok=True)
                write_text(path, str(frame))
        return frame


@dataclass(frozen=True, eq=False)
class Splitter:
    """The whole tracklets, and every part that they could be split into."""

    ids: TrackletIds
    tracklets: Tracklets
    crops: Crops
    features: Floats
    early: EarlySplits | None = None

    def __contains__(self, tracklet: int) -> bool:
        return self.whole_row(tracklet) is not None

    def whole_row(self, tracklet: int) -> int | None:
        """The row of this tracklet, or of the whole tracklet that it is a part of. None if the id is unknown."""
        if tracklet in self.tracklets:
            return self.tracklets.row(tracklet)
        try:
            return self.span(tracklet).row
        except TeamsheetError:
            return None

    def parts(self, tracklet: int) -> tuple[int, ...]:
        """The ids of the two parts. Empty if the tracklet has too few crops to split, or was split too often."""
        if len(self.span(tracklet).crops) < 2 or len(self.ids.ancestors(tracklet)) >= MAX_SPLIT_DEPTH:
            return ()
        return self.ids.parts(tracklet)

    def span(self, tracklet: int) -> _Span:
        if not isinstance(tracklet, int | np.integer):
            raise TeamsheetError(f"{tracklet!r} is not a tracklet's id, which is a whole number.")
        ancestors = self.ids.ancestors(tracklet)
        if not ancestors:
            row = self.tracklets.row(tracklet)
            frames = range(self.tracklets.first[row], self.tracklets.last[row] + 1)
            return _Span(row, frames, range(*self.crops.offsets[row : row + 2]))
        if len(ancestors) > MAX_SPLIT_DEPTH or not (parts := self.parts(ancestors[0])):
            raise TeamsheetError(f"This match has no tracklet {tracklet}.")
        whole = self.span(ancestors[0])
        frame = self.early.frame(ancestors[0], partial(self._change, whole)) if self.early else self._change(whole)
        crop = whole.crops[np.searchsorted(self.crops.frames[whole.crops.start : whole.crops.stop], frame)]
        if tracklet == parts[0]:
            return _Span(whole.row, range(whole.frames.start, frame), range(whole.crops.start, crop))
        return _Span(whole.row, range(frame, whole.frames.stop), range(crop, whole.crops.stop))

    def boxes(self, tracklet: int) -> Floats:
        span = self.span(tracklet)
        frames = np.array(span.frames)
        return np.column_stack([frames, self.tracklets.boxes[self.tracklets.box_index(np.array(span.row), frames)]])

    def with_parts(self, parts: Iterable[int]) -> tuple[Tracklets, Crops, Ints, Ints]:
        """Return all whole tracklets plus these parts, their crops, and the stored row of each box and each crop."""
        spans = {part: self.span(part) for part in sorted(parts)}
        whole = self.tracklets

        def column(of_whole: Ints, of_parts: Collection[int]) -> Ints:
            return np.append(of_whole, list(of_parts)).astype(np.int64)

        first = column(whole.first, [span.frames[0] for span in spans.values()])
        order = np.argsort(first, kind="stable")
        first, ids = first[order], column(whole.ids, spans)[order]
        last = column(whole.last, [span.frames[-1] for span in spans.values()])[order]
        rows = column(np.arange(len(whole)), [span.row for span in spans.values()])[order]
        starts = column(self.crops.offsets[:-1], [span.crops.start for span in spans.values()])[order]
        counts = column(self.crops.counts, [len(span.crops) for span in spans.values()])[order]
        boxes = ranges(whole.box_index(rows, first), whole.box_index(rows, last) + 1)[1]
        crops = ranges(starts, starts + counts)[1]
        about = {field.name: getattr(self.crops, field.name)[crops] for field in fields(Crops)[1:]}
        return (
            Tracklets(ids, first, last, whole.boxes[boxes], whole.detected[boxes]),
            Crops(counts, **about),
            boxes,
            crops,
        )

    def _change(self, span: _Span) -> int:
        """Find the second person's first frame, where the mean features before and after differ most."""
        own = slice(span.crops.start, span.crops.stop)
        sums = np.cumsum(unit(self.features[own].astype(np.float64)), axis=0)
        before, frames = np.arange(1, len(sums))[:, None], self.crops.frames[own]
        after = len(sums) - before
        contrast = (before * after * (sums[:-1] / before - (sums[-1] - sums[:-1]) / after) ** 2).sum(axis=1)
        at = int(contrast.argmax())
        # Between those two crops, split where the box jumps most, or halfway if no jump stands out.
        between = np.arange(frames[at], frames[at + 1] + 1)
        boxes = self.tracklets.boxes[self.tracklets.box_index(np.array(span.row), between)]
        jumps = np.linalg.norm(np.diff(centres(boxes), axis=0), axis=1) / boxes[0, 3]
        return int(between[1 + (jumps - _OFF_CENTRE_PENALTY * np.abs(np.linspace(-1, 1, len(jumps)))).argmax()])
