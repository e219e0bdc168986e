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
Grid = tuple[int, int]


def tile_size(size: tuple[int, int], grid: Grid) -> tuple[int, int]:
    width, height = (round(side / (count - (count - 1) * OVERLAP)) for side, count in zip(size, grid, strict=True))
    return width, height


@dataclass(frozen=True, eq=False)
class Tiled:
    detector: Detector
    """For pictures of a tile's size."""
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
            cut = ((low < 3) & (corner > 0) | (high > tile - 3) & (corner + tile < size)).any(axis=1)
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
        # Somebody in an overlap is seen twice. The view that no tile's edge cuts wins, and then the surer.
        worth = scores - cut + 1e-9 * np.arange(len(cut))
        same = intersection(boxes[:, None], boxes) > 0.6 * np.minimum.outer(areas(boxes), areas(boxes))
        kept = ~(same & (tiles[:, None] != tiles) & (worth > worth[:, None])).any(axis=1)
        return Detections.tidy(boxes[kept], scores[kept], picture, roles[kept], balls)


def choose_grid(pictures: Sequence[Picture], load: Callable[[Grid], Detector]) -> Grid:
    """Tiles, if people are small, the source has more detail, and tiles do find more of them."""
    height, width = pictures[0].shape[:2]
    shrink = (width * height / PIXELS) ** 0.5
    if shrink < 1.4:
        return 1, 1

    def sure_heights(grid: Grid) -> list[float]:
        found = [detector(picture, 0) for detector in [load(grid)] for picture in pictures]
        return [tall for each in found for tall in each.boxes[each.scores > SURE_SCORE, 3].tolist()]

    whole = sure_heights((1, 1))
    # Up to 1080p tiles add little, so most people must be small. Beyond that, the far ones are reason enough.
    if len(whole) >= len(pictures) and np.quantile(whole, 0.5 if shrink < 2 else 0.15) / shrink > SMALL_PIXELS:
        return 1, 1
    tiles = min(shrink**2 * 1.3, MAX_TILES)
    rows = max(1, round((tiles * height / width * 16 / 9) ** 0.5))
    grid = max(1, round(tiles / rows)), rows
    return grid if len(sure_heights(grid)) > 1.2 * len(whole) else (1, 1)
