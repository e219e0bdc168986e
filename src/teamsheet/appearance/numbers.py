"""Reading the number on a shirt, with PP-OCRv6's text detector and recogniser from the package `rapidocr`."""

import importlib.metadata
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from teamsheet.appearance.extent import whole_body
from teamsheet.base.arrays import Floats
from teamsheet.base.cutouts import Cutout
from teamsheet.match.computed.pictures import CLEAR_PIXELS
from teamsheet.runtime import inference

_TORSO_PIXELS, _TEXT_PIXELS = 96, 48
"""The sides of the detector's and the recogniser's square inputs. The second is the height that it was trained at."""
# These were set by hand on rugby-tv and the basketball clips. Sizes and places are in body heights, from the head.
_TORSO_TOP, _TORSO_SIDE = 0.04, 0.55
_MIN_TEXTNESS = 0.04
"""The detector's output is far below its usual threshold on many plain numbers. Below this there is seldom one."""
_MIN_REGION_PIXELS, _MOST_REGIONS = 6, 2
_UNCLIP_RATIO = 1.5
"""The detector marks only the core of a text, which is grown by this times its area over its perimeter."""
_WINDOWS = ((0.25, 0.21), (0.35, 0.2))
"""The middle and side of the places where numbers usually are. They are read if the detector's regions give none."""
_SMALL_WINDOW = (0.3, 0.22)
"""On somebody shorter than CLEAR_PIXELS, this window gives about 3 in 4 of the reads at a third of the cost."""
MIN_SCORE, SURE_SCORE = 0.7, 0.95


class Read(NamedTuple):
    number: str
    score: float
    """The recogniser's lowest probability for any of the digits."""
    place: Floats
    """The middle of the number, in shares of the person's box."""


@dataclass(frozen=True, eq=False)
class NumberReader:
    detector: inference.Network
    recogniser: inference.Network
    characters: list[str]

    @classmethod
    @cache
    def load(cls) -> NumberReader:
        models = Path(str(importlib.metadata.distribution("rapidocr").locate_file("rapidocr/models")))
        detector, _ = inference.load_onnx(models / "PP-OCRv6_det_small.onnx", (1, 3, _TORSO_PIXELS, _TORSO_PIXELS))
        recogniser, about = inference.load_onnx(models / "PP-OCRv6_rec_small.onnx", (1, 3, _TEXT_PIXELS, _TEXT_PIXELS))
        return cls(detector, recogniser, ["", *about["character"].splitlines(), " "])

    def __call__(self, cutout: Cutout, extent: Floats) -> list[Read]:
        """What looks like a number on or near the torso, the surest first. It may be on a neighbour's shirt."""
        reads = []
        for middle, side in self._squares_to_read(cutout, whole_body(cutout, extent).box):
            text, score = self._recognise(_as_input(cutout, middle - side / 2, side, _TEXT_PIXELS))
            place = (middle - cutout.box[:2]) / cutout.box[2:]
            is_on_graphic = ((place > cutout.graphics[:, 0]) & (place < cutout.graphics[:, 1])).all(axis=1).any()
            if score >= MIN_SCORE and re.fullmatch("[0-9]{1,2}", text) and not is_on_graphic:
                reads.append(Read(text, score, place))
                if score >= SURE_SCORE:
                    break
        return sorted(reads, key=lambda read: -read.score)

    def _squares_to_read(self, cutout: Cutout, body: Floats) -> list[tuple[Floats, float]]:
        """The middle and side of each, the likeliest first."""
        left, top, width, height = body

        def window(down: float, side: float) -> tuple[Floats, float]:
            return np.array([left + width / 2, top + down * height]), side * height

        if height < CLEAR_PIXELS:
            return [window(*_SMALL_WINDOW)]
        corner = np.array([left + (width - _TORSO_SIDE * height) / 2, top + _TORSO_TOP * height])
        (textness,) = self.detector([_as_input(cutout, corner, _TORSO_SIDE * height, _TORSO_PIXELS)])
        scale = _TORSO_SIDE * height / _TORSO_PIXELS
        squares = [(corner + scale * middle, scale * side) for middle, side in _text_regions(textness[0, 0])]
        return [*squares, *(window(*each) for each in _WINDOWS)] if squares else []

    def _recognise(self, pixels: Floats) -> tuple[str, float]:
        """Greedy CTC decoding: the likeliest character at each step, less repeats and blanks."""
        chances = self.recogniser([pixels])[0][0]
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
        return "".join(self.characters[at] for at in best[steps]), float(chances[steps, best[steps]].min(initial=1))


def _as_input(cutout: Cutout, corner: Floats, side: float, pixels: int) -> Floats:
    """PaddleOCR's networks take blue, green and red, from -1 to 1."""
    square = replace(cutout, box=np.r_[corner, side, side]).stretched((pixels, pixels))
    return np.ascontiguousarray(square[None, ..., ::-1].transpose(0, 3, 1, 2), np.float32) / 127.5 - 1


def _text_regions(textness: Floats) -> list[tuple[Floats, float]]:
    """The middle and side of a square around each text, the most central first."""
    stats = cv2.connectedComponentsWithStats((textness > _MIN_TEXTNESS).astype(np.uint8))[2][1:]
    regions = [
        (np.array([left + width / 2, top + height / 2]), max(width, height) + margin)
        for left, top, width, height, area in stats.tolist()
        for margin in [_UNCLIP_RATIO * width * height / (width + height)]
        if area >= _MIN_REGION_PIXELS
    ]
    return sorted(regions, key=lambda region: float(np.abs(region[0] - _TORSO_PIXELS / 2).sum()))[:_MOST_REGIONS]
