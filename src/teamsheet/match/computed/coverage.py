"""How much of a match an early edition has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teamsheet.base.times import Range, clock
from teamsheet.match.computed.timeline import Timeline


@dataclass(frozen=True)
class Coverage:
    share: float = 1
    """Of the frames that are to be preprocessed."""
    missing: tuple[Range, ...] = ()

    @classmethod
    def of(cls, timeline: Timeline, ranges: Sequence[Range]) -> Coverage:
        wanted = timeline.frames_in(ranges) - 1
        lacking = wanted[np.isnan(timeline.copy_times[wanted])]
        runs = np.split(timeline.times[lacking], 1 + np.flatnonzero(np.diff(lacking) > 1))
        return cls(1 - len(lacking) / len(wanted), tuple((float(run[0]), float(run[-1])) for run in runs if len(run)))

    def __str__(self) -> str:
        missing = ", ".join(f"{clock(start)}-{clock(end)}" for start, end in self.missing)
        return f"Preprocessing is unfinished, so this is {self.share:.0%} of the match. Missing: {missing}."
