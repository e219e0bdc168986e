"""Detecting with the student for as long as the teacher's spot checks agree with it."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.boxes import areas, iou
from teamsheet.detection.crowds import look_closer
from teamsheet.detection.detections import SURE_SCORE, Detections
from teamsheet.detection.scales import ScaledTeacher
from teamsheet.detection.student.inference import Student
from teamsheet.detection.surface import Surface
from teamsheet.video import Motion

# These were set by hand, on the clips of `benchmarks.student joined` and `benchmarks.television`.
MIN_AGREEMENT = 0.9
"""The teacher takes over while the two agree on less than this share of their sure boxes."""
_AGREEMENT_IOUS, _AT_HEIGHTS = (0.5, 0.65), (0.04, 0.08)
"""They agree on a box at this IoU, by its share of the picture's height. A student that reaches only 0.5 on large
people is too unsteady to link well. On tiny people it is the teacher that is unsteady."""
_LIGHT_CHANGE = 12
"""A change this large in the mean of red, green or blue, out of 255, calls for a check."""
_COUNT_CHANGE = 0.35
"""A change in the number of people by more than this share, plus one person, also calls for a check."""
_HOPELESS_AGREEMENT, _REST_FRAMES = 0.6, 4
"""Below this agreement, the student sits out this many frames. It also sits out near views, in which it tells
people who overlap apart less well than the teacher."""
_LIGHT_STRIDE = 24
"""The mean colour is taken from one pixel in this many, in each direction."""


@dataclass(eq=False)
class SpotCheckedDetector:
    """The detector of one chunk. Without a student it is just the teacher, and without a teacher just the student."""

    teacher: ScaledTeacher | None
    student: Student | None
    looks_closer: bool = False
    teacher_frames: list[int] = field(default_factory=list)
    """The frames on which the teacher ran."""
    _agreement: float | None = None
    """A moving average of the agreement between student and teacher over this shot's checks."""
    _light: Floats = field(default_factory=lambda: np.zeros(3))
    _count: int = 0
    _rest: int = 0
    """For how many more frames the student is not asked."""

    def new_shot(self) -> None:
        self._agreement, self._rest = None, 0
        if self.teacher:
            self.teacher.new_shot()

    def __call__(self, picture: Picture, frame: int, motion: Motion) -> Detections:
        """The teacher checks a shot's first frame, and any on which the light or the number of people has jumped."""
        is_resting = self._rest or (self.teacher and not self.teacher.sees_far_view)
        self._rest = max(self._rest - 1, 0)
        own = self.student.detect(picture, motion) if self.student and not is_resting else None
        light = picture[::_LIGHT_STRIDE, ::_LIGHT_STRIDE].mean(axis=(0, 1))
        if self.student and own and (self.teacher is None or self._is_trusted(own, light)):
            return self._completed(own, picture)
        assert self.teacher is not None
        found = self.teacher(picture, frame)
        self.teacher_frames.append(frame)
        if own:
            now = _agreement(self._completed(own, picture), found, picture)
            self._agreement = now if self._agreement is None else (self._agreement + now) / 2
            self._light, self._count = light, len(own.boxes)
            self._rest = _REST_FRAMES * (self._agreement < _HOPELESS_AGREEMENT)
        if not self.teacher.sees_far_view:
            self._agreement = None
        return found

    def _completed(self, own: Detections, picture: Picture) -> Detections:
        """The student's boxes after its closer look."""
        assert self.student is not None
        search = partial(self.student.detect, motion=None)
        return look_closer(own, picture, search, has_queries=False) if self.looks_closer else own

    def _is_trusted(self, own: Detections, light: Floats) -> bool:
        return (
            (self._agreement or 0) >= MIN_AGREEMENT
            and np.abs(light - self._light).max() < _LIGHT_CHANGE
            and abs(len(own.boxes) - self._count) <= 1 + _COUNT_CHANGE * self._count
        )


def _agreement(one: Detections, two: Detections, picture: Picture) -> float:
    """The share of each detector's sure boxes on the field that the other has too, one to one and at any score.

    A box counts by its area, so a far bench, in which the teacher often misses people, counts little.
    """
    weights = [
        areas(found.boxes) * (found.scores > SURE_SCORE) * ~Surface.find(picture, found).off_field
        for found in (one, two)
    ]
    needed = np.interp(two.boxes[:, 3] / len(picture), _AT_HEIGHTS, _AGREEMENT_IOUS)
    confirmed = (iou(one.boxes[:, None], two.boxes) >= needed) * np.add.outer(*weights)
    total = sum(each.sum() for each in weights)
    return float(confirmed[linear_sum_assignment(confirmed, maximize=True)].sum() / total) if total else 1.0
