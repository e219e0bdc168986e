"""Drawing straight on a video frame's planes, which saves converting each frame to RGB and back."""

from functools import cache

import av
import cv2
import numpy as np

from teamsheet.base.arrays import Ints, Picture
from teamsheet.export.colours import Colour
from teamsheet.export.lettering import corner_for
from teamsheet.video.encoding import Encoder, planes_of

Sprite = list[Picture]
"""The planes of a small picture, as a canvas has them."""


def to_sprite(picture: Picture, matrix: int) -> Sprite:
    even = np.pad(picture, ((0, picture.shape[0] % 2), (0, picture.shape[1] % 2), (0, 0)), mode="edge")
    frame = av.VideoFrame.from_ndarray(even, format="rgb24")
    return planes_of(frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=1, threads=1))


@cache
def _levels(colour: Colour, matrix: int) -> list[int]:
    return [int(plane[0, 0]) for plane in to_sprite(np.full((2, 2, 3), colour, np.uint8), matrix)]


class Canvas:
    """A frame in an encoder's size and colours. Its two colour planes have half the resolution."""

    def __init__(self, source: av.VideoFrame, encoder: Encoder) -> None:
        """It draws on a copy, since a decoder predicts later frames from this one."""
        frame, self.matrix = encoder.convert(source), encoder.matrix
        self.frame = av.VideoFrame(frame.width, frame.height, frame.format.name)
        self.frame.colorspace, self.frame.color_range = frame.colorspace, frame.color_range
        self._planes = planes_of(self.frame)
        for own, plane in zip(self._planes, planes_of(frame), strict=True):
            own[:] = plane

    def lines(self, points: Ints, colour: Colour, thickness: int) -> None:
        """`points` is (line, point, 2)."""
        for plane, level, halved in zip(self._planes, _levels(colour, self.matrix), (0, 1, 1), strict=True):
            cv2.polylines(plane, list(points >> halved), False, [level], max(thickness >> halved, 1))

    def stamp(self, sprite: Sprite, middle: float, bottom: float) -> None:
        """As `lettering.stamp` does, but on even pixels."""
        left, top = (at // 2 * 2 for at in corner_for(sprite[0].shape, self._planes[0].shape, middle, bottom))
        for plane, own, halved in zip(self._planes, sprite, (0, 1, 1), strict=True):
            under = plane[top >> halved :, left >> halved :][: own.shape[0], : own.shape[1]]
            under[:] = own[: under.shape[0], : under.shape[1]]
