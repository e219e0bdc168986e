"""Which tracklet could follow which, judged by place, speed and size alone.

Distances are in body heights, in the stabilised picture. The constants were set by hand on the labelled clips.
`python -m benchmarks.fit continuity` finds the most likely ones, which name no better.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from teamsheet.base.arrays import Floats, Ints, ranges, student_t
from teamsheet.base.boxes import centres
from teamsheet.match import Match

HORIZON_SECONDS = 3.0
"""After a longer absence a person could be anywhere."""
MAX_OVERLAP_SECONDS = 0.7
"""A second box on one person can make his next tracklet start this long before his last has ended."""
MIN_ODDS = 0.01
"""Less likely links are left out, to save time."""
SPEED_SECONDS = 0.4
"""A tracklet's speed at one of its ends is measured over this long."""
NOISY_SPEED_SECONDS = 0.1
"""A speed that was measured over this long is half noise, and is halved."""

VIEW_AREA = 100.0
"""Roughly how much ground a picture shows, in square body heights."""
MOMENTUM_SECONDS = 1.5
"""Somebody unseen is expected to go on as far as his speed would take him in at most this long."""
DEPTH_FACTOR = 1.5
"""A vertical distance in the picture is this many times as far on the ground as a horizontal one."""
PLACE_SPREAD, PLACE_SPREAD_SPEED, PLACE_SPREAD_ACCELERATION = 0.15, 0.5, 0.25
"""The spread around the expected place: at once, for each second, and for each second squared."""
HEIGHT_SPREAD, HEIGHT_SPREAD_SPEED = 0.26, 0.087
"""The spread of the log of the ratio of the heights: at once, and for each second."""
PLACE_TAILS, HEIGHT_TAILS = 4.0, 1.0
"""The degrees of freedom of the t distributions of place and height. Fewer allow for more outliers."""
OVERLAP_ODDS = 0.05
"""The factor on the odds of two tracklets that overlap in time."""


@dataclass(frozen=True, eq=False)
class Continuity:
    """Links from one tracklet's row to a later one's, ordered by the later one."""

    before: Ints
    after: Ints
    odds: Floats
    """How much likelier one person is to take this link than to turn up anywhere after a long absence."""
    release: Ints
    """For each tracklet, the first row that may follow it with no link: long after it, or in another shot."""

    @classmethod
    def of(cls, match: Match) -> Continuity:
        before, after, release = candidate_links(match)
        odds = Breaks.of(match, before, after).odds()
        kept = np.flatnonzero(odds > MIN_ODDS)
        kept = kept[np.argsort(after[kept], kind="stable")]
        return cls(before[kept], after[kept], odds[kept], release)

    def within(self, rows: slice) -> Continuity:
        """For whole shots, with rows that count from the first of them."""
        own = slice(*np.searchsorted(self.after, [rows.start, rows.stop]))
        return Continuity(
            self.before[own] - rows.start, self.after[own] - rows.start, self.odds[own], self.release[rows] - rows.start
        )

    def runs(self, owners: Ints, min_odds: float) -> Ints:
        """Number the chains of tracklets that have one owner and are joined by such links. An owner of -1 has none."""
        held = (self.odds > min_odds) & (owners[self.before] == owners[self.after]) & (owners[self.before] >= 0)
        graph = sparse.coo_array((held[held], (self.before[held], self.after[held])), shape=(len(owners),) * 2)
        runs: Ints = connected_components(graph, directed=False)[1]
        return runs


def candidate_links(match: Match) -> tuple[Ints, Ints, Ints]:
    """The earlier and the later row of each pair that is close enough in time, and each row's release."""
    tracklets, timeline = match.tracklets, match.timeline
    starts, ends = timeline.times[tracklets.first - 1], timeline.times[tracklets.last - 1]
    release = np.minimum(
        np.searchsorted(starts, ends + HORIZON_SECONDS),
        np.searchsorted(timeline.shots[tracklets.first - 1], timeline.shots[tracklets.last - 1], "right"),
    )
    soonest = np.maximum(np.searchsorted(starts, ends - MAX_OVERLAP_SECONDS), np.searchsorted(starts, starts, "right"))
    before, after = ranges(soonest, release)
    ends_later = ends[after] > ends[before]
    return before[ends_later], after[ends_later], release


@dataclass(frozen=True, eq=False)
class Breaks:
    """What happens between the end of one tracklet and the start of another, one row a pair."""

    gaps: Floats
    """In seconds. A gap is negative if the two overlap."""
    moves: Floats
    speeds: Floats
    """The mean of the speeds before and after."""
    growth: Floats
    """The log of the ratio of the heights."""

    @classmethod
    def of(cls, match: Match, before: Ints, after: Ints) -> Breaks:
        tracklets, times = match.tracklets, match.timeline.times
        exits, exit_speeds = _box_and_speed(match, tracklets.last, tracklets.first)
        entries, entry_speeds = _box_and_speed(match, tracklets.first, tracklets.last)
        heights = (exits[before, 3:] + entries[after, 3:]) / 2
        return cls(
            times[tracklets.first[after] - 1] - times[tracklets.last[before] - 1],
            (centres(entries)[after] - centres(exits)[before]) / heights,
            (exit_speeds[before] + entry_speeds[after]) / 2 / heights,
            np.log(entries[after, 3] / exits[before, 3]),
        )

    def odds(self) -> Floats:
        seconds = np.abs(self.gaps)
        expected = (self.gaps / (1 + seconds / MOMENTUM_SECONDS))[:, None] * self.speeds
        spread = PLACE_SPREAD + PLACE_SPREAD_SPEED * seconds + PLACE_SPREAD_ACCELERATION * seconds**2
        misses = np.linalg.norm((self.moves - expected) * (1, DEPTH_FACTOR), axis=1) / spread
        place = VIEW_AREA / (2 * np.pi * spread**2) * student_t(misses, PLACE_TAILS, dimensions=2)
        size = student_t(self.growth / (HEIGHT_SPREAD + HEIGHT_SPREAD_SPEED * seconds), HEIGHT_TAILS, dimensions=1)
        odds: Floats = place * size * np.where(self.gaps > 0, 1, OVERLAP_ODDS)
        return odds


def _box_and_speed(match: Match, frames: Ints, other_ends: Ints) -> tuple[Floats, Floats]:
    """Each tracklet's stabilised box on the frame at one of its ends, and its speed there in pixels a second."""
    tracklets, timeline = match.tracklets, match.timeline
    reach = max(1, round(SPEED_SECONDS * match.manifest.fps))
    inner = frames + np.clip(other_ends - frames, -reach, reach)
    rows = np.arange(len(tracklets))
    end, near = (timeline.to_stabilised(at, tracklets.boxes[tracklets.box_index(rows, at)]) for at in (frames, inner))
    seconds = timeline.times[frames - 1] - timeline.times[inner - 1]
    return end, (centres(end) - centres(near)) * (seconds / (seconds**2 + NOISY_SPEED_SECONDS**2))[:, None]
