"""Telling who is on the field, from one picture. The playing surface is large and smooth, and a stand is not."""

from dataclasses import dataclass

import cv2
import numpy as np

from teamsheet.base.arrays import Bools, Floats, Picture
from teamsheet.base.boxes import areas
from teamsheet.detection.detections import SURE_SCORE, Detections

# These were set by hand on the television clips.
_WIDTH = 320
"""The picture is judged at this width. The sizes below are in its pixels."""
_MAX_ROUGHNESS = 18
"""A pixel is smooth if no colour channel spans more than this, out of 255, among it and its neighbours."""
_MIN_BRIGHTNESS = 60
"""Darker areas are a night sky or an unlit stand."""
_COLOUR_LEVELS, _MIN_SMOOTH_SHARE = 8, 0.2
"""A colour is one of the surface's if this share of the pixels that have it are smooth."""
_PATCH, _MIN_DENSITY = 9, 0.55
"""A patch of this size is bare surface if this share of it has those colours."""
_GAP = 13
"""Patches that are only this far apart, with a line or a leg between them, are one area."""
_MIN_AREA, _MIN_SHARE_OF_LARGEST = 0.01, 0.1
"""An area is part of the surface if it has both this share of the picture and this share of the largest area."""
_MIN_SURFACE = 0.04
"""With less of the picture than this, no surface is in view."""
_MARGIN = 0.2
"""Feet that are up to this many body heights outside the surface's outline are still on it."""
_CERTAIN_SCORE, _MIN_CERTAIN_ON_FIELD = 0.97, 0.3
"""If under this share of the people who score this high stand on it, what was found is not the playing surface."""
_CLOSE_UP_HEIGHT = 0.6
"""A picture with somebody this tall, as a share of its height, is a close-up."""
_BACKGROUND_AREA = 0.35
"""In a close-up, somebody whose box has under this share of the largest one's area is in the background."""
_CLOSE_UP_SURFACE, _STANDING_ASPECT = 0.25, 2
"""He is on the field all the same if he is on a surface that fills the first share of the picture. A smaller one may
be a blurred stand, and counts only if his box is the second times as high as wide, as no seated spectator's is."""


@dataclass(frozen=True, eq=False)
class Surface:
    outline: Floats
    """A convex polygon in the picture's pixels, so it takes in painted adverts and the players. It may be empty."""
    share: float
    """How much of the picture is bare surface."""
    off_field: Bools
    """For each detection: whether it stands outside the outline, or in the background of a close-up."""

    @classmethod
    def find(cls, picture: Picture, found: Detections) -> Surface:
        boxes, sure = found.boxes, found.scores > SURE_SCORE
        outline, share = _outline(picture, boxes[sure])
        off_field: Bools = np.zeros(len(boxes), bool)
        if share >= _MIN_SURFACE:
            feet = (boxes[:, :2] + boxes[:, 2:] * (1 / 2, 1)).tolist()
            inside = np.array([cv2.pointPolygonTest(outline, point, measureDist=True) for point in feet])
            off_field = inside < -_MARGIN * boxes[:, 3]
            certain = off_field[found.scores > _CERTAIN_SCORE]
            off_field &= (~certain).sum() >= _MIN_CERTAIN_ON_FIELD * len(certain)
        if boxes[sure, 3].max(initial=0) > _CLOSE_UP_HEIGHT * picture.shape[0]:
            in_background = areas(boxes) < _BACKGROUND_AREA * areas(boxes[sure]).max()
            is_standing = (found.scores > _CERTAIN_SCORE) & (boxes[:, 3] > _STANDING_ASPECT * boxes[:, 2])
            has_floor = np.where(is_standing, share >= _MIN_SURFACE, share >= _CLOSE_UP_SURFACE)
            off_field = in_background & (off_field | ~has_floor)
        return cls(outline, share, off_field)


def _outline(picture: Picture, people: Floats) -> tuple[Floats, float]:
    """The hull of the bare surface, and its share of the picture. Shirts are smooth too, so people are left out."""
    scale = picture.shape[1] / _WIDTH
    small = cv2.resize(picture, (_WIDTH, max(1, round(picture.shape[0] / scale))), interpolation=cv2.INTER_AREA)
    is_bare = np.ones(small.shape[:2], np.uint8)
    for box in (people / scale).round().astype(int).tolist():
        cv2.rectangle(is_bare, box, [0], cv2.FILLED)
    roughness = _brightest(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _square(3)))
    smooth = ((roughness <= _MAX_ROUGHNESS) & (_brightest(small) >= _MIN_BRIGHTNESS)).astype(np.uint8) * is_bare
    red, green, blue = cv2.split(small // (256 // _COLOUR_LEVELS))
    colours = (red + _COLOUR_LEVELS * green).astype(np.intp) + _COLOUR_LEVELS**2 * blue.astype(np.intp)
    smooth_counts = np.bincount(colours.ravel(), cv2.morphologyEx(smooth, cv2.MORPH_OPEN, _square(2)).ravel())
    has_its_colour = (smooth_counts > _MIN_SMOOTH_SHARE * np.bincount(colours.ravel()))[colours]
    patches = (cv2.blur(has_its_colour.astype(np.float32), (_PATCH, _PATCH)) > _MIN_DENSITY).astype(np.uint8)

    _, regions = cv2.connectedComponents(cv2.morphologyEx(patches, cv2.MORPH_CLOSE, _square(_GAP)))
    shares = np.bincount(regions.astype(np.intp).ravel(), (patches * is_bare).ravel()) / patches.size
    shares[0] = 0  # the rest of the picture
    is_surface = shares >= max(_MIN_AREA, _MIN_SHARE_OF_LARGEST * shares.max())
    if not is_surface.any():
        return np.empty((0, 2), np.float32), 0
    mask = is_surface.astype(np.uint8)[np.asarray(regions, np.intp)]
    hull = cv2.convexHull(np.concatenate(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]))[:, 0]
    return ((hull + 1 / 2) * scale).astype(np.float32), float(shares[is_surface].sum())


def _brightest(picture: Picture) -> Picture:
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)


def _square(side: int) -> Picture:
    return np.ones((side, side), np.uint8)
