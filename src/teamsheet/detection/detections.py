"""What a detector is, and what it returns."""

from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Picture
from teamsheet.base.boxes import clip

WEAKEST_SCORE = 0.6
"""Weaker detections are not worth linking. All detectors' scores are on DETR's scale, where most are near 1."""
SURE_SCORE = 0.85
"""A detection with a higher score is called sure."""
DUPLICATE_IOU = 0.7
"""The IoU threshold of non-maximum suppression."""
_DETR_ANCHORS = (WEAKEST_SCORE, 0.87, 0.99)
"""DETR's scores for a barely usable, a sure and a certain box."""
SIGMOID_ANCHORS = (0.25, 0.45, 0.7)
"""The same for detectors that score each class alone, as YOLO and DETR's successors do. The first is YOLO's usual
threshold, and the others are set by hand."""


@dataclass(frozen=True, eq=False)
class Detections:
    """The people in a picture, one row each."""

    boxes: Floats
    scores: Floats
    roles: Ints
    """Indices into ROLES. Most detectors know only players."""
    balls: Floats = field(default_factory=lambda: np.empty((0, 5)))
    """Candidates for the ball, as rows of left, top, width, height and score."""

    @classmethod
    def tidy(
        cls, boxes: Floats, scores: Floats, picture: Picture, roles: Ints | None = None, balls: Floats | None = None
    ) -> Detections:
        """Clip boxes to the picture, and drop those that have a low score, are tiny or are duplicates."""
        boxes = clip(boxes.astype(np.float64), picture.shape[1], picture.shape[0])
        usable = np.flatnonzero((scores >= WEAKEST_SCORE) & (boxes[:, 2:] >= 2).all(axis=1))
        best = cv2.dnn.NMSBoxes(boxes[usable].tolist(), scores[usable].tolist(), 0, DUPLICATE_IOU)
        kept = usable[np.array(best, dtype=np.intp)]
        roles = np.zeros(len(kept), np.int8) if roles is None else roles[kept].astype(np.int8)
        return cls(boxes[kept], scores[kept].astype(np.float64), roles, np.empty((0, 5)) if balls is None else balls)

    def take(self, rows: Ints | Bools) -> Detections:
        return Detections(self.boxes[rows], self.scores[rows], self.roles[rows], self.balls)


class Detector(Protocol):
    def __call__(self, picture: Picture, frame: int) -> Detections:
        """Search a source picture. Several threads may call at once."""


def on_detr_s_scale(scores: Floats, anchors: tuple[float, float, float] = SIGMOID_ANCHORS) -> Floats:
    """Map another detector's scores to DETR's scale, piecewise linearly.

    `anchors` are that detector's scores for a barely usable, a sure and a certain box.
    """
    return np.interp(scores, (0, *anchors, 1), (0, *_DETR_ANCHORS, 1))


def is_ball(name: str) -> bool:
    return name.casefold().endswith("ball")
