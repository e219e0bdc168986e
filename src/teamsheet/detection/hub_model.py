"""An object-detection model of the transformers library, DETR-R50 by default."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.detection.detections import Detections, is_ball, on_detr_s_scale
from teamsheet.match.work.roster import ROLES
from teamsheet.runtime import inference
from teamsheet.runtime.hub import revision_of

_USUAL_SIZE = (1280, 720)
PIXELS = _USUAL_SIZE[0] * _USUAL_SIZE[1]
"""Pictures are resized to about this many pixels, unless the model needs a fixed size."""
_WEAKEST_BALL = 0.5
"""A box is a candidate for the ball if its ball score is above this."""


@dataclass(frozen=True, eq=False)
class HubModel:
    network: inference.Network
    size: list[int]
    classes: list[str]
    scores_alone: bool
    """Whether the model scores each class with its own sigmoid, as DETR's successors do. Such scores are lower than
    DETR's, and are mapped to its scale."""

    @classmethod
    def load(cls, name: str, size: tuple[int, int], eight_bits: bool = False) -> HubModel:
        """`eight_bits` is for DETR, which is then converted once for pictures of every size."""
        built_for = _USUAL_SIZE if eight_bits else _scaled(size, PIXELS)
        is_folder = Path(name).is_dir()
        version = (
            [(f.resolve(), f.stat().st_mtime_ns) for f in sorted(Path(name).iterdir())]
            if is_folder
            else revision_of(name)
        )
        key, build = (name, version, "any size" if eight_bits else built_for), partial(_build, name, built_for)
        network, facts = inference.load_network(key, build, eight_bits, eight_bits)
        model = cls(network, **facts)
        return model.for_pictures(size, PIXELS) if eight_bits else model

    def for_pictures(self, size: tuple[int, int], pixels: int) -> HubModel:
        """The same network, which must take any size, for pictures that are resized to this many pixels."""
        return replace(self, size=list(_scaled(size, pixels)))

    def __call__(self, picture: Picture, frame: int) -> Detections:
        method = cv2.INTER_AREA if picture.shape[0] > self.size[1] else cv2.INTER_CUBIC
        scores, boxes = (x[0] for x in self.network([cv2.resize(picture, self.size, interpolation=method)[None]]))
        if self.scores_alone:
            scores = on_detr_s_scale(scores)
        boxes = boxes * np.tile(picture.shape[1::-1], 2)
        boxes[:, :2] -= boxes[:, 2:] / 2
        names = ["player" if name == "person" else name for name in self.classes]
        people = np.stack([scores[:, [n == role for n in names]].max(axis=1, initial=0) for role in ROLES], axis=1)
        ball = scores[:, list(map(is_ball, names))].max(axis=1, initial=0)
        balls = np.column_stack([boxes, ball])[ball > _WEAKEST_BALL]
        return Detections.tidy(boxes, people.max(axis=1), picture, people.argmax(axis=1), balls)


def _scaled(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    scale = (pixels / (size[0] * size[1])) ** 0.5
    return round(size[0] * scale), round(size[1] * scale)


def _build(name: str, size: tuple[int, int]) -> Any:
    from teamsheet.detection.hub_module import load_module

    return load_module(name, size)
