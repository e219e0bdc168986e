"""Searching a crowded part of the picture a second time, at twice the magnification."""

from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.base.boxes import centres, iou
from teamsheet.detection.detections import SURE_SCORE, Detections, Detector

CROWD, CROWD_IOU = 4, 0.2
"""A crowd is at least this many people whose boxes each overlap another box by more than this IoU."""
_MAX_HEIGHT = 0.14
"""A crowd whose median height is above this share of the picture's gains nothing from a second search."""
_EDGE_MARGIN = 0.7
"""The second search is not used within this many body heights of its edge, which may cut people off. Set by hand."""


@dataclass(frozen=True, eq=False)
class CloserLook:
    detector: Detector

    def __call__(self, picture: Picture, frame: int) -> Detections:
        """Detect people, then search the quarter of the picture around any crowd again.

        In the middle of that quarter, the boxes of the second search replace those of the first.
        """
        found, size = self.detector(picture, frame), np.array(picture.shape[1::-1])
        boxes = found.boxes[found.scores > SURE_SCORE]
        crowd = boxes[(iou(boxes[:, None], boxes) > CROWD_IOU).sum(axis=1) > 1]
        if len(crowd) < CROWD or (height := np.median(crowd[:, 3])) > _MAX_HEIGHT * size[1]:
            return found
        half = size // 2
        left, top = corner = np.clip(np.median(centres(crowd), axis=0) - half / 2, 0, size - half).astype(int)
        near = self.detector(picture[top : top + half[1], left : left + half[0]], frame)
        closer = near.boxes + np.r_[corner, 0, 0]
        middle, reach = corner + half / 2, half / 2 - _EDGE_MARGIN * height
        old, new = ((np.abs(centres(boxes) - middle) < reach).all(axis=1) for boxes in (found.boxes, closer))
        return Detections.tidy(
            np.concatenate([found.boxes[~old], closer[new]]),
            np.concatenate([found.scores[~old], near.scores[new]]),
            picture,
            np.concatenate([found.roles[~old], near.roles[new]]),
            found.balls,
        )
