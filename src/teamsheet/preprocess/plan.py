"""Dividing the footage into chunks, and choosing the frames on which people are detected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import Range, clock
from teamsheet.match.computed.timeline import frames_in
from teamsheet.match.storage.manifest import Stretch
from teamsheet.video import Footage

CHUNK_SECONDS = 10
"""Longer chunks have fewer boundaries, but take more memory and lose more work when the job is stopped."""
_LENGTH_TOLERANCE = 0.3
"""A chunk may be longer or shorter by this share, to start on a key frame or to end with the footage."""
_FASTEST_FPS = 60
"""Faster footage gets chunks of as many frames as at this rate, which bounds their memory."""
# These were set by hand.
_STARTS = (1 / 8, 5 / 8, 3 / 8, 7 / 8)
"""Early editions grow from these places in the match. They avoid its start and its middle, which often show no play."""
_FEWEST_EARLY_CHUNKS = 7
"""A shorter match is finished soon enough."""
_LARGEST_EARLY_SHARE = 2 / 3
"""Each early edition is twice the last, up to this share, so that merging them all costs little more than the match."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """A stretch of frames. Its last frame is also the next chunk's first, so that tracklets can be joined there."""

    first: int
    last: int
    detection_frames: Ints
    is_continued: bool
    """False for the last chunk of the footage, or of a range."""

    def __len__(self) -> int:
        return self.last - self.first + 1

    @property
    def stop(self) -> int:
        """The frame after the last that is its own."""
        return self.last + (not self.is_continued)

    def is_in(self, stretches: Iterable[Stretch]) -> bool:
        return any(first <= self.first and self.last <= last for first, last in stretches)

    @property
    def name(self) -> str:
        return f"{self.first}-{self.last}"


def plan_chunks(
    footage: Footage, detections_per_second: float, given: Ints | None = None, ranges: Sequence[Range] = ()
) -> list[Chunk]:
    """Chunks start on key frames where they can, since decoding cannot start anywhere else.

    `given` are the frames for which the user's box file has boxes. Those are then the detection frames, and chunks
    start on them.
    """
    frames = frames_in(footage.times, ranges)
    stretches = [run for run in np.split(frames, 1 + np.flatnonzero(np.diff(frames) > 1)) if len(run) > 1]
    if not stretches:
        raise TeamsheetError(f"That --range has none of the video, which ends at {clock(footage.times[-1])}.")
    return [c for run in stretches for c in _plan(footage, int(run[0]), int(run[-1]), detections_per_second, given)]


def plan_early_editions(chunks: list[Chunk]) -> list[list[Chunk]]:
    """The chunks of each, from all over the match."""
    if len(chunks) < _FEWEST_EARLY_CHUNKS:
        return []
    starts = (len(chunks) * np.array(_STARTS)).astype(np.int64)
    distances = (np.arange(len(chunks))[:, None] - starts) % len(chunks)
    order = [chunks[at] for at in np.lexsort((distances.argmin(axis=1), distances.min(axis=1)))]
    return [order[: 2**power] for power in range(1, 1 + int(np.log2(_LARGEST_EARLY_SHARE * len(chunks))))]


def stretches_of(chunks: Iterable[Chunk]) -> list[Stretch]:
    """The runs of neighbours among these chunks, which are in order."""
    stretches: list[Stretch] = []
    for chunk in chunks:
        is_next = stretches and stretches[-1][1] == chunk.first
        stretches.append((stretches.pop()[0] if is_next else chunk.first, chunk.last))
    return stretches


def _plan(footage: Footage, start: int, end: int, detections_per_second: float, given: Ints | None) -> list[Chunk]:
    length = max(2, round(CHUNK_SECONDS * min(footage.fps, _FASTEST_FPS)))
    starts = footage.key_frames if given is None else given
    boundaries = [start]
    while end - boundaries[-1] > (1 + _LENGTH_TOLERANCE) * length:
        target = boundaries[-1] + length
        nearest = int(starts[np.abs(starts - target).argmin()]) if len(starts) else target
        boundaries.append(nearest if abs(nearest - target) <= _LENGTH_TOLERANCE * length else target)

    chunks = []
    for first, last in pairwise([*boundaries, end]):
        if given is None:
            seconds = footage.times[last - 1] - footage.times[first - 1]
            steps = max(1, round(min(seconds * detections_per_second, last - first)))
            searched: Ints = np.linspace(first, last, steps + 1).round().astype(np.int64)
        else:
            searched = given[(given >= first) & (given <= last)]
        chunks.append(Chunk(first, last, searched, is_continued=last < end))
    return chunks
