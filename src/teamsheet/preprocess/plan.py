"""Dividing the footage into chunks, and choosing the frames to look at."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from teamsheet.match import TeamsheetError
from teamsheet.match.arrays import Ints
from teamsheet.match.timeline import frames_in
from teamsheet.match.times import Range, clock
from teamsheet.video import Footage

CHUNK_SECONDS = 10


@dataclass(frozen=True, eq=False)
class Chunk:
    """A stretch of frames. Within a range, its last frame is the next chunk's first: there tracklets are joined."""

    first: int
    last: int
    looks: Ints
    """The frames on which people are detected."""

    def __len__(self) -> int:
        return self.last - self.first + 1

    @property
    def name(self) -> str:
        return f"{self.first}-{self.last}"


def plan_chunks(
    footage: Footage, looks_per_second: float, given: Ints | None = None, ranges: Sequence[Range] = ()
) -> list[Chunk]:
    """Chunks start on key frames, or else decoding would have to start earlier.

    With `given`, the frames for which a file has boxes, those are looked at and chunks start on them.
    """
    frames = frames_in(footage.times, ranges)
    stretches = [run for run in np.split(frames, 1 + np.flatnonzero(np.diff(frames) > 1)) if len(run) > 1]
    if not stretches:
        raise TeamsheetError(f"That --range has none of the video, which ends at {clock(footage.times[-1])}.")
    return [c for run in stretches for c in _plan(footage, int(run[0]), int(run[-1]), looks_per_second, given)]


def _plan(footage: Footage, start: int, end: int, looks_per_second: float, given: Ints | None) -> list[Chunk]:
    length = max(2, round(CHUNK_SECONDS * min(footage.fps, 60)))
    starts = footage.key_frames if given is None else given
    seams = [start]
    while end - seams[-1] > 1.3 * length:
        target = seams[-1] + length
        nearest = int(starts[np.abs(starts - target).argmin()]) if len(starts) else target
        seams.append(nearest if abs(nearest - target) <= 0.3 * length else target)

    chunks = []
    for first, last in pairwise([*seams, end]):
        if given is None:
            seconds = footage.times[last - 1] - footage.times[first - 1]
            steps = max(1, round(min(seconds * looks_per_second, last - first)))
            looks: Ints = np.linspace(first, last, steps + 1).round().astype(np.int64)
        else:
            looks = given[(given >= first) & (given <= last)]
        chunks.append(Chunk(first, last, looks))
    return chunks
