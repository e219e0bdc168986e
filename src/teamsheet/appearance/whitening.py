"""Adapting features to a match without labels.

Crops of one tracklet show one person, so whatever varies among them (pose, blur, light, background) says nothing about
who it is. Whitening by that variation scales it down, so that differences between people stand out.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Floats, Ints

DIMENSIONS = 256
"""Features are first reduced to at most this many dimensions."""
SHRINKAGE = 0.15
"""How far the covariance within tracklets is blended towards a multiple of the identity matrix."""
_POWER_ITERATIONS = 3
"""Rounds of power iteration that find the principal axes. Set by hand."""


@dataclass(frozen=True, eq=False)
class Whitening:
    """A feature that is NaN, for a part of the body that is out of view, is taken to be the mean."""

    mean: Floats
    matrix: Floats

    @classmethod
    def fit(cls, features: Floats, people: Ints, shrinkage: float = SHRINKAGE) -> Whitening:
        """Rows with the same number in `people` are known to show one person."""
        known = np.maximum(np.isfinite(features).sum(axis=0, dtype=np.float32), 1)
        mean = np.nansum(features, axis=0, dtype=np.float32) / known
        centred = np.nan_to_num(features - mean)
        axes = _principal_axes(centred)
        points = centred @ axes
        _, groups, counts = np.unique(people, return_inverse=True, return_counts=True)
        averages = sparse.csr_array((1 / counts[groups], (groups, np.arange(len(groups))))) @ points
        residuals = points - averages[groups]
        within = residuals.T @ residuals / max(len(groups) - len(counts), 1)
        variances, directions = np.linalg.eigh(within)
        floor = shrinkage * variances.mean() + 1e-4 * points.var() + 1e-12
        matrix = axes @ (directions / np.sqrt((1 - shrinkage) * np.maximum(variances, 0) + floor))
        return cls(mean, matrix.astype(np.float32))

    def __call__(self, features: Floats) -> Floats:
        return np.nan_to_num(features - self.mean) @ self.matrix


def _principal_axes(centred: Floats) -> Floats:
    """The subspace with the most variance, by randomised power iteration."""
    if centred.shape[1] <= DIMENSIONS:
        return np.eye(centred.shape[1], dtype=np.float32)
    axes: Floats = np.random.default_rng(0).standard_normal((centred.shape[1], DIMENSIONS), np.float32)
    for _ in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    return axes
