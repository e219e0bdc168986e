"""Estimating which part of a person a box shows, where the picture's edge, a graphic or somebody else cuts him off."""

from dataclasses import replace

import numpy as np

from teamsheet.base.arrays import Bools, Floats
from teamsheet.base.cutouts import Cutout

# These were set by hand on the television clips.
BODY_ASPECT = 2.6
"""A standing person's box is about this many times as high as it is wide."""
_EDGE_SHARE = 0.02
"""A box ends at an edge if it comes within this share of its own height."""
_STANDING_ASPECT = 1.6
"""Behind somebody else, a box that is higher than this for its width is taken to be whole. He may just be running."""
_NEARER_SHARE = 0.25
"""Somebody is in front if his box ends this share of the other's height lower down."""


def body_extents(boxes: Floats, picture_height: int, graphics: Floats) -> Floats:
    """For each box, where its top and bottom are on the body: from 0 at the head to 1 at the feet."""
    (_, top, width, height), slack = boxes.T, _EDGE_SHARE * boxes[:, 3]
    bottom = top + height
    is_behind_somebody = _ends_in(boxes, boxes) & (bottom > (bottom + _NEARER_SHARE * height)[:, None])
    lacks_legs = (bottom > picture_height - slack) | _ends_in(boxes, graphics).any(axis=1)
    lacks_legs |= is_behind_somebody.any(axis=1) & (height < _STANDING_ASPECT * width)
    lacks_head = top < slack
    missing = (1 - np.minimum(height / (BODY_ASPECT * width), 1)) * (lacks_head | lacks_legs)
    start = np.where(lacks_legs, 0, missing)  # if both ends are cut, the camera is on the head and chest
    return np.column_stack([start, start + 1 - missing])


def are_out_of_view(extents: Floats, stripes: int) -> Bools:
    """(box, stripe), with the body divided into this many stripes."""
    middles = (np.arange(stripes) + 1 / 2) / stripes
    return (middles < extents[:, :1]) | (middles > extents[:, 1:])


def whole_body(cutout: Cutout, extent: Floats) -> Cutout:
    """With its box grown to where the head and the feet would be."""
    left, top, width, shown = cutout.box
    height = shown / (extent[1] - extent[0])
    return replace(cutout, box=np.array([left, top - extent[0] * height, width, height]))


def _ends_in(boxes: Floats, others: Floats) -> Bools:
    """(box, other): whether the middle of the box's lower edge is in the other box, or just above it."""
    feet = (boxes[:, :2] + boxes[:, 2:] * (1 / 2, 1 + _EDGE_SHARE))[:, None]
    return np.asarray(((feet > others[:, :2]) & (feet < others[:, :2] + others[:, 2:])).all(axis=2))
