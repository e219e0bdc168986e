"""The camera model, and the camera of each frame.

A camera stands in one place, and pans, tilts and zooms. Its lens has radial distortion, in Fitzgibbon's division
model. Pitch coordinates are metres from the centre: x to the right, y to the far side, and z up. Picture points are
measured from the picture's centre, in lengths of its longer side. All functions broadcast over leading axes.
"""

from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, unit
from teamsheet.base.files import Arrays

PARAMETERS = 12
PAN, TILT, ROLL, LOG_FOCAL = range(4)
"""The first columns of a camera. Angles are radians; with all three at 0, it looks along y."""
POSE, CENTRE, DISTORTION, POSITION = slice(0, 4), slice(4, 6), slice(6, 9), slice(9, 12)
"""All its columns. The centre is the principal point, which moves if the picture is cropped."""
_DISTORTION_POWERS = np.array([-2, 0, 2])
"""The distortion is a sum of these powers of the focal length, since a zoom lens goes from barrel distortion at its
widest to pincushion distortion. With the middle one alone, errors on soccer-broadcast are twice as large."""


def centred(pixels: Floats, size: tuple[int, int]) -> Floats:
    points: Floats = (pixels - np.divide(size, 2)) / max(size)
    return points


def in_pixels(points: Floats, size: tuple[int, int]) -> Floats:
    pixels: Floats = points * max(size) + np.divide(size, 2)
    return pixels


def is_in_picture(points: Floats, size: tuple[int, int]) -> Bools:
    return np.asarray((np.abs(points) <= np.divide(size, 2 * max(size))).all(axis=-1))


def axes(cameras: Floats) -> Floats:
    """(..., 3, 3): the directions of the picture's right, its down, and the optical axis."""
    pan, tilt, roll = (cameras[..., column, None] for column in (PAN, TILT, ROLL))
    level = np.concatenate([np.cos(pan), -np.sin(pan), np.zeros_like(pan)], axis=-1)
    ahead = np.concatenate([np.sin(pan) * np.cos(tilt), np.cos(pan) * np.cos(tilt), -np.sin(tilt)], axis=-1)
    down = np.cross(ahead, level)
    return np.stack([np.cos(roll) * level + np.sin(roll) * down, np.cos(roll) * down - np.sin(roll) * level, ahead], -2)


def angles(rotations: Floats) -> Floats:
    """The pan, tilt and roll that have these `axes`."""
    right, down, ahead = np.moveaxis(rotations, -2, 0)
    pan, tilt = np.arctan2(ahead[..., 0], ahead[..., 1]), np.arcsin(np.clip(-ahead[..., 2], -1, 1))
    return np.stack([pan, tilt, np.arctan2(-right[..., 2], -down[..., 2])], axis=-1)


def _distortion(cameras: Floats) -> Floats:
    terms: Floats = cameras[..., DISTORTION] * np.exp(cameras[..., LOG_FOCAL, None] * _DISTORTION_POWERS)
    return np.asarray(terms.sum(axis=-1))


def lens_rays(cameras: Floats, points: Floats) -> Floats:
    """The unit direction of each of a camera's (..., n, 2) points, in its own axes."""
    cameras = cameras[..., None, :]
    flat = (points - cameras[..., CENTRE]) * np.exp(-cameras[..., LOG_FOCAL, None])
    depth = 1 + _distortion(cameras) * (flat[..., 0] ** 2 + flat[..., 1] ** 2)
    return unit(np.concatenate([flat, depth[..., None]], axis=-1))


def rays(cameras: Floats, points: Floats) -> Floats:
    """The same in pitch coordinates."""
    return lens_rays(cameras, points) @ axes(cameras)


def project(cameras: Floats, places: Floats, height: float = 0) -> Floats:
    """Where a camera sees each of its (..., n, 2) places on the pitch, or the point above it. NaN if it cannot."""
    above = np.concatenate([places, np.full_like(places[..., :1], height)], axis=-1)
    own = (above - cameras[..., None, POSITION]) @ np.swapaxes(axes(cameras), -1, -2)
    cameras, across, depth = cameras[..., None, :], own[..., :2], own[..., 2]
    with np.errstate(invalid="ignore"):
        root = np.sqrt(depth**2 - 4 * _distortion(cameras) * (across**2).sum(axis=-1))
    scale = 2 * np.exp(cameras[..., LOG_FOCAL]) / np.where(depth > 0, depth + root, np.nan)
    points: Floats = across * scale[..., None] + cameras[..., CENTRE]
    return points


def to_ground(cameras: Floats, points: Floats, height: float = 0) -> Floats:
    """The place on the pitch of each of a camera's (..., n, 2) points, if they are this high above it.

    NaN above the horizon.
    """
    directions, positions = rays(cameras, points), cameras[..., None, POSITION]
    slopes = directions[..., :2] / np.where(directions[..., 2:] < 0, -directions[..., 2:], np.nan)
    places: Floats = positions[..., :2] + slopes * (positions[..., 2:] - height)
    return places


@dataclass(frozen=True, eq=False)
class Cameras(Arrays):
    """One row for each frame. Frames count from 1, so frame f is row f - 1."""

    parameters: Floats
    """NaN where the camera is not known."""
    size: Ints
    """The picture's width and height."""

    @property
    def is_known(self) -> Bools:
        return ~np.isnan(self.parameters[:, PAN])

    def to_pitch(self, frames: Ints, pixels: Floats) -> Floats:
        """Each of the (n, 2) pixels is on its own frame, or all are on one."""
        return to_ground(self.parameters[frames - 1], centred(pixels, tuple(self.size))[:, None])[:, 0]
