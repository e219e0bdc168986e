"""Where the person in a box stands, and how tall he is."""

import numpy as np

from teamsheet.base.arrays import Floats
from teamsheet.base.boxes import feet
from teamsheet.match.computed.cameras import POSITION, centred, project, to_ground

# These were set by hand, on basketball-tv and soccer-broadcast.
_UPRIGHT_QUANTILE, _HEIGHTS = 0.6, (1.0, 2.4)
"""A person's height is this quantile of his boxes' heights, kept within these metres."""
_LEGS_HIDDEN = (0.7, 0.9)
"""A box with less than the first share of that has lost its legs, and one with more than the second is whole."""
_MIN_CAMERA_HEIGHT = 2
"""In his heights. From lower down, heads are too near to the horizon to tell distance by."""
_EDGE_SHARE = 0.004
"""A box that ends within this share of the picture's height from its top or bottom is cut off."""


def heights(cameras: Floats, boxes: Floats, size: tuple[int, int]) -> Floats:
    """Of each box in metres, if it stands on the ground. Each has its own camera."""
    points = centred(feet(boxes), size)[:, None]
    metre = (points - project(cameras, to_ground(cameras, points), height=1))[:, 0, 1]
    return np.asarray(boxes[:, 3] / max(size) / np.maximum(metre, 1e-9))


def standing_places(cameras: Floats, boxes: Floats, size: tuple[int, int]) -> Floats:
    """For one person's boxes. It is where his feet are, or where they must be by his head if they are hidden."""
    bottoms, tall = feet(boxes), heights(cameras, boxes, size)
    by_feet = to_ground(cameras, centred(bottoms, size)[:, None])[:, 0]
    has_feet, has_head = bottoms[:, 1] < (1 - _EDGE_SHARE) * size[1], boxes[:, 1] > _EDGE_SHARE * size[1]
    by_feet[~has_feet] = np.nan
    if not (is_whole := has_feet & has_head & np.isfinite(tall)).any():
        return by_feet
    height = float(np.clip(np.quantile(tall[is_whole], _UPRIGHT_QUANTILE), *_HEIGHTS))
    by_head = to_ground(cameras, centred(bottoms - boxes[:, 3:] * (0, 1), size)[:, None], height)[:, 0]
    is_upright, is_high = boxes[:, 2] < boxes[:, 3], cameras[:, POSITION][:, 2] > _MIN_CAMERA_HEIGHT * height
    trust = np.where(has_feet, np.interp(tall / height, _LEGS_HIDDEN, (1, 0)), 1) * (has_head & is_upright & is_high)
    blended = by_head + (1 - trust[:, None]) * np.nan_to_num(by_feet - by_head)
    return np.where(trust[:, None] > 0, blended, by_feet)
