"""Finding a broadcast's score graphic and logos: the edges that stay where they are, whatever the camera shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Picture
from teamsheet.video.encoding import fit

PIXELS = 480 * 270
"""Graphics are judged at this size. The constants below were set by hand on the television clips."""
_MIN_EDGE = 8
"""In grey levels a pixel."""
_STILL_CAMERA_SHARE = 0.45
"""If this share of a picture's edges stay where they are, the camera hardly moves, and a graphic cannot be told."""
_GAP = (13, 5)
"""Edges that are closer together than this many pixels, across and down, belong to one graphic."""
_MIN_AREA, _MAX_AREA, _MIN_SIDE = 0.001, 0.15, 7
"""A graphic's share of the picture, and its shorter side in pixels."""
_MIN_EDGE_SHARE = 0.1
"""Lettering fills this share of it with upright edges. A touchline that stays level during a pan has none."""
_BORDER = 0.25
"""Its centre lies within this share of the picture's height from the top or the bottom."""
_SHOWN_CORRELATION = 0.45
"""It is on a picture whose edges there correlate this well with its own. The score and the clock may differ."""


@dataclass(frozen=True, eq=False)
class Graphic:
    box: Floats
    """In the source's pixels."""
    _window: tuple[slice, slice]
    _edges: Floats

    def is_shown(self, edges: Floats) -> bool:
        """On the picture that has these edges."""
        here = edges[self._window] * self._edges.any(axis=2, keepdims=True)
        lengths = np.linalg.norm(here) * np.linalg.norm(self._edges)
        return bool((here * self._edges).sum() > _SHOWN_CORRELATION * lengths)


def shown_graphics(graphics: Sequence[Graphic], picture: Picture) -> list[Graphic]:
    edges = edges_of(picture) if graphics else None
    return [graphic for graphic in graphics if edges is not None and graphic.is_shown(edges)]


def edges_of(picture: Picture) -> Floats:
    """(row, column, 2): the slope of the grey level across and down, at a reduced size."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, fit((picture.shape[1], picture.shape[0]), PIXELS), interpolation=cv2.INTER_AREA)
    return np.dstack(cv2.spatialGradient(small)).astype(np.float32) / 8  # Sobel's weights add up to 8


def find_graphics(samples: Sequence[Floats], size: tuple[int, int]) -> list[Graphic]:
    """Those on most of these pictures, which are given by their edges. The largest, the score graphic, comes first."""
    if not samples:
        return []
    steady = np.median(samples, axis=0)
    is_edge = np.abs(steady).max(axis=2) > _MIN_EDGE
    if is_edge.mean() > _STILL_CAMERA_SHARE * np.median(
        [(np.abs(each).max(axis=2) > _MIN_EDGE).mean() for each in samples]
    ):
        return []
    joined = cv2.morphologyEx(is_edge.astype(np.uint8), cv2.MORPH_CLOSE, np.ones(_GAP[::-1], np.uint8))
    solid = cv2.morphologyEx(joined, cv2.MORPH_OPEN, np.ones((_MIN_SIDE, _MIN_SIDE), np.uint8))
    found, (rows, columns) = [], is_edge.shape
    for left, top, width, height, area in cv2.connectedComponentsWithStats(solid)[2][1:].tolist():
        window = slice(top, top + height), slice(left, left + width)
        has_lettering = (np.abs(steady[window][..., 0]) > _MIN_EDGE).mean() > _MIN_EDGE_SHARE
        is_at_border = abs((top + height / 2) / rows - 1 / 2) > 1 / 2 - _BORDER
        if (
            area / is_edge.size > _MIN_AREA
            and width * height / is_edge.size < _MAX_AREA
            and has_lettering
            and is_at_border
        ):
            box = np.array([left, top, width, height]) * np.tile(np.divide(size, (columns, rows)), 2)
            found.append(Graphic(box, window, (steady * is_edge[..., None])[window]))
    return sorted(found, key=lambda graphic: -graphic.box[2])
