"""Drawing a pitch: over a frame, and from above."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.match.computed.cameras import in_pixels, project
from teamsheet.match.work.landmarks import Pitch

# These were set by hand.
_OVERLAY, _FITS, _MISFITS = (255, 0, 200), (0, 255, 255), (255, 40, 40)
_GROUND, _LINES = (38, 92, 58), (225, 235, 228)
_STEPS_A_LENGTH, _SUBPIXEL_BITS = 100, 4
_MARGIN = 0.04
"""Around a plan, in lengths of the pitch."""


def draw_over(picture: Picture, camera: Floats, pitch: Pitch) -> None:
    """Draw the markings where the camera sees them."""
    size, step = (picture.shape[1], picture.shape[0]), pitch.length / _STEPS_A_LENGTH
    for line in pitch.lines:
        pieces = (np.linspace(a, b, 2 + int(np.hypot(*np.subtract(a, b)) / step)) for a, b in pairwise(line))
        pixels = in_pixels(project(camera, np.vstack(list(pieces))), size)
        pairs = np.stack([pixels[:-1], pixels[1:]], axis=1)
        _draw_lines(picture, pairs[(np.abs(pairs) < 2 * max(size)).all(axis=(1, 2))], _OVERLAY, 1 + max(size) // 1500)


def draw_clicks(picture: Picture, clicks: Iterable[tuple[Floats, bool]]) -> None:
    """Each is a pixel, and whether it fits."""
    radius = max(picture.shape) // 150
    for pixel, fits in clicks:
        centre, colour = pixel.astype(int).tolist(), _FITS if fits else _MISFITS
        cv2.circle(picture, centre, radius * (1 if fits else 3), colour, 1 + radius // 5, cv2.LINE_AA)


@dataclass(frozen=True)
class Plan:
    """The pitch from above, with the far side at the top."""

    pitch: Pitch

    @property
    def extent(self) -> Floats:
        """Its width and height in metres. It takes in any markings beyond the pitch."""
        pitch = self.pitch
        places = [(pitch.length / 2, pitch.width / 2), *(at for _, at in pitch.landmarks), *sum(pitch.lines, ())]
        extent: Floats = 2 * (np.abs(places).max(axis=0) + _MARGIN * pitch.length)
        return extent

    def shares(self, places: Floats) -> Floats:
        """From its left and its top."""
        return 0.5 + places * (1, -1) / self.extent

    def picture(self, width: int) -> Picture:
        size = np.array([width, max(round(width * self.extent[1] / self.extent[0]), 1)])
        picture = np.full((*size[::-1], 3), _GROUND, np.uint8)
        _draw_lines(
            picture, [size * self.shares(np.array(line)) for line in self.pitch.lines], _LINES, 1 + width // 600
        )
        return picture


def _draw_lines(picture: Picture, lines: Iterable[Floats], colour: tuple[int, int, int], thickness: int) -> None:
    fixed = [((line - 0.5) * (1 << _SUBPIXEL_BITS)).round().astype(np.int32) for line in lines]
    cv2.polylines(picture, fixed, False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
