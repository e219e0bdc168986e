"""Another detector's boxes, from a MOT file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.detection.detections import Detections, on_detr_s_scale
from teamsheet.readers.mot import MotBoxes, read_mot

# These were set by hand.
_SURE_QUANTILE = 0.9
"""This quantile of a file's scores is taken as its score for a sure box."""
_DETR_LIKE_SCORE = 0.97
"""If that score is between this and 1, the file's scores are taken to be on DETR's scale already."""
_SIGMOID_SURE_SCORE = 0.9
"""Otherwise the scores are scaled so that it becomes this, and are then mapped like a sigmoid detector's."""


@dataclass(frozen=True, eq=False)
class MotFile:
    found: MotBoxes

    @classmethod
    def read(cls, path: Path, frames: int, size: tuple[int, int]) -> MotFile:
        """Read the file and bring its scores to DETR's scale, using its highest scores as the reference."""
        found = read_mot(path, frames, size)
        sure = np.quantile(found.scores, _SURE_QUANTILE)
        if sure <= 0:
            scores: Floats = np.ones(len(found.scores))
        elif _DETR_LIKE_SCORE <= sure <= 1:
            scores = np.minimum(found.scores / sure, 1)
        else:
            scores = on_detr_s_scale(_SIGMOID_SURE_SCORE * found.scores / sure)
        return cls(MotBoxes(found.frames, found.ids, found.boxes, scores))

    def __call__(self, picture: Picture, frame: int) -> Detections:
        rows = self.found.at(frame)
        return Detections.tidy(self.found.boxes[rows], self.found.scores[rows], picture)
