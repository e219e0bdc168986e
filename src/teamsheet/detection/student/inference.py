"""Running a taught detector. On a CPU this needs no torch once the detector has been converted to OpenVINO."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Picture
from teamsheet.base.cutouts import Cutout
from teamsheet.detection.detections import Detections, is_ball, on_detr_s_scale
from teamsheet.detection.student.inputs import MASK_CROP, decode, input_size, motion_map
from teamsheet.detection.student.model_info import WEIGHTS, ModelInfo
from teamsheet.match.work.roster import ROLES
from teamsheet.runtime import inference
from teamsheet.video import Motion

MASK_BATCH = 8
WEAKEST = 0.12
"""Cells with a lower objectness give no box. It is low, since the ball seldom scores much."""
_SCORE_ANCHORS = (0.25, 0.5, 0.7)
"""The student's scores for a barely usable, a sure and a certain box. Set by hand on the benchmark clips."""
_BALL_CANDIDATES = 5
"""The most ball candidates that are kept from one frame."""
_AREA_RESIZE_RATIO = 2.1
"""A picture that shrinks by more than this is resized by area averaging, which avoids aliasing. Set by hand."""
_MASK_QUANTILE = 0.9
"""A mask always includes the pixels whose logits reach this quantile. Set by hand."""


@dataclass(frozen=True, eq=False)
class Student:
    info: ModelInfo
    source: tuple[int, int]
    size: tuple[int, int]
    fps: float
    network: inference.Network

    @classmethod
    def load(cls, folder: Path, source: tuple[int, int], fps: float) -> Student:
        """Load the detector in `folder` for footage of this size and frame rate."""
        info = ModelInfo.read(folder)
        size = input_size(source, info.pixels)
        example = [np.zeros((1, size[1], size[0], 3), np.uint8), motion_map(None, source, size, fps)[None]]
        return cls(info, source, size, fps, _load_head(folder, "boxes", example))

    def search(self, picture: Picture, motion: Motion | None) -> tuple[Floats, Floats, Ints]:
        """Boxes in source pixels, with the network's own scores and classes. `picture` may be of any size."""
        small = cv2.resize(
            picture,
            self.size,
            interpolation=cv2.INTER_AREA if picture.shape[0] > _AREA_RESIZE_RATIO * self.size[1] else cv2.INTER_LINEAR,
        )
        moves = motion_map(motion if self.info.motion else None, self.source, self.size, self.fps)
        objectness, sides, classes = (output[0] for output in self.network([small[None], moves[None]]))
        boxes, scores, kinds = decode(objectness, sides, classes, WEAKEST)
        return boxes * np.tile(np.divide(self.source, self.size), 2), scores, kinds

    def detect(self, picture: Picture, motion: Motion | None) -> Detections:
        """The people, in the pixels of `picture`, which may be a part of a frame."""
        boxes, scores, kinds = self.search(picture, motion)
        boxes = boxes * np.tile(np.divide(picture.shape[1::-1], self.source), 2)
        names, people = [name.casefold() for name in self.info.classes], ~self._are_balls(kinds)
        roles = np.array([ROLES.index(name) if name in ROLES else 0 for name in names])[kinds]
        return Detections.tidy(boxes[people], on_detr_s_scale(scores[people], _SCORE_ANCHORS), picture, roles[people])

    def find_balls(self, picture: Picture, motion: Motion | None) -> Floats:
        """Return the likeliest few candidates for the ball, as rows of left, top, width, height and score."""
        boxes, scores, kinds = self.search(picture, motion)
        return np.compress(self._are_balls(kinds), np.column_stack([boxes, scores]), axis=0)[:_BALL_CANDIDATES]

    def _are_balls(self, kinds: Ints) -> Bools:
        return np.isin(kinds, [kind for kind, name in enumerate(self.info.classes) if is_ball(name)])


@dataclass(frozen=True, eq=False)
class Segmenter:
    """The mask head alone, which is loaded only when masks are asked for."""

    network: inference.Network

    @classmethod
    def load(cls, folder: Path) -> Segmenter:
        return cls(_load_head(folder, "masks", [np.zeros((MASK_BATCH, MASK_CROP[1], MASK_CROP[0], 3), np.uint8)]))

    def __call__(self, picture: Picture, boxes: Floats) -> Bools:
        """For each box, its mask on a grid stretched over it."""
        crops = np.zeros((-(-len(boxes) // MASK_BATCH), MASK_BATCH, MASK_CROP[1], MASK_CROP[0], 3), np.uint8)
        for place, box in enumerate(boxes):
            crops[divmod(place, MASK_BATCH)] = Cutout.of(picture, box).stretched(MASK_CROP)
        none = np.empty((0, MASK_CROP[1] // 2, MASK_CROP[0] // 2))
        logits = np.concatenate([none, *(self.network([batch])[0] for batch in crops)])[: len(boxes)]
        # Every box has somebody in it, so no mask is empty.
        masks: Bools = logits >= np.minimum(0, np.quantile(logits, _MASK_QUANTILE, axis=(1, 2), keepdims=True))
        return masks


def _load_head(folder: Path, head: str, example: Sequence[inference.Array]) -> inference.Network:
    weights = hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
    key = (weights, head, [x.shape for x in example])
    return inference.load_network(key, partial(_build, folder, head, example), eight_bits=True)[0]


def _build(folder: Path, head: str, example: Sequence[inference.Array]) -> Any:
    from teamsheet.detection.student.weights import load_head

    return load_head(folder, head), example, {}
