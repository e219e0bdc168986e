"""The files of a taught detector's folder."""

from pathlib import Path
from typing import Final

from pydantic import BaseModel, Field, ValidationError

from teamsheet.base.errors import TeamsheetError
from teamsheet.video.footage import MAX_PIXELS

MODEL_INFO: Final = "detector.json"
WEIGHTS: Final = "weights.safetensors"


class ModelInfo(BaseModel, frozen=True):
    """What a taught detector was trained for. This file is written last, so a folder that has it is complete."""

    format: int = Field(default=1, le=1)
    classes: list[str]
    pixels: int = Field(gt=0, le=MAX_PIXELS)
    """How many pixels its input has."""
    motion: bool
    """Whether it is shown the motion vectors."""
    masks: bool
    taught_frames: list[int] = []
    """The frames that a teacher labelled. Empty if it learnt from a data set."""
    teacher: str = "facebook/detr-resnet-50"
    tiles: tuple[int, int] = (1, 1)
    """The detector that labelled them, and its columns and rows of tiles. It makes the spot checks in the same way."""

    @classmethod
    def read(cls, folder: Path) -> ModelInfo:
        try:
            return cls.model_validate_json((folder / MODEL_INFO).read_bytes())
        except ValidationError as error:
            raise TeamsheetError(f"{folder / MODEL_INFO} is damaged, or from a newer teamsheet.") from error
