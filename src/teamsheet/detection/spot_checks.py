"""Detecting with the student for as long as the teacher's spot checks agree with it."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.boxes import SAME_BOX_IOU, iou
from teamsheet.detection.crowds import SearchPart, look_closer
from teamsheet.detection.detections import SURE_SCORE, Detections, Detector
from teamsheet.detection.student.inference import Student
from teamsheet.video import Motion

# These were set by hand, on the joined clips of `python -m benchmarks.student joined`.
MIN_AGREEMENT = 0.87
"""The teacher takes over while the two agree on less than this share of their sure boxes."""
_LIGHT_CHANGE = 12
"""A change this large in the mean of red, green or blue, out of 255, calls for a check."""
_COUNT_CHANGE = 0.35
"""A change in the number of people by more than this share, plus one person, also calls for a check."""
_LIGHT_STRIDE = 24
"""The mean colour is taken from one pixel in this many, in each direction."""


@dataclass(eq=False)
class SpotCheckedDetector:
    """The detector of one chunk. Without a student it is just the teacher, and without a teacher just the student."""

    teacher: Detector | None
    student: Student | None
    looks_closer: bool = False
    teacher_frames: list[int] = field(default_factory=list)
    """The frames on which the teacher ran."""
    _agreement: float | None = None
    """A moving average of the agreement between student and teacher over this shot's checks."""
    _light: Floats = field(default_factory=lambda: np.zeros(3))
    _count: int = 0

    def new_shot(self) -> None:
        self._agreement = None

    def __call__(self, picture: Picture, frame: int, motion: Motion) -> Detections:
        """The teacher checks a shot's first frame, and any on which the light or the number of people has jumped."""
        found, search_part = self._first_search(picture, frame, motion)
        return look_closer(found, picture, search_part) if self.looks_closer else found

    def _first_search(self, picture: Picture, frame: int, motion: Motion) -> tuple[Detections, SearchPart]:
        """What the detector in charge finds, and the way to search a part of the picture with that detector."""
        own = self.student.detect(picture, motion) if self.student else None
        light = picture[::_LIGHT_STRIDE, ::_LIGHT_STRIDE].mean(axis=(0, 1))
        if self.student and own and (self.teacher is None or self._is_trusted(own, light)):
            return own, partial(self.student.detect, motion=None)
        assert self.teacher is not None
        found = self.teacher(picture, frame)
        self.teacher_frames.append(frame)
        if own:
            now = _agreement(own, found)
            self._agreement = now if self._agreement is None else (self._agreement + now) / 2
            self._light, self._count = light, len(own.boxes)
        return found, partial(self.teacher, frame=frame)

    def _is_trusted(self, own: Detections, light: Floats) -> bool:
        return (
            (self._agreement or 0) >= MIN_AGREEMENT
            and np.abs(light - self._light).max() < _LIGHT_CHANGE
            and abs(len(own.boxes) - self._count) <= 1 + _COUNT_CHANGE * self._count
        )


def _agreement(one: Detections, two: Detections) -> float:
    """The share of each detector's sure boxes that the other has too, at any score. Boxes pair off one to one."""
    is_sure = [found.scores > SURE_SCORE for found in (one, two)]
    confirmed = (iou(one.boxes[:, None], two.boxes) >= SAME_BOX_IOU) * np.add.outer(*is_sure, dtype=int)
    total = sum(map(np.count_nonzero, is_sure))
    return float(confirmed[linear_sum_assignment(confirmed, maximize=True)].sum() / total) if total else 1.0
