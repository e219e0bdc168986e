"""Another detector's boxes, from a MOT file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.match.arrays import Picture
from teamsheet.match.mot import MotBoxes, read_mot
from teamsheet.preprocess.detectors.detections import Detections


@dataclass(frozen=True, eq=False)
class MotFile:
    found: MotBoxes

    @classmethod
    def read(cls, path: Path, frames: int) -> "MotFile":
        """Scores are put on one scale, on which the file's surest boxes have 1, since detectors differ."""
        found = read_mot(path, frames)
        sure = np.quantile(found.scores, 0.9)
        scores = np.clip(found.scores / sure, 0, 1) if sure > 0 else np.ones(len(found.scores))
        return cls(MotBoxes(found.frames, found.ids, found.boxes, scores))

    def __call__(self, picture: Picture, frame: int) -> Detections:
        rows = self.found.at(frame)
        return Detections.tidy(self.found.boxes[rows], self.found.scores[rows], picture)
