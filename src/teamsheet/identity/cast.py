"""What is known of a match's tracklets before any label."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from teamsheet.identity.continuity import Continuity
from teamsheet.match import Match, Roster
from teamsheet.match.arrays import Bools, Floats, Ints, offsets_of, ranges, spread, unit

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Cast:
    """One row a tracklet, unless said otherwise."""

    match: Match
    unsplit: "Cast | None" = None
    """If the match has parts: the cast without them, so that a split computes only what is new."""
    kept: dict[object, Any] = field(default_factory=dict)
    """What a classifier has worked out of the unsplit cast."""

    def __len__(self) -> int:
        return len(self.match.tracklets)

    @property
    def batches(self) -> list[slice]:
        """All rows, so few at a time that work on them stays in the processor's cache."""
        return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self), _ROWS_AT_ONCE)]

    def with_match(self, match: Match) -> "Cast":
        """The same tracklets, split in another way."""
        unsplit = self.unsplit or self
        return Cast(match, unsplit, unsplit.kept) if match.parts else unsplit

    def extend(self, of_unsplit: Floats, of_rows: Callable[[Ints], Floats]) -> Floats:
        """One row a tracklet, from one row an unsplit tracklet and a way to compute the parts'."""
        is_part = self.match.tracklets.ids >= self.match.manifest.tracklet_ids.first_part
        values: Floats = of_unsplit[np.maximum(np.cumsum(~is_part) - 1, 0)]
        values[is_part] = of_rows(np.flatnonzero(is_part))
        return values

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
        if self.unsplit is not None:
            return self.extend(self.unsplit.looks, self._looks_of)
        return np.concatenate([self._looks_of(np.arange(len(self))[batch]) for batch in self.batches])

    def _looks_of(self, rows: Ints) -> Floats:
        crops = self.match.crops
        own = ranges(crops.offsets[rows], crops.offsets[rows + 1])[1]
        weights = sparse.csr_array((self.crop_weights[own], np.arange(len(own)), offsets_of(crops.counts[rows])))
        return unit(weights @ unit(self.match.features[own].astype(np.float32)))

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
