"""Where a camera points and how far it is zoomed in, from known directions of points in its picture."""

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.match.computed.cameras import LOG_FOCAL, PAN, ROLL, angles, lens_rays, rays
from teamsheet.pitch.registration import Links

_ITERATIONS = 6
_MAX_LOG_FOCAL = 7
"""Bounds the focal length, for points that have no spread."""


def aim(cameras: Floats, points: Floats, directions: Floats) -> tuple[Floats, Floats]:
    """Turn and zoom each camera so that its (..., n, 2) points lie in these directions, by Kabsch's method.

    Returns the cameras, and each point's error in lengths of the picture. Points that fit badly count for less.
    """
    cameras, weights = cameras.copy(), np.ones((*directions.shape[:-1], 1))
    for _ in range(_ITERATIONS):
        zoom = np.log(_spread(lens_rays(cameras, points), weights) / _spread(directions, weights))
        cameras[..., LOG_FOCAL] = np.clip(cameras[..., LOG_FOCAL] + zoom, -_MAX_LOG_FOCAL, _MAX_LOG_FOCAL)
        own = lens_rays(cameras, points)
        left, _, right = np.linalg.svd(np.swapaxes(weights * own, -1, -2) @ directions)
        left[..., 2] *= np.linalg.det(left @ right)[..., None]
        errors = np.linalg.norm(own @ left @ right - directions, axis=-1) * np.exp(cameras[..., LOG_FOCAL, None])
        typical = np.median(errors, axis=-1, keepdims=True) + 1e-9
        weights = 1 / (1 + (errors / (2 * typical)) ** 2)[..., None]
    cameras[..., PAN : ROLL + 1] = angles(left @ right)
    return cameras, errors


def _spread(directions: Floats, weights: Floats) -> Floats:
    middle = (weights * directions).sum(axis=-2, keepdims=True) / weights.sum(axis=-2, keepdims=True)
    spread: Floats = np.sqrt((weights * (directions - middle) ** 2).sum(axis=(-1, -2))) + 1e-9
    return spread


def spread_along(cameras: Floats, frames: Ints, links: Links) -> Floats:
    """Fill in the cameras that are NaN, outwards from the others. `frames` are theirs, in order."""
    cameras, ends = cameras.copy(), np.searchsorted(frames, links.frames)
    while True:
        is_known = ~np.isnan(cameras[ends, PAN])
        rows, known = np.nonzero(is_known & ~is_known[:, ::-1])
        if not len(rows):
            return cameras
        new, first = np.unique(ends[rows, 1 - known], return_index=True)
        rows, known = rows[first], known[first]
        before = cameras[ends[rows, known]]
        cameras[new] = aim(before, links.points[rows, 1 - known], rays(before, links.points[rows, known]))[0]
