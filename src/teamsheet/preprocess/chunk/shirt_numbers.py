"""Choosing which of a fragment's crops to read a number from, and whose shirt each number is on."""

from collections import Counter

import numpy as np

from teamsheet.appearance.numbers import SURE_SCORE, NumberReader, Read
from teamsheet.base.arrays import Floats, Ints, spread
from teamsheet.preprocess.chunk.frame_pass import ChunkObservations

# These were set by hand on rugby-tv and the basketball clips.
MIN_BODY_PIXELS = 65
"""Hardly any number is legible on somebody smaller, in the source's pixels."""
_ROUNDS, _CROPS_A_ROUND = 4, 6
"""A fragment's crops are read in rounds that each span all of it, since a player turns his back only now and then."""
_BLANK_ROUNDS = 2
"""Reading stops after this many rounds if they have found no number."""
_ENOUGH_READS = 3
"""It also stops after a round that leaves this many sure reads of one number."""
_USUAL_PLACE = (0.5, 0.3)
"""Of a number, in shares of the box. One that is in two boxes belongs to that in which it is nearer to this."""


def read_numbers(rows: Ints, seen: ChunkObservations, reader: NumberReader) -> dict[int, Read]:
    """`rows` are one fragment's sampled detections. Returns the reads by row."""
    rows = rows[seen.boxes[rows, 3] / np.diff(seen.extents[rows])[:, 0] >= MIN_BODY_PIXELS]
    rows = rows[np.unique(spread(len(rows), min(len(rows), _ROUNDS * _CROPS_A_ROUND)))] if len(rows) else rows
    found: dict[int, Read] = {}
    rounds = -(-len(rows) // _CROPS_A_ROUND)
    for turn in range(rounds):
        for row in rows[turn::rounds].tolist():
            reads = reader(seen.cutouts[row], seen.extents[row])
            if own := [read for read in reads if _is_on_own_shirt(read.place, row, seen)]:
                found[row] = own[0]
        sure = Counter(read.number for read in found.values() if read.score >= SURE_SCORE)
        if max(sure.values(), default=0) >= _ENOUGH_READS or (not found and turn + 1 >= _BLANK_ROUNDS):
            break
    return found


def _is_on_own_shirt(place: Floats, row: int, seen: ChunkObservations) -> bool:
    neighbours = np.flatnonzero(seen.indices == seen.indices[row])
    boxes, point = seen.boxes[neighbours], seen.boxes[row, :2] + place * seen.boxes[row, 2:]
    distances = np.linalg.norm((point - boxes[:, :2]) / boxes[:, 2:] - _USUAL_PLACE, axis=1)
    return bool(((place > 0) & (place < 1)).all() and neighbours[distances.argmin()] == row)
