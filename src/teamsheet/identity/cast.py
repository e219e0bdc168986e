"""What is known of a match's tracklets before any label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from teamsheet.identity.continuity import Continuity
from teamsheet.match import Match, Roster
from teamsheet.match.arrays import Bools, Floats, Ints, spread, unit

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Cast:
    """One row a tracklet, unless said otherwise."""

    match: Match

    def __len__(self) -> int:
        return len(self.match.tracklets)

    @cached_property
    def seconds(self) -> Floats:
        return self.match.tracklets.lengths / self.match.manifest.fps

    @cached_property
    def crop_weights(self) -> Floats:
        """One row a crop: a half-hidden person says less about his looks."""
        return (0.1 + self.match.crops.visibility**2).astype(np.float32)

    @cached_property
    def views(self) -> Floats:
        """How many clear crops the tracklet is worth."""
        return np.bincount(self.match.crops.rows, self.crop_weights).astype(np.float32)

    @cached_property
    def weights(self) -> Floats:
        """From 0 for a glimpse towards 1 for a long, clear view."""
        return self.views / (self.views + 3)

    @cached_property
    def looks(self) -> Floats:
        """The mean of the crops' features, of length one. Team-mates are alike in these."""
        crops, means = self.match.crops, []
        for start in range(0, len(self), _ROWS_AT_ONCE):
            offsets = crops.offsets[start : start + _ROWS_AT_ONCE + 1]
            own = slice(offsets[0], offsets[-1])
            weights = (self.crop_weights[own], np.arange(own.stop - own.start), offsets - own.start)
            means.append(sparse.csr_array(weights) @ unit(self.match.features[own].astype(np.float32)))
        return unit(np.concatenate(means))

    @cached_property
    def legibility(self) -> Floats:
        """The chance that a person can tell who it is: by the clearest crop, and better with several."""
        crops = self.match.crops
        clearest: Floats = np.maximum.reduceat(crops.legibility, crops.offsets[:-1])
        several: Floats = 1 - 0.6 * np.exp(-self.views / 2)
        return clearest * several

    @cached_property
    def certainty(self) -> Floats:
        """The detector's mean confidence, which is lower for spectators and for things."""
        return np.bincount(self.match.crops.rows, self.match.crops.scores) / self.match.crops.counts

    @cached_property
    def continuity(self) -> Continuity:
        return Continuity.of(self.match)

    def cosines_of_different_people(self, features: Floats) -> Floats:
        """For a sample of pairs of well-seen tracklets that share the screen."""
        tracklets = self.match.tracklets
        rows = np.flatnonzero(self.views >= np.median(self.views))
        one = np.repeat(np.unique(spread(len(rows), 300)), 12)
        two = np.minimum(one + np.resize(np.arange(1, 13), len(one)), len(rows) - 1)
        shared = (one < two) & (tracklets.first[rows[two]] < tracklets.last[rows[one]])
        cosines: Floats = (features[rows[one[shared]]] * features[rows[two[shared]]]).sum(axis=1)
        return cosines

    def off_the_pitch(self, roster: Roster) -> Bools:
        """(tracklet, player): whether the roster says that he is not playing in the middle of it."""
        tracklets = self.match.tracklets
        middles = self.match.timeline.times[(tracklets.first + tracklets.last) // 2 - 1, None]
        on, off = np.array([(p.on or 0, np.inf if p.off is None else p.off) for p in roster]).T
        absent: Bools = (middles < on) | (middles > off)
        return absent

    def sampled_crops(self, rows: Ints, count: int) -> Ints:
        """So many crops of each of these tracklets, evenly spaced."""
        crops = self.match.crops
        return crops.offsets[rows, None] + spread(crops.counts[rows], count)
