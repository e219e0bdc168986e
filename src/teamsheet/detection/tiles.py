"""Searching a picture in overlapping tiles, where people are too small for one pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamsheet.base.arrays import Picture
from teamsheet.base.boxes import areas, intersection
from teamsheet.detection.detections import SURE_SCORE, Detections, Detector
from teamsheet.detection.hub_model import PIXELS

SMALL_PIXELS = 45
"""A detector starts to miss people who are shorter than this in its input."""
MAX_TILES = 6
OVERLAP = 0.12
"""Neighbouring tiles overlap by this share of a tile's width or height."""
# These were set by hand.
_EDGE_PIXELS = 3
"""A box this close to a tile's inner edge is taken to be cut off by it."""
_SAME_PERSON_OVERLAP = 0.6
"""Boxes from two tiles show the same person if they share more than this much of the smaller box."""
_MIN_SHRINK = 1.4
"""Tiles are tried only if the source is at least this many times as wide as the detector's input."""
_LARGE_SHRINK = 2
"""From this ratio on, the source counts as large."""
_HEIGHT_QUANTILE, _LARGE_HEIGHT_QUANTILE = 0.5, 0.15
"""The quantile of people's heights that is compared with SMALL_PIXELS, for an ordinary and for a large source."""
_EXTRA_TILES = 1.3
"""The number of tiles is this many times what would cover the source at full resolution without overlap."""
_MIN_GAIN = 1.2
"""Tiles are used only if they give more than this many times as many sure boxes."""
Grid = tuple[int, int]
"""The number of columns and rows of tiles."""


def tile_size(size: tuple[int, int], grid: Grid) -> tuple[int, int]:
    width, height = (round(side / (count - (count - 1) * OVERLAP)) for side, count in zip(size, grid, strict=True))
    return width, height


@dataclass(frozen=True, eq=False)
class Tiled:
    detector: Detector
    """The detector to run on each tile, loaded for pictures of that size."""
    grid: Grid

    def __call__(self, picture: Picture, frame: int) -> Detections:
        size = np.array(picture.shape[1::-1])
        width, height = tile = np.array(tile_size((size[0], size[1]), self.grid))
        lefts, tops = (
            np.linspace(0, free, count).astype(int) for free, count in zip(size - tile, self.grid, strict=True)
        )
        parts: list[tuple[NDArray[Any], ...]] = []
        for left, top in ((left, top) for left in lefts for top in tops):
            found = self.detector(picture[top : top + height, left : left + width], frame)
            low, high = found.boxes[:, :2], found.boxes[:, :2] + found.boxes[:, 2:]
            corner = np.array([left, top])
            cut = ((low < _EDGE_PIXELS) & (corner > 0) | (high > tile - _EDGE_PIXELS) & (corner + tile < size)).any(
                axis=1
            )
            moved = np.r_[corner, 0, 0]
            parts.append(
                (
                    found.boxes + moved,
                    found.scores,
                    found.roles,
                    found.balls + np.r_[moved, 0],
                    cut,
                    np.full(len(cut), len(parts)),
                )
            )
        boxes, scores, roles, balls, cut, tiles = map(np.concatenate, zip(*parts, strict=True))
        # A person in an overlap is found twice. Prefer the box that no tile's edge cuts, and then the higher score.
        worth = scores - cut + 1e-9 * np.arange(len(cut))
        same = intersection(boxes[:, None], boxes) > _SAME_PERSON_OVERLAP * np.minimum.outer(areas(boxes), areas(boxes))
        kept = ~(same & (tiles[:, None] != tiles) & (worth > worth[:, None])).any(axis=1)
        return Detections.tidy(boxes[kept], scores[kept], picture, roles[kept], balls)


def choose_grid(pictures: Sequence[Picture], load: Callable[[Grid], Detector]) -> Grid:
    """Choose a grid from sample pictures.

    Tiles are used only if the source is larger than the detector's input, people are small, and tiles find more of
    them.
    """
    height, width = pictures[0].shape[:2]
    shrink = (width * height / PIXELS) ** 0.5
    if shrink < _MIN_SHRINK:
        return 1, 1

    def sure_heights(grid: Grid) -> list[float]:
        found = [detector(picture, 0) for detector in [load(grid)] for picture in pictures]
        return [tall for each in found for tall in each.boxes[each.scores > SURE_SCORE, 3].tolist()]

    whole = sure_heights((1, 1))
    # Up to 1080p tiles add little, so most people must be small. In larger sources a few small people are enough.
    quantile = _HEIGHT_QUANTILE if shrink < _LARGE_SHRINK else _LARGE_HEIGHT_QUANTILE
    if len(whole) >= len(pictures) and np.quantile(whole, quantile) / shrink > SMALL_PIXELS:
        return 1, 1
    tiles = min(shrink**2 * _EXTRA_TILES, MAX_TILES)
    rows = max(1, round((tiles * height / width * 16 / 9) ** 0.5))  # so that each tile is about 16:9
    grid = max(1, round(tiles / rows)), rows
    return grid if len(sure_heights(grid)) > _MIN_GAIN * len(whole) else (1, 1)
