"""Detecting with the student for as long as the teacher's spot checks agree with it."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.boxes import iou
from teamsheet.detection.close_ups import CLOSE_HEIGHT, STILL_CLOSE_HEIGHT, usual_height
from teamsheet.detection.crowds import look_closer
from teamsheet.detection.detections import SURE_SCORE, Detections, Detector
from teamsheet.detection.student.inference import Student
from teamsheet.detection.surface import Surface
from teamsheet.video import Motion

# These were set by hand, on the clips of `benchmarks.student joined` and `benchmarks.television`.
MIN_AGREEMENT = 0.9
"""The teacher takes over while the two agree on less than this share of their sure boxes."""
AGREEMENT_IOU = 0.65
"""They agree on a box at this IoU. A student that reaches only 0.5 has boxes that are too unsteady to link well."""
_LIGHT_CHANGE = 12
"""A change this large in the mean of red, green or blue, out of 255, calls for a check."""
_COUNT_CHANGE = 0.35
"""A change in the number of people by more than this share, plus one person, also calls for a check."""
_EMPTY_SEARCHES = 4
"""While nobody is on the field, this many small searches lie between two full ones, which may find people far away."""
_LIGHT_STRIDE = 24
"""The mean colour is taken from one pixel in this many, in each direction."""


@dataclass(eq=False)
class SpotCheckedDetector:
    """The detector of one chunk. Without a student it is just the teacher, and without a teacher just the student."""

    teacher: Detector | None
    student: Student | None
    looks_closer: bool = False
    close_up_teacher: Detector | None = None
    """The teacher with a smaller input. It also searches pictures that show nobody on the field."""
    teacher_frames: list[int] = field(default_factory=list)
    """The frames on which the teacher ran."""
    _agreement: float | None = None
    """A moving average of the agreement between student and teacher over this shot's checks."""
    _light: Floats = field(default_factory=lambda: np.zeros(3))
    _count: int = 0
    _small_searches: float = 0
    """How many of the next frames may be searched by the close-up teacher."""

    def new_shot(self) -> None:
        self._agreement, self._small_searches = None, 0

    def __call__(self, picture: Picture, frame: int, motion: Motion) -> Detections:
        """The teacher checks a shot's first frame, and any on which the light or the number of people has jumped."""
        if self._small_searches and (found := self._search_close_up(picture, frame)):
            return found
        own = self.student.detect(picture, motion) if self.student else None
        light = picture[::_LIGHT_STRIDE, ::_LIGHT_STRIDE].mean(axis=(0, 1))
        if self.student and own and (self.teacher is None or self._is_trusted(own, light)):
            search = partial(self.student.detect, motion=None)
            return look_closer(own, picture, search, has_queries=False) if self.looks_closer else own
        assert self.teacher is not None
        found = self.teacher(picture, frame)
        if self.close_up_teacher:
            height = usual_height(found, picture)
            self._small_searches = _EMPTY_SEARCHES if height is None else np.inf if height >= CLOSE_HEIGHT else 0
        found = self._finish(found, picture, frame, self.teacher)
        if own:
            now = _agreement(own, found, picture)
            self._agreement = now if self._agreement is None else (self._agreement + now) / 2
            self._light, self._count = light, len(own.boxes)
        return found

    def _search_close_up(self, picture: Picture, frame: int) -> Detections | None:
        """None if it turns out to be no close-up."""
        assert self.close_up_teacher is not None
        found, self._agreement = self.close_up_teacher(picture, frame), None
        if (height := usual_height(found, picture)) is None:
            self._small_searches = min(self._small_searches, _EMPTY_SEARCHES) - 1
        elif height < STILL_CLOSE_HEIGHT:
            return None
        return self._finish(found, picture, frame, self.close_up_teacher)

    def _finish(self, found: Detections, picture: Picture, frame: int, teacher: Detector) -> Detections:
        self.teacher_frames.append(frame)
        search = partial(teacher, frame=frame)
        return look_closer(found, picture, search, has_queries=True) if self.looks_closer else found

    def _is_trusted(self, own: Detections, light: Floats) -> bool:
        return (
            (self._agreement or 0) >= MIN_AGREEMENT
            and np.abs(light - self._light).max() < _LIGHT_CHANGE
            and abs(len(own.boxes) - self._count) <= 1 + _COUNT_CHANGE * self._count
        )


def _agreement(one: Detections, two: Detections, picture: Picture) -> float:
    """The share of each detector's sure boxes on the field that the other has too, one to one and at any score."""
    is_sure = [(found.scores > SURE_SCORE) & ~Surface.find(picture, found).off_field for found in (one, two)]
    confirmed = (iou(one.boxes[:, None], two.boxes) >= AGREEMENT_IOU) * np.add.outer(*is_sure, dtype=int)
    total = sum(map(np.count_nonzero, is_sure))
    return float(confirmed[linear_sum_assignment(confirmed, maximize=True)].sum() / total) if total else 1.0
