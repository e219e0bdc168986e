"""Finding the painted lines near to where a camera expects them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Picture, spread, unit
from teamsheet.match.computed.cameras import in_pixels, is_in_picture, project
from teamsheet.match.work.landmarks import Pitch

# These were set by hand, in pixels of a view.
POINTS = 120
"""How many places on the markings are looked at in one view."""
_STEPS_A_LENGTH = 200
_REACH, _FLANK, _ALONG = 10, 3, np.arange(-4, 5, 2)
"""A line is looked for this far to each side. It differs from the ground this far from its middle, over these steps."""
_OFFSETS = np.arange(-_REACH, _REACH + 1)
_CLEAR = 7
"""A line this far from its place is taken to be clutter."""
_APART = 10
"""Of the places in a square of this side, one is looked at. Otherwise the far lines would count for most."""
_MIN_CONTRAST = 4
"""In grey levels."""


def dotted(pitch: Pitch) -> tuple[Floats, Floats]:
    """Evenly spaced places on the markings, and the direction of the line at each."""
    places, directions = list[Floats]([np.empty((0, 2))]), list[Floats]([np.empty((0, 2))])
    for line in map(np.array, pitch.lines):
        lengths = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
        count = max(1, round(_STEPS_A_LENGTH * lengths[-1] / pitch.length))
        along = (np.arange(count) + 0.5) / count * lengths[-1]
        places.append(np.column_stack([np.interp(along, lengths, axis) for axis in line.T]))
        directions.append(unit(np.diff(line, axis=0))[np.maximum(np.searchsorted(lengths, along) - 1, 0)])
    places_once, first = np.unique(np.vstack(places).round(3), axis=0, return_index=True)
    return places_once, np.vstack(directions)[first]


@dataclass(frozen=True, eq=False)
class Profiles:
    """How much a view looks like a line, across each of POINTS places on the markings that it should show."""

    places: Floats
    points: Floats
    """Where the camera expects them."""
    normals: Floats
    """Zero in the rows that are left over, if the view shows fewer places."""
    contrasts: Floats
    """(POINTS, offset): by how many grey levels it is lighter than both its flanks, or darker if negative."""
    pixel: Floats
    """The side of the view's pixels, in lengths of the picture."""

    @classmethod
    def of(cls, grey: Picture, camera: Floats, places: Floats, directions: Floats) -> Profiles:
        size = grey.shape[1], grey.shape[0]
        pixels = in_pixels(points := project(camera, places), size)
        visible = np.flatnonzero(is_in_picture(points, size))
        visible = visible[np.unique(pixels[visible] // _APART, axis=0, return_index=True)[1]]
        rows = visible[spread(len(visible), min(len(visible), POINTS))]
        pairs = np.zeros((3, POINTS, 2))
        found = cls(pairs[0], pairs[1], pairs[2], np.zeros((POINTS, len(_OFFSETS))), np.array(1 / max(size)))
        if count := len(rows):
            ahead = in_pixels(project(camera, places[rows] + 1e-3 * directions[rows]), size)
            tangents = np.nan_to_num(unit(ahead - pixels[rows]))
            found.places[:count], found.points[:count] = places[rows], points[rows]
            found.normals[:count] = tangents[:, ::-1] * (1, -1)
            found.contrasts[:count] = _contrasts(grey, pixels[rows], tangents, found.normals[:count])
        return found

    @classmethod
    def stack(cls, parts: Sequence[Profiles]) -> Profiles:
        """With a leading axis for the views."""
        return cls(*map(np.stack, zip(*(vars(part).values() for part in parts), strict=True)))

    def only(self, views: Bools) -> Profiles:
        """Of a stack: with no lines in the other views."""
        return replace(self, contrasts=self.contrasts * views[:, None, None])

    def offsets(self, polarity: int, reach: float) -> Floats:
        """How many pixels from each place its line is, or NaN. `polarity` is 1 for light lines and -1 for dark ones."""
        contrasts = np.maximum(polarity * self.contrasts, 0)
        best = (contrasts * np.exp(-((_OFFSETS / reach) ** 2))).argmax(axis=-1)
        peak = contrasts * (np.abs(np.arange(len(_OFFSETS)) - best[..., None]) <= 1)
        offsets = peak @ _OFFSETS / np.maximum(peak.sum(axis=-1), 1e-9)
        return np.where((peak.max(axis=-1) >= _MIN_CONTRAST) & (np.abs(offsets) <= reach), offsets, np.nan)

    def polarity(self) -> int:
        return max((1, -1), key=lambda sign: np.isfinite(self.offsets(sign, _REACH / 2)).sum())

    @property
    def looked_at(self) -> Ints:
        return np.asarray(np.count_nonzero(self.normals.any(axis=-1), axis=-1))

    def support(self) -> Floats:
        """How many of a view's places have a line on them, less the number that clutter would account for."""
        is_line = self.polarity() * self.contrasts >= _MIN_CONTRAST
        on, *beside = (
            is_line[..., np.abs(_OFFSETS - at) <= 1].any(axis=-1).sum(axis=-1) for at in (0, -_CLEAR, _CLEAR)
        )
        return np.asarray(on - np.min(beside, axis=0))


def _contrasts(grey: Picture, pixels: Floats, tangents: Floats, normals: Floats) -> Floats:
    across = np.arange(-_REACH - _FLANK, _REACH + _FLANK + 1)
    probes = (pixels[:, None] + tangents[:, None] * _ALONG[:, None])[:, :, None] + normals[:, None, None] * across[
        :, None
    ]
    maps = (probes - 0.5).reshape(len(pixels), -1, 2).astype(np.float32)
    levels = cv2.remap(grey, maps[..., 0], maps[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    profiles = np.median(levels.reshape(probes.shape[:3]).astype(np.float32), axis=1)
    middle = profiles[:, _FLANK:-_FLANK]
    left, right = middle - profiles[:, : -2 * _FLANK], middle - profiles[:, 2 * _FLANK :]
    return np.where(left * right > 0, np.sign(left) * np.minimum(np.abs(left), np.abs(right)), 0)
