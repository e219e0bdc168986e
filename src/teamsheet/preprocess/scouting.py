"""Who finds the people in one chunk: the student, for as long as the teacher's spot checks agree with it."""

from dataclasses import dataclass, field

import numpy as np

from teamsheet.match.arrays import Floats, Picture
from teamsheet.match.boxes import iou
from teamsheet.preprocess.detectors import Detections, Detector
from teamsheet.preprocess.detectors.detections import SURE_SCORE
from teamsheet.preprocess.student.taught import Student
from teamsheet.video import Motion

MIN_AGREEMENT = 0.87
_CHANGED_LIGHT = 12
"""Of 255, in the mean of any colour."""
_CHANGED_COUNT = 0.35


@dataclass(eq=False)
class Scout:
    teacher: Detector | None
    student: Student | None
    asked: list[int] = field(default_factory=list)
    """The frames on which the teacher ran."""
    _agreement: float | None = None
    """Of late, in this shot."""
    _light: Floats = field(default_factory=lambda: np.zeros(3))
    _count: int = 0

    def new_shot(self) -> None:
        self._agreement = None

    def __call__(self, picture: Picture, frame: int, motion: Motion) -> Detections:
        """The teacher checks a shot's first look, and any in which the light or the number of people has jumped."""
        own = self.student.detect(picture, motion) if self.student else None
        light = picture[::24, ::24].mean(axis=(0, 1))
        if own and (self.teacher is None or self._is_trusted(own, light)):
            return own
        assert self.teacher is not None
        found = self.teacher(picture, frame)
        self.asked.append(frame)
        if own:
            now = agreement(own, found)
            self._agreement = now if self._agreement is None else (self._agreement + now) / 2
            self._light, self._count = light, len(own.boxes)
        return found

    def _is_trusted(self, own: Detections, light: Floats) -> bool:
        return (
            (self._agreement or 0) >= MIN_AGREEMENT
            and np.abs(light - self._light).max() < _CHANGED_LIGHT
            and abs(len(own.boxes) - self._count) <= 1 + _CHANGED_COUNT * self._count
        )


def confirmed(ours: Detections, theirs: Detections) -> tuple[int, int]:
    """How many of our sure boxes they have too, however unsure, and how many sure boxes we have."""
    overlap = iou(ours.boxes[ours.scores > SURE_SCORE, None], theirs.boxes)
    return int((overlap.max(axis=1, initial=0) >= 0.5).sum()), len(overlap)


def agreement(one: Detections, two: Detections) -> float:
    hits, boxes = np.add(confirmed(one, two), confirmed(two, one))
    return float(hits / boxes) if boxes else 1.0
