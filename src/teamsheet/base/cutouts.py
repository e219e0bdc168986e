"""The pixels in and around a box, copied so that the whole frame need not stay in memory."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.boxes import intersection

MAX_HEIGHT = 256
"""A taller box is scaled down to this many pixels."""
# These were set by hand.
_MIN_HALF_WIDTH = 0.4
"""A cutout reaches at least this many box heights to each side of the box's centre."""
_HEADROOM = 1.5
"""The margin above the box is this many times that below it, since a box often leaves out the top of the head."""
_SHARPNESS_SIZE = (24, 48)
"""Sharpness is measured at this width and height, so that boxes of all sizes are comparable."""
_CONTRAST_FLOOR = 4
"""Grey levels added to the contrast, so that noise in a flat crop does not count as sharpness."""


@dataclass(frozen=True, eq=False)
class Cutout:
    pixels: Picture
    box: Floats
    """Where the person is in `pixels`."""
    graphics: Floats = field(default_factory=lambda: np.empty((0, 2, 2)))
    """The top left and bottom right corner of each score graphic that covers part of the box, in shares of the box."""

    @classmethod
    def of(cls, picture: Picture, box: Floats, graphics: Floats | None = None) -> Cutout:
        """`graphics` are the boxes of the score graphics on the picture."""
        over = np.empty((0, 4)) if graphics is None else graphics[intersection(graphics, box) > 0]
        corners = (np.stack([over[:, :2], over[:, :2] + over[:, 2:]], axis=1) - box[:2]) / box[2:]
        margin = np.array([max(box[2] / 4, box[3] * _MIN_HALF_WIDTH - box[2] / 2), box[3] / 8])
        left, top = np.maximum(box[:2] - margin * (1, _HEADROOM), 0).astype(int)
        right, bottom = np.ceil(box[:2] + box[2:] + margin).astype(int)
        pixels, inside = picture[top:bottom, left:right], box - (left, top, 0, 0)
        if box[3] <= MAX_HEIGHT:
            return cls(pixels.copy(), inside, corners)
        scale = MAX_HEIGHT / box[3]
        size = max(1, round(pixels.shape[1] * scale)), round(pixels.shape[0] * scale)
        return cls(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), inside * scale, corners)

    def stretched(self, size: tuple[int, int], margin: tuple[int, int] = (0, 0)) -> Picture:
        """The box stretched to `size`, with `margin` more pixels on each side."""
        step = self.box[2:] / size
        corner = self.box[:2] - step * margin + (step - 1) / 2
        return cv2.warpAffine(
            self.pixels,
            np.column_stack([np.diag(step), corner]),
            (size[0] + 2 * margin[0], size[1] + 2 * margin[1]),
            flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def sharpness(self) -> float:
        """The amount of fine detail relative to the contrast, from 0 to 1."""
        grey = cv2.cvtColor(self.stretched(_SHARPNESS_SIZE), cv2.COLOR_RGB2GRAY)
        detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1].item()
        return float(np.tanh(detail / (cv2.meanStdDev(grey)[1].item() + _CONTRAST_FLOOR)))
