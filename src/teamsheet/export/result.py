"""What every format is written from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from teamsheet.match import Match, Roster, Track
from teamsheet.match.arrays import Floats, Ints

BATCH_FRAMES = 2000


@dataclass(frozen=True, eq=False)
class Rows:
    """Boxes in order of frame, and then of the roster."""

    frames: Ints
    players: Ints
    """Rows of the roster."""
    boxes: Floats
    sources: Ints
    confidences: Floats


@dataclass(frozen=True, eq=False)
class Result:
    match: Match
    roster: Roster
    tracks: dict[str, Track]

    def batches(self) -> Iterator[Rows]:
        """All boxes, a stretch of the match at a time."""
        tracks = [(row, self.tracks[player]) for row, player in enumerate(self.roster.ids) if player in self.tracks]
        for first in range(1, self.match.manifest.frames + 1, BATCH_FRAMES) if tracks else ():
            parts = []
            for row, track in tracks:
                own = slice(*np.searchsorted(track.frames, [first, first + BATCH_FRAMES]))
                frames = track.frames[own]
                parts.append(
                    (frames, np.full(len(frames), row), track.boxes[own], track.sources[own], track.confidences[own])
                )
            columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
            order = np.argsort(columns[0], kind="stable")
            yield Rows(*(column[order] for column in columns))
