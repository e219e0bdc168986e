"""What a detector is, and what it returns."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from teamsheet.match.arrays import Floats, Picture
from teamsheet.match.boxes import clip

WEAKEST_SCORE = 0.6
"""Weaker detections of a network are not worth linking."""
DUPLICATE_IOU = 0.7


@dataclass(frozen=True, eq=False)
class Detections:
    boxes: Floats
    scores: Floats

    @classmethod
    def tidy(cls, boxes: Floats, scores: Floats, picture: Picture, weakest: float) -> "Detections":
        """Cut boxes to the picture, and drop the weak, the tiny and the duplicates."""
        boxes = clip(boxes.astype(np.float64), picture.shape[1], picture.shape[0])
        usable = np.flatnonzero((scores >= weakest) & (boxes[:, 2:] >= 2).all(axis=1))
        best = cv2.dnn.NMSBoxes(boxes[usable].tolist(), scores[usable].tolist(), 0, DUPLICATE_IOU)
        kept = usable[np.array(best, dtype=np.intp)]
        return cls(boxes[kept], scores[kept].astype(np.float64))


class Detector(Protocol):
    def __call__(self, picture: Picture, frame: int) -> Detections:
        """The people in a source picture. Several threads may call at once."""
