"""Taking out of the features what a view does to everybody in one kit, which leaves what tells team-mates apart.

A *view* is a shot, or up to a minute of a long one, since the light drifts.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import softmax

from teamsheet.base.arrays import Floats, Ints, unit
from teamsheet.identity.kits import KitModel

# These were set by hand on the benchmark clips.
VIEW_SECONDS = 60
UNLIKE_COSINE, ALIKE_COSINE = 0.1, 0.4
"""A tracklet's kit colours are averaged with those of others in its view, from the first cosine on. They count fully
at the second."""
NEIGHBOUR_CROPS = 50
"""Together the others count as at most this many of its own clear crops."""
KIT_BANDWIDTH, UNMET_BANDWIDTH = 2.7, 7.0
"""Two of the mixture's components are likely to be one kit if they are within this many deviations. The second holds
if they are never in one view, since another camera can show a kit quite differently."""
_MET_FACTOR = 1.5
"""A kit is fully in a view if its usual number of people is at most this many times that in the view."""
USUAL_KIT_SHARE = 0.4
"""Wearing somebody's kit is even odds of being him if this share of the people wear it, as in a team."""
MIN_KIT_ODDS, MAX_KIT_ODDS = 0.015, 2
"""The limits for another kit than his, and for a rare one that is his."""
FULL_COMPANY = 2
"""With this many people in a kit, their looks count fully."""
PRIOR_PEOPLE = 0.5
"""A view with few people has no reliable mean. So the wider mean counts as much as this many people in the view."""


@dataclass(frozen=True, eq=False)
class Sightings:
    """What the views and kits are worked out from. Every array has one row a tracklet."""

    views: Ints
    means: Floats
    """Of the crops' features."""
    kit_colours: Floats
    clear_crops: Floats
    weights: Floats
    presence: Floats
    """The share of its view that the tracklet lasts, times its weight."""


@dataclass(frozen=True, eq=False)
class ViewModel:
    model: KitModel
    _seen: Sightings
    _cameras: Ints
    """Of each view."""
    kits: Floats
    """(tracklet, kit): the chance of each."""

    @classmethod
    def fit(cls, seen: Sightings, cameras: Ints) -> ViewModel:
        colours = _smoothed_colours(seen)
        model = KitModel.fit(colours, seen.views, seen.clear_crops, seen.weights)
        return cls(model, seen, cameras, _chances(model, colours, seen.views, seen.clear_crops))

    def kits_of(self, colours: Floats, views: Ints, clear_crops: Floats) -> Floats:
        """For tracklets that it was not fitted on."""
        return _chances(self.model, np.where(np.isnan(colours), self.model.means[0], colours), views, clear_crops)

    @cached_property
    def affinity(self) -> Floats:
        """(kit, kit): 1 for the same kit, and towards 0 for clearly different ones."""
        points = self.model.means @ self.model.whitening
        counts, usual = self._people, _usual(self._people)
        met = (counts / counts.sum(axis=0)).T @ np.minimum(_MET_FACTOR * counts / usual, 1)
        bandwidths = UNMET_BANDWIDTH + (KIT_BANDWIDTH - UNMET_BANDWIDTH) * np.maximum(met, met.T)
        affinity: Floats = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / (2 * bandwidths**2))
        return affinity.astype(np.float32)

    @cached_property
    def company(self) -> Floats:
        """For each kit, how much of a wearer's looks outlives centring. A goalkeeper is his kit's mean, so little."""
        return np.clip(_usual(self._people @ self.affinity) / FULL_COMPANY, 0.1, 1).astype(np.float32) ** 2

    @cached_property
    def _people(self) -> Floats:
        """(view, kit): about how many are on screen."""
        by_view = sparse.csr_array((self._seen.presence, (self._seen.views, np.arange(len(self.kits)))))
        people: Floats = by_view @ self.kits + 1e-9
        return people

    def kit_log_odds(self, worn: Floats, kits: Floats) -> Floats:
        """(person, tracklet): from how much each person was seen in each kit, and the tracklets' chances of each.

        The fit is squared, since a person has one kit. Otherwise the odd wrong tracklet would give him a rare one too.
        """
        fits = (worn / (worn.sum(axis=1, keepdims=True) + 1e-9) @ self.affinity) ** 2
        odds = np.minimum(fits * USUAL_KIT_SHARE / (self.model.shares @ self.affinity), MAX_KIT_ODDS)
        log_odds: Floats = np.log(odds.astype(np.float32) @ kits.T + MIN_KIT_ODDS)
        return log_odds

    def centres(self, views: Ints, kits: Floats) -> Floats:
        """The features that are expected of anybody with these chances of each kit, in these views."""
        count = kits.shape[1]
        columns = (views[:, None] * count + np.arange(count)).ravel()
        table = self._centres.reshape(-1, self._centres.shape[2])
        centres: Floats = (
            sparse.csr_array((kits.ravel(), columns, count * np.arange(len(kits) + 1)), (len(kits), len(table))) @ table
        )
        return centres

    @cached_property
    def _centres(self) -> Floats:
        """(view, kit, feature). A view's means lean on its camera's, and those on the match's."""
        seen, shares = self._seen, self.kits @ self.affinity * self._seen.presence[:, None]
        bounds = np.searchsorted(seen.views, np.arange(len(self._cameras) + 1))
        sums = np.stack([shares[start:stop].T @ seen.means[start:stop] for start, stop in pairwise(bounds)])
        counts = np.stack([shares[start:stop].sum(axis=0)[:, None] for start, stop in pairwise(bounds)])
        overall = sums.sum(axis=0) / (counts.sum(axis=0) + 1e-6)
        centres = np.empty(sums.shape, np.float32)
        for camera in np.unique(self._cameras):
            own = self._cameras == camera
            usual = _leaning_on(overall, sums[own].sum(axis=0), counts[own].sum(axis=0))
            centres[own] = _leaning_on(usual, sums[own], counts[own])
        return centres


def _usual(people: Floats) -> Floats:
    """For each kit, how many wear it in the view of one who does."""
    usual: Floats = (people**2).sum(axis=0) / people.sum(axis=0)
    return usual


def _leaning_on(prior: Floats, sums: Floats, counts: Floats) -> Floats:
    """Each kit's mean. The prior is first shifted by as much as all kits together are."""
    shift = (sums - counts * prior).sum(axis=-2, keepdims=True) / (counts.sum(axis=-2, keepdims=True) + PRIOR_PEOPLE)
    means: Floats = (sums + PRIOR_PEOPLE * (prior + shift)) / (counts + PRIOR_PEOPLE)
    return means


def _chances(model: KitModel, colours: Floats, views: Ints, clear_crops: Floats) -> Floats:
    chances: Floats = softmax(model.log_densities(model.place(colours, views), clear_crops), axis=1)
    return chances.astype(np.float32)


def _smoothed_colours(seen: Sightings) -> Floats:
    """Within one view the features tell kits apart well. Averaging by them also fills in parts that are out of view."""
    known = np.isfinite(seen.kit_colours)
    colours = np.nan_to_num(seen.kit_colours)
    usual, smoothed = colours.sum(axis=0) / np.maximum(known.sum(axis=0), 1), []
    for rows in np.split(np.arange(len(colours)), 1 + np.flatnonzero(np.diff(seen.views))):
        weights, means = seen.weights[rows], unit(seen.means[rows])
        own = unit(means - weights @ means / (weights.sum() + 1))
        shares = np.clip((own @ own.T - UNLIKE_COSINE) / (ALIKE_COSINE - UNLIKE_COSINE), 0, 1) ** 2 * weights
        np.fill_diagonal(shares, 0)
        shares *= NEIGHBOUR_CROPS / (shares.sum(axis=1, keepdims=True) + 1)
        np.fill_diagonal(shares, seen.clear_crops[rows])
        smoothed.append((shares @ colours[rows] + 1e-3 * usual) / (shares @ known[rows] + 1e-3))
    return np.concatenate(smoothed)
