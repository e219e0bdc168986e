"""Working out the kits without labels, and how each view's light shifts their colours.

The tracklets' kit colours are fitted with a mixture of t distributions that share one covariance, plus an offset for
each view. A team may take two of its components, so they are used only through the distances between them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from teamsheet.base.arrays import Floats, Ints, spread

# These were set by hand on the benchmark clips. Colours are in the log units of `describe_kits`.
MOST_KITS = 8
_PARTS = np.tile(np.eye(3), (3, 1))
"""Takes a change of light to the same change in shirt, shorts and socks."""
_USUAL_SPREAD = 0.07**2 * np.eye(9) + _PARTS @ np.diag([0.12, 0.07, 0.07]) ** 2 @ _PARTS.T
"""The covariance of a kit within a view: each colour by itself, and the light on all. The fit is held halfway to it."""
_VIEW_SPREAD = 0.04**2 * np.eye(9) + _PARTS @ np.diag([0.2, 0.12, 0.12]) ** 2 @ _PARTS.T
"""The covariance of the views' offsets."""
TAILS = 6
"""The t distributions' degrees of freedom."""
_SEED_SAMPLES, _SEED_BANDWIDTH, _SEED_REACH = 600, 2, 3
"""Kits start at the densest of this many tracklets. Each then discounts those near it. Both are in deviations."""
_ITERATIONS, _MERGING_ITERATIONS, _MERGE_DISTANCE = 16, range(3, 13), 4
"""In some of the iterations, the two nearest kits become one if they are this close."""
_GLIMPSE_CROPS = 0.7
"""A tracklet with this many clear crops has twice the variance of a long one."""


@dataclass(frozen=True, eq=False)
class KitModel:
    means: Floats
    shares: Floats
    offsets: Floats
    """One row a view."""
    whitening: Floats

    @classmethod
    def fit(cls, colours: Floats, views: Ints, clear_crops: Floats, weights: Floats) -> KitModel:
        """By expectation maximisation. The arguments have one row a tracklet."""
        by_view = sparse.csr_array((np.ones(len(views)), (views, np.arange(len(views)))))
        offsets, whitening = np.zeros((by_view.shape[0], colours.shape[1])), _whitening(_USUAL_SPREAD)
        means = _densest(colours, weights, whitening)
        model = cls(means, np.full(len(means), 1 / len(means)), offsets, whitening)
        for iteration in range(_ITERATIONS):
            model = model.refitted(colours, views, clear_crops, weights, by_view)
            model = model.merged() if iteration in _MERGING_ITERATIONS else model
        return model

    def place(self, colours: Floats, views: Ints) -> Floats:
        """The colours without the view's light, in units of a kit's standard deviation."""
        return (colours - self.offsets[views]) @ self.whitening

    def log_densities(self, points: Floats, clear_crops: Floats) -> Floats:
        """(tracklet, kit), each weighted by its share."""
        densities: Floats = log_density(squared_distances(points, self.means @ self.whitening, clear_crops)) + np.log(
            self.shares
        )
        return densities

    def refitted(
        self, colours: Floats, views: Ints, clear_crops: Floats, weights: Floats, by_view: sparse.csr_array
    ) -> KitModel:
        points = self.place(colours, views)
        squares = squared_distances(points, self.means @ self.whitening, clear_crops)
        members = softmax(log_density(squares) + np.log(self.shares), axis=1) * weights[:, None]
        pulls = members * (TAILS + points.shape[1]) / (TAILS + squares)
        totals, precision = pulls.sum(axis=1), self.whitening @ self.whitening.T
        means = pulls.T @ (colours - self.offsets[views]) / (pulls.sum(axis=0)[:, None] + 1e-9)
        misses = by_view @ (totals[:, None] * colours - pulls @ means) @ precision
        stiffness = (by_view @ totals)[:, None, None] * precision + np.linalg.inv(_VIEW_SPREAD)
        offsets = np.linalg.solve(stiffness, misses[..., None])[..., 0]
        apart = ((colours - offsets[views])[:, None] - means).reshape(-1, colours.shape[1])
        covariance = (apart.T * pulls.ravel()) @ apart / weights.sum()
        counts = members.sum(axis=0) + 1 / 2
        return KitModel(means, counts / counts.sum(), offsets, _whitening((covariance + _USUAL_SPREAD) / 2))

    def merged(self) -> KitModel:
        distances = np.linalg.norm((self.means[:, None] - self.means) @ self.whitening, axis=2)
        np.fill_diagonal(distances, np.inf)
        if distances.min() >= _MERGE_DISTANCE:
            return self
        one, two = np.unravel_index(distances.argmin(), distances.shape)
        joins = np.eye(len(self.means))
        joins[one, two] = 1
        joins = np.delete(joins, two, axis=0) * self.shares
        shares = joins.sum(axis=1)
        return KitModel(joins @ self.means / shares[:, None], shares, self.offsets, self.whitening)


def squared_distances(points: Floats, centres: Floats, clear_crops: Floats) -> Floats:
    """(tracklet, centre), discounted for the noise of a tracklet that has few clear crops."""
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
    discounted: Floats = np.maximum(squares, 0) / (1 + _GLIMPSE_CROPS / clear_crops[:, None])
    return discounted


def log_density(squares: Floats) -> Floats:
    logs: Floats = -(TAILS + len(_PARTS)) / 2 * np.log1p(squares / TAILS)
    return logs


def _whitening(covariance: Floats) -> Floats:
    return np.linalg.cholesky(np.linalg.inv(covariance))


def _densest(colours: Floats, weights: Floats, whitening: Floats) -> Floats:
    some = np.unique(spread(len(colours), _SEED_SAMPLES))
    points, left, seeds = colours[some] @ whitening, np.ones(len(some)), []
    squares = squared_distances(points, points, np.full(len(some), np.inf))
    for _ in range(min(MOST_KITS, len(some))):
        seeds.append(int((np.exp(-squares / (2 * _SEED_BANDWIDTH**2)) @ (left * weights[some]) * left).argmax()))
        left *= 1 - np.exp(-squares[seeds[-1]] / (2 * _SEED_REACH**2))
    return colours[some[seeds]]
