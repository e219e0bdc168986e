"""Geometry of boxes, which are always left, top, width, height. All functions broadcast."""

import numpy as np

from teamsheet.base.arrays import Floats, Picture

SAME_BOX_IOU = 0.5
"""Two boxes with at least this IoU are taken to show the same person. It is MOTChallenge's threshold."""


def centres(boxes: Floats) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def feet(boxes: Floats) -> Floats:
    """The middle of each box's bottom edge."""
    return boxes[..., :2] + boxes[..., 2:] * (0.5, 1)


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def intersection(a: Floats, b: Floats) -> Floats:
    """The area that two boxes share."""
    low = np.maximum(a[..., :2], b[..., :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides: Floats = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union. Pass `a[:, None]` for every pair."""
    shared = intersection(a, b)
    ratio: Floats = shared / np.maximum(areas(a) + areas(b) - shared, 1e-9)
    return ratio


def fit_inside(boxes: Floats, size: tuple[int, int]) -> Floats:
    """Like `clip`, but every box stays at least one pixel wide and high."""
    inside = clip(boxes, *size)
    inside[:, 2:] = np.maximum(inside[:, 2:], 1)
    inside[:, :2] = np.minimum(inside[:, :2], size - inside[:, 2:])
    return inside


def clip(boxes: Floats, width: float, height: float) -> Floats:
    """The part of each box that is inside the picture."""
    low = np.clip(boxes[..., :2], 0, (width, height))
    high = np.clip(boxes[..., :2] + boxes[..., 2:], 0, (width, height))
    inside: Floats = np.concatenate([low, high - low], axis=-1, dtype=boxes.dtype)
    return inside


def cut_out(picture: Picture, box: Floats) -> Picture:
    """The pixels in the box, of which there is at least one. It is a view, not a copy."""
    left, top, width, height = fit_inside(box[None].round(), (picture.shape[1], picture.shape[0]))[0].astype(int)
    return picture[top : top + height, left : left + width]
