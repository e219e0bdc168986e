"""What is known of a match's tracklets before any label."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Bools, Floats, Ints, offsets_of, ranges, spread, unit
from teamsheet.identity.continuity import Continuity
from teamsheet.identity.numbers import NumberEvidence
from teamsheet.identity.views import VIEW_SECONDS, Sightings, ViewModel
from teamsheet.match import Match, Roster
from teamsheet.match.computed.pictures import recognisability

_ROWS_AT_ONCE = 2048
"""Work on this many rows stays in the processor's cache."""
# The rest were set by hand on the benchmark clips.
HIDDEN_CROP_WEIGHT = 0.1
"""What a crop of a fully hidden person still counts for. A clear one counts for 1 more."""
HALF_WEIGHT_CROPS = 3
"""A tracklet with this many clear crops has a weight of one half."""
HALF_LABEL_SECONDS = 1
"""A label on a tracklet this long has half its strength. A short one is often a second box on somebody."""
_GLIMPSE_ILLEGIBILITY, _GLIMPSE_CROPS = 0.6, 2
"""A glimpse is less legible than its best crop by the first share, which fades with the second number of crops."""
_PAIR_SAMPLES, _PAIR_NEIGHBOURS = 300, 12
"""Pairs of different people are found by comparing this many tracklets with as many that start next."""


@dataclass(frozen=True, eq=False)
class TrackletFeatures:
    """Every array has one row a tracklet, unless it says otherwise."""

    match: Match
    whole: TrackletFeatures | None = None
    """If some tracklets are split: the features from before any split, so that only the parts need computing."""

    def __len__(self) -> int:
        return len(self.match.tracklets)

    @property
    def batches(self) -> list[slice]:
        return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self), _ROWS_AT_ONCE)]

    def with_match(self, match: Match) -> TrackletFeatures:
        """For the same tracklets, split in another way."""
        whole = self if self.whole is None else self.whole
        return TrackletFeatures(match, whole) if match.parts else whole

    def with_parts(self, of_whole: Floats, compute: Callable[[Ints], Floats]) -> Floats:
        """Extend an array that has a row for each whole tracklet. `compute` gives the values of the parts' rows."""
        if self.whole is None:
            return of_whole
        values: Floats = of_whole[np.maximum(np.cumsum(~self.is_part) - 1, 0)]
        values[self.is_part] = compute(np.flatnonzero(self.is_part))
        return values

    @cached_property
    def is_part(self) -> Bools:
        return self.match.tracklets.ids >= self.match.manifest.tracklet_ids.first_part

    @cached_property
    def shots(self) -> list[slice]:
        """The rows of each shot that has any."""
        changes = np.flatnonzero(np.diff(self.match.timeline.shots[self.match.tracklets.first - 1])) + 1
        return [slice(start, stop) for start, stop in pairwise([0, *changes.tolist(), len(self)])]

    @cached_property
    def views(self) -> Ints:
        """Each tracklet's view, numbered from 0."""
        return np.searchsorted(self.view_starts, self.match.tracklets.first, side="right") - 1

    @cached_property
    def view_starts(self) -> Ints:
        """The first frame of each view's first tracklet."""
        if self.whole is not None:
            return self.whole.view_starts
        first, starts = self.match.tracklets.first, []
        for rows in self.shots:
            frames = first[rows] - first[rows.start]
            pieces = np.ceil((frames[-1] + 1) / (VIEW_SECONDS * self.match.manifest.fps))
            starts.append(first[rows][np.unique(frames * pieces // (frames[-1] + 1), return_index=True)[1]])
        return np.concatenate(starts)

    @cached_property
    def view_model(self) -> ViewModel:
        if self.whole is not None:
            return self.whole.view_model
        match, rows = self.match, np.arange(len(self))
        ends = np.maximum.reduceat(match.tracklets.last, np.searchsorted(self.views, np.arange(len(self.view_starts))))
        weights = self.weights * ~self.spectators + 1e-4
        presence = weights * match.tracklets.lengths / (ends + 1 - self.view_starts)[self.views]
        means = np.concatenate([self.raw_means(rows[batch]) for batch in self.batches])
        seen = Sightings(self.views, means, self._kit_colours(rows), self.clear_crops, weights, presence)
        return ViewModel.fit(seen, match.found_shots.cameras[match.found_shots.at(self.view_starts)])

    @cached_property
    def kits(self) -> Floats:
        """(tracklet, kit) chances."""
        model = self.view_model
        return self.with_parts(
            model.kits, lambda rows: model.kits_of(self._kit_colours(rows), self.views[rows], self.clear_crops[rows])
        )

    @cached_property
    def numbers(self) -> NumberEvidence:
        return NumberEvidence.of(self.match)

    def crop_features(self, rows: Ints, crops: Ints) -> Floats:
        """(tracklet, crop, feature): without what the view does to the tracklet's kit."""
        return self._raw_features(crops) - self.view_model.centres(self.views[rows], self.kits[rows])[:, None]

    def _raw_features(self, crops: Ints) -> Floats:
        return unit(self.match.features[crops].astype(np.float32))

    def _kit_colours(self, rows: Ints) -> Floats:
        own, shares = self._crops_of(rows)
        colours = self.match.crops.kit_colours[own]
        known = shares @ np.isfinite(colours)
        means: Floats = shares @ np.nan_to_num(colours) / np.where(known > 0, known, np.nan)
        return means

    @cached_property
    def seconds(self) -> Floats:
        return self.match.tracklets.lengths / self.match.manifest.fps

    @cached_property
    def label_strengths(self) -> Floats:
        """From 0 to 1: how much a label on the tracklet says about other tracklets."""
        return self.seconds / (self.seconds + HALF_LABEL_SECONDS)

    @cached_property
    def crop_weights(self) -> Floats:
        """One row a crop. A crop of a half-hidden person says less about his appearance."""
        return (HIDDEN_CROP_WEIGHT + self.match.crops.visibility**2).astype(np.float32)

    @cached_property
    def clear_crops(self) -> Floats:
        """How many clear crops the tracklet is worth."""
        return np.bincount(self.match.crops.rows, self.crop_weights).astype(np.float32)

    @cached_property
    def weights(self) -> Floats:
        """How far to trust the tracklet's appearance: from 0 for a glimpse towards 1 for a long, clear view."""
        return self.clear_crops / (self.clear_crops + HALF_WEIGHT_CROPS)

    @cached_property
    def means(self) -> Floats:
        """The weighted mean of `crop_features`, scaled to length one."""
        if self.whole is not None:
            return self.with_parts(self.whole.means, self._means_of)
        return np.concatenate([self._means_of(np.arange(len(self))[batch]) for batch in self.batches])

    def _means_of(self, rows: Ints) -> Floats:
        return unit(self.raw_means(rows) - self.view_model.centres(self.views[rows], self.kits[rows]))

    def raw_means(self, rows: Ints) -> Floats:
        own, shares = self._crops_of(rows)
        means: Floats = shares @ self._raw_features(own)
        return means

    def _crops_of(self, rows: Ints) -> tuple[Ints, sparse.csr_array]:
        """These tracklets' crops, and the (tracklet, crop) shares that give a mean over each one's."""
        crops = self.match.crops
        which, own = ranges(crops.offsets[rows], crops.offsets[rows + 1])
        shares = self.crop_weights[own] / self.clear_crops[rows[which]]
        return own, sparse.csr_array((shares, np.arange(len(own)), offsets_of(crops.counts[rows])))

    @cached_property
    def legibility(self) -> Floats:
        """The chance that an annotator can tell who it is. It goes by the clearest crop, and more crops help."""
        crops = self.match.crops
        clearest: Floats = np.maximum.reduceat(recognisability(self.match.tracklets, crops), crops.offsets[:-1])
        several: Floats = 1 - _GLIMPSE_ILLEGIBILITY * np.exp(-self.clear_crops / _GLIMPSE_CROPS)
        return clearest * several

    @cached_property
    def visibility(self) -> Floats:
        return np.bincount(self.match.crops.rows, self.match.crops.visibility) / self.match.crops.counts

    @property
    def spectators(self) -> Bools:
        return self.match.crops.spectators

    @cached_property
    def continuity(self) -> Continuity:
        return Continuity.of(self.match)

    def cosines_of_different_people(self, vectors: Floats) -> Floats:
        """Between these unit vectors, for a sample of pairs of well-seen tracklets that are on screen together."""
        tracklets = self.match.tracklets
        rows = np.flatnonzero(self.clear_crops >= np.median(self.clear_crops))
        one = np.repeat(np.unique(spread(len(rows), _PAIR_SAMPLES)), _PAIR_NEIGHBOURS)
        two = np.minimum(one + np.resize(1 + np.arange(_PAIR_NEIGHBOURS), len(one)), len(rows) - 1)
        together = (one < two) & (tracklets.first[rows[two]] < tracklets.last[rows[one]])
        cosines: Floats = (vectors[rows[one[together]]] * vectors[rows[two[together]]]).sum(axis=1)
        return cosines

    def off_the_pitch(self, roster: Roster) -> Bools:
        """(tracklet, player): whether the roster's `on` and `off` rule him out at the middle of the tracklet.

        A replay shows another time than the video's, so it rules nobody out.
        """
        if not roster.has_times:
            return np.zeros((len(self), len(roster)), bool)
        middles = (self.match.tracklets.first + self.match.tracklets.last) // 2
        times = self.match.timeline.times[middles - 1, None]
        on, off = np.array([(p.on or 0, np.inf if p.off is None else p.off) for p in roster]).T
        absent: Bools = ((times < on) | (times > off)) & ~self.match.shots.is_replay(middles)[:, None]
        return absent

    def sampled_crops(self, rows: Ints, count: int) -> Ints:
        """`count` crops of each of these tracklets, evenly spaced."""
        crops = self.match.crops
        return crops.offsets[rows, None] + spread(crops.counts[rows], count)
