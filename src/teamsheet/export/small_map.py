"""The map of the pitch in a corner of the exported video."""

from collections.abc import Mapping

import cv2
import numpy as np

from teamsheet.export.canvas import Canvas, to_sprite
from teamsheet.export.colours import Colour, text_colour
from teamsheet.export.result import Result
from teamsheet.pitch.drawing import Plan

# These were set by hand.
_SHARE, _DOTS_ACROSS = 0.25, 55
"""Its share of the picture's width and at most of its height, and how many dots fit across it."""
_BALL: Colour = (255, 220, 0)


class SmallMap:
    def __init__(self, result: Result, colours: Mapping[str, Colour], size: tuple[int, int]) -> None:
        assert result.metres is not None
        self._metres, self._colours, self._plan = result.metres, colours, Plan(result.metres.pitch)
        width = min(size[0], 2 * size[1] * np.divide(*self._plan.extent)) * _SHARE
        self._background = self._plan.picture(max(round(width), 1))

    def draw(self, canvas: Canvas, frame: int) -> None:
        """Only where the camera is known."""
        if np.isnan(self._metres.cameras.parameters[frame - 1, 0]):
            return
        drawn = self._background.copy()
        size, radius = drawn.shape[1::-1], max(2, drawn.shape[1] // _DOTS_ACROSS)
        for id, movement in self._metres.movements.items():
            if np.isfinite(place := movement.on(np.array([frame]))[0, :2]).all():
                colour, centre = self._colours.get(id, _BALL), (self._plan.shares(place) * size).astype(int).tolist()
                own = radius if id in self._colours else (radius + 1) // 2
                cv2.circle(drawn, centre, own + 1, text_colour(colour), cv2.FILLED, cv2.LINE_AA)
                cv2.circle(drawn, centre, own, colour, cv2.FILLED, cv2.LINE_AA)
        canvas.stamp(to_sprite(drawn, canvas.matrix), canvas.frame.width, canvas.frame.height)
