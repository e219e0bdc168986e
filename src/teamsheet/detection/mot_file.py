"""Another detector's boxes, from a MOT file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.detection.detections import Detections, on_detr_s_scale
from teamsheet.readers.mot import MotBoxes, read_mot


@dataclass(frozen=True, eq=False)
class MotFile:
    found: MotBoxes

    @classmethod
    def read(cls, path: Path, frames: int, size: tuple[int, int]) -> "MotFile":
        """Detectors' scores differ, so they are judged against the file's surest boxes."""
        found = read_mot(path, frames, size)
        sure = np.quantile(found.scores, 0.9)
        if sure <= 0:
            scores: Floats = np.ones(len(found.scores))
        elif 0.97 <= sure <= 1:
            scores = np.minimum(found.scores / sure, 1)
        else:
            scores = on_detr_s_scale(0.9 * found.scores / sure)
        return cls(MotBoxes(found.frames, found.ids, found.boxes, scores))

    def __call__(self, picture: Picture, frame: int) -> Detections:
        rows = self.found.at(frame)
        return Detections.tidy(self.found.boxes[rows], self.found.scores[rows], picture)
