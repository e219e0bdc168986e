"""Giving the teacher fewer pixels where people are large. Its time grows with the pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.detection.crowds import choose_window, search_window
from teamsheet.detection.detections import SURE_SCORE, Detections, Detector
from teamsheet.detection.surface import Surface

# These were set by hand on the benchmark clips.
SMALLER_PIXELS = (960 * 540, 640 * 360)
_HEIGHTS = (0.4, 0.5)
"""Each smaller input is used once the people on the field have this share of the picture's height, at the median."""
_SLACK = 1.15
"""It stays in use until they are smaller by this factor."""
_NEAR_HEIGHT = 0.17
"""From this share on, a view is near. Basketball's wide view has about 0.25, and soccer's 0.08."""
_EMPTY_SEARCHES = 4
"""While nobody is on the field, this many small searches lie between two full ones, which may find people far away."""


@dataclass(eq=False)
class ScaledTeacher:
    """For frames in order. The size of the people on one frame decides the input for the next."""

    scales: Sequence[Detector]
    """The teacher at its full input, and at each of `SMALLER_PIXELS` or at none."""
    looks_closer: bool = False
    sees_far_view: bool = True
    """On the last frame. It is always so if there are no smaller inputs."""
    _scale: int = 0
    _empty_searches: int = 0

    def new_shot(self) -> None:
        self._scale, self._empty_searches, self.sees_far_view = 0, 0, True

    def __call__(self, picture: Picture, frame: int) -> Detections:
        found = (detector := self.scales[self._scale])(picture, frame)
        window = choose_window(found, picture, has_queries=True) if self.looks_closer else None
        if len(self.scales) > 1:
            used, height = self._scale, usual_height(found, picture)
            if height is None:
                self._empty_searches = (self._empty_searches + 1) % (_EMPTY_SEARCHES + 1)
                self._scale = len(SMALLER_PIXELS) if self._empty_searches else 0
            elif window and window.is_compact:  # the first search has only to place the window
                self._scale, detector = 1, self.scales[0]
            else:
                self._scale = max(scale_for(height), min(scale_for(_SLACK * height), used))
            if self._scale < used and height is not None:
                return self(picture, frame)
            self.sees_far_view = self._scale == 0 if height is None else _is_far(height)
        return search_window(found, picture, partial(detector, frame=frame), window) if window else found


def usual_height(found: Detections, picture: Picture) -> float | None:
    """Of the people on the field, as a share of the picture's. None if there are none."""
    heights = found.boxes[(found.scores > SURE_SCORE) & ~Surface.find(picture, found).off_field, 3]
    return float(np.median(heights)) / len(picture) if len(heights) else None


def scale_for(height: float) -> int:
    return int(np.searchsorted(_HEIGHTS, height))


def is_far_view(found: Detections, picture: Picture) -> bool:
    return _is_far(usual_height(found, picture))


def _is_far(height: float | None) -> bool:
    return height is None or height < _NEAR_HEIGHT
