"""Telling a close-up, in which the teacher needs far fewer pixels and the student is of no use."""

import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.detection.detections import SURE_SCORE, Detections
from teamsheet.detection.surface import Surface

PIXELS = 640 * 360
"""The teacher's input for a close-up. It takes a quarter of the time."""
CLOSE_HEIGHT, STILL_CLOSE_HEIGHT = 0.3, 0.26
"""A close-up starts where the people on the field have the first share of the picture's height, at the median, and
lasts while they have the second. Basketball's wide view, which needs every pixel, has about 0.25."""


def usual_height(found: Detections, picture: Picture) -> float | None:
    """As a share of the picture's. None if nobody is on the field."""
    heights = found.boxes[(found.scores > SURE_SCORE) & ~Surface.find(picture, found).off_field, 3]
    return float(np.median(heights)) / len(picture) if len(heights) else None
