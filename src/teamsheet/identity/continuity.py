"""Which tracklet could follow which, judged by place, speed and size alone."""

from dataclasses import dataclass

import numpy as np

from teamsheet.match import Match
from teamsheet.match.arrays import Floats, Ints, ranges
from teamsheet.match.boxes import centres

HORIZON_SECONDS = 3.0
"""After a longer absence a person could be anywhere."""
MAX_OVERLAP_SECONDS = 0.7
"""A second box on one person can make his next tracklet start before his last has ended."""
_VIEW_AREA = 100
"""Roughly how much ground a picture shows, in square body heights."""


@dataclass(frozen=True, eq=False)
class Continuity:
    """Links from one tracklet to a later one, ordered by the later one."""

    before: Ints
    after: Ints
    odds: Floats
    """How much likelier one person is to take this link than to turn up anywhere after a long absence."""
    release: Ints
    """For each tracklet, the first row that may follow it with no link: long after, or in another shot."""

    @classmethod
    def of(cls, match: Match) -> "Continuity":
        tracklets, timeline = match.tracklets, match.timeline
        starts, ends = timeline.times[tracklets.first - 1], timeline.times[tracklets.last - 1]
        release = np.minimum(
            np.searchsorted(starts, ends + HORIZON_SECONDS),
            np.searchsorted(timeline.shots[tracklets.first - 1], timeline.shots[tracklets.last - 1], "right"),
        )
        soonest = np.maximum(
            np.searchsorted(starts, ends - MAX_OVERLAP_SECONDS), np.searchsorted(starts, starts, "right")
        )
        before, after = ranges(soonest, release)
        ends_later = ends[after] > ends[before]
        before, after = before[ends_later], after[ends_later]

        odds = _odds(match, before, after, starts[after] - ends[before])
        kept = np.flatnonzero(odds > 0.01)
        kept = kept[np.argsort(after[kept], kind="stable")]
        return cls(before[kept], after[kept], odds[kept], release)


def _odds(match: Match, before: Ints, after: Ints, gap: Floats) -> Floats:
    """A heavy-tailed guess at where and how tall somebody is after `gap` seconds, in body heights."""
    exits, exit_speeds = _state(match, match.tracklets.last, match.tracklets.first)
    entries, entry_speeds = _state(match, match.tracklets.first, match.tracklets.last)
    seconds = np.abs(gap)
    coasted = (gap / (1 + seconds / 1.5))[:, None] * (exit_speeds[before] + entry_speeds[after]) / 2
    off = (centres(entries[after]) - centres(exits[before]) - coasted) * (1, 1.5)  # depth is foreshortened
    spread = 0.15 + 0.5 * seconds + 0.25 * seconds**2
    miss = np.linalg.norm(off, axis=1) / ((exits[before, 3] + entries[after, 3]) / 2) / spread
    growth = np.log(entries[after, 3] / exits[before, 3]) / (0.15 + 0.05 * seconds)
    place = _VIEW_AREA / (2 * np.pi * spread**2) / (1 + miss**2 / 4) ** 3 / (1 + growth**2 / 3)
    soon = 1 + 10 * np.exp(-seconds / 0.7)  # most breaks are brief
    odds: Floats = place * soon * np.where(gap > 0, 1, 0.05 * (miss < 2.5))
    return odds


def _state(match: Match, frames: Ints, towards: Ints) -> tuple[Floats, Floats]:
    """Each tracklet's box on the ground at one of its ends, and its speed there."""
    tracklets, timeline = match.tracklets, match.timeline
    reach = max(1, round(0.4 * match.manifest.fps))
    inner = frames + np.clip(towards - frames, -reach, reach)
    rows = np.arange(len(tracklets))
    end, near = (timeline.to_ground(at, tracklets.boxes[tracklets.box_index(rows, at)]) for at in (frames, inner))
    seconds = timeline.times[frames - 1] - timeline.times[inner - 1]
    return end, (centres(end) - centres(near)) * (seconds / (seconds**2 + 0.01))[:, None]
