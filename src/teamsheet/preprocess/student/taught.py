"""A taught detector's folder, and running it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from pydantic import BaseModel, Field, ValidationError

from teamsheet.appearance import Cutout
from teamsheet.match import TeamsheetError
from teamsheet.match.arrays import Bools, Floats, Ints, Picture
from teamsheet.match.roster import ROLES
from teamsheet.preprocess.detectors import runtime
from teamsheet.preprocess.detectors.detections import Detections, is_ball
from teamsheet.preprocess.student.inputs import MASK_CROP, decode, input_size, motion_map
from teamsheet.video import Motion

CARD: Final = "detector.json"
WEIGHTS: Final = "weights.safetensors"
MASK_BATCH = 8
WEAKEST = 0.12
_DETR_SCALE = (0, 0.33, 0.5, 0.7, 1), (0, 0.6, 0.87, 0.99, 1)
_BALLS = 5


class Card(BaseModel, frozen=True):
    """What a taught detector knows. It is written last, so a folder that has it is whole."""

    format: int = Field(default=1, le=1)
    classes: list[str]
    pixels: int = Field(gt=0, le=8192 * 4320)
    """In its input."""
    motion: bool
    masks: bool
    taught_frames: list[int] = []
    """The frames that a teacher labelled. Empty if it learnt from a data set."""

    @classmethod
    def read(cls, folder: Path) -> "Card":
        try:
            return cls.model_validate_json((folder / CARD).read_bytes())
        except ValidationError as error:
            raise TeamsheetError(f"{folder / CARD} is damaged, or from a newer teamsheet.") from error


@dataclass(frozen=True, eq=False)
class Student:
    card: Card
    source: tuple[int, int]
    size: tuple[int, int]
    fps: float
    network: runtime.Network

    @classmethod
    def load(cls, folder: Path, source: tuple[int, int], fps: float) -> "Student":
        """Ready for footage of this size and rate."""
        card = Card.read(folder)
        size = input_size(source, card.pixels)
        example = [np.zeros((1, size[1], size[0], 3), np.uint8), motion_map(None, source, size, fps)[None]]
        return cls(card, source, size, fps, _load_head(folder, "boxes", example))

    def search(self, picture: Picture, motion: Motion | None) -> tuple[Floats, Floats, Ints]:
        """Boxes in source pixels, with the network's own scores and classes. `picture` may be of any size."""
        small = cv2.resize(
            picture,
            self.size,
            interpolation=cv2.INTER_AREA if picture.shape[0] > 2.1 * self.size[1] else cv2.INTER_LINEAR,
        )
        moves = motion_map(motion if self.card.motion else None, self.source, self.size, self.fps)
        objectness, sides, classes = (output[0] for output in self.network([small[None], moves[None]]))
        boxes, scores, kinds = decode(objectness, sides, classes, WEAKEST)
        return boxes * np.tile(np.divide(self.source, self.size), 2), scores, kinds

    def detect(self, picture: Picture, motion: Motion | None) -> Detections:
        boxes, scores, kinds = self.search(picture, motion)
        names, people = [name.casefold() for name in self.card.classes], ~self._are_balls(kinds)
        roles = np.array([ROLES.index(name) if name in ROLES else 0 for name in names])[kinds]
        return Detections.tidy(boxes[people], np.interp(scores[people], *_DETR_SCALE), picture, roles[people])

    def find_balls(self, picture: Picture, motion: Motion | None) -> Floats:
        """The likeliest few, as rows of box and score."""
        boxes, scores, kinds = self.search(picture, motion)
        return np.compress(self._are_balls(kinds), np.column_stack([boxes, scores]), axis=0)[:_BALLS]

    def _are_balls(self, kinds: Ints) -> Bools:
        return np.isin(kinds, [kind for kind, name in enumerate(self.card.classes) if is_ball(name)])


@dataclass(frozen=True, eq=False)
class Outliner:
    """The mask head alone, which is loaded only when masks are asked for."""

    network: runtime.Network

    @classmethod
    def load(cls, folder: Path) -> "Outliner":
        return cls(_load_head(folder, "masks", [np.zeros((MASK_BATCH, MASK_CROP[1], MASK_CROP[0], 3), np.uint8)]))

    def __call__(self, picture: Picture, boxes: Floats) -> Bools:
        """For each box, its mask on a grid stretched over it."""
        crops = np.zeros((-(-len(boxes) // MASK_BATCH), MASK_BATCH, MASK_CROP[1], MASK_CROP[0], 3), np.uint8)
        for place, box in enumerate(boxes):
            crops[divmod(place, MASK_BATCH)] = Cutout.of(picture, box).stretched(MASK_CROP)
        none = np.empty((0, MASK_CROP[1] // 2, MASK_CROP[0] // 2))
        logits = np.concatenate([none, *(self.network([batch])[0] for batch in crops)])[: len(boxes)]
        # Every box has somebody in it, so no mask is empty.
        masks: Bools = logits >= np.minimum(0, np.quantile(logits, 0.9, axis=(1, 2), keepdims=True))
        return masks


def _load_head(folder: Path, head: str, example: Sequence[runtime.Array]) -> runtime.Network:
    def build() -> Any:
        from teamsheet.preprocess.student.storage import load_head

        return load_head(folder, head), example, {}

    weights = hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
    return runtime.load_network((weights, head, [x.shape for x in example]), build)[0]
