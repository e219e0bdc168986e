"""Every setting, with its default and its trade-off. Durations are in seconds, so they suit any frame rate."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import BaseModel, Field, ModelWrapValidatorHandler, ValidationError, model_validator

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import Range

DETR: Final = "facebook/detr-resnet-50"
COLOURS_AND_TEXTURE: Final = "colours+texture"
BUILT_IN_APPEARANCES: Final = (COLOURS_AND_TEXTURE, "colours")


class PreprocessSettings(BaseModel, frozen=True, extra="forbid", ser_json_inf_nan="strings"):
    """Changing one of these means preprocessing again."""

    ranges: tuple[Range, ...] = ()
    """The time ranges to process, in seconds. If there are none, all of the video is processed."""
    detector: str = DETR
    """A transformers model's name or folder, a taught detector's folder, or `fasterrcnn_resnet50_fpn` or a file with
    its weights."""
    tiles: str = Field(default="auto", pattern="^(auto|[1-8]x[1-8])$")
    """Columns and rows of tiles, such as 3x2. More tiles find smaller people, but each costs a detector pass."""
    shortcuts: bool = True
    """Run the default detector in 8-bit integers, and with fewer pixels where people are large. Off is far slower."""
    teach: Literal["auto", "always", "never"] = "auto"
    """Whether to train a small detector (the student) on the boxes of the large one (the teacher). `auto` does so if
    the video is long enough for that to save time."""
    teaching_steps: int | None = Field(default=None, ge=1)
    """The student's training steps; by default 1000 to 2500, depending on the video's length. Fewer steps train faster,
    but the teacher then has to take over more often."""
    spot_checks: bool = True
    """Let the teacher check the taught detector and take over where they disagree. Off is faster and riskier."""
    motion_input: bool = True
    """Show the taught detector the motion vectors too."""
    ball: bool = False
    """Track the ball. This runs the taught detector on every frame."""
    masks: bool = False
    """Give every box a mask."""
    detections_per_second: float = Field(default=5.0, gt=0)
    """How often to run the detector. More often follows crowds better and takes longer. `inf` is every frame."""
    closer_look: bool = True
    """Search again, magnified, where players crowd or a stand is full. It doubles the work on that frame."""
    spectators: bool = False
    """Treat people who stay off the field like everybody else. By default they are asked about last, and left out of
    the exports unless they get a name."""
    min_score: float = Field(default=0.85, ge=0, le=1)
    """A tracklet is kept if one of its detections has this score. Lower finds fainter people and more false ones."""
    weak_boxes: bool = True
    """Keep tracklets below `min_score` if they are on the field. It finds more people in rucks, and adds tasks."""
    linker: Literal["vectors", "motion-iou", "iou", "sort"] = "vectors"
    """How detections are linked into tracklets. `vectors` moves boxes along the motion vectors and compares colours,
    `motion-iou` is MV-Soccer's Motion IoU, `iou` is the same without motion vectors, and `sort` is the paper's SORT."""
    link_certainty: float = Field(default=0.9, ge=0.5, lt=1)
    """End a tracklet where the chance of a correct link is below this. Higher gives purer, shorter tracklets. Where
    many are brief, they are joined on at a lower chance. `sort` ignores the setting."""
    cut_iou: float = Field(default=1.0, gt=0, le=1)
    """Also cut tracklets where their boxes overlap with an IoU above this. 1 turns it off."""
    min_frames: int = Field(default=1, ge=1)
    """Drop tracklets with fewer frames than this. Higher gives fewer tasks and more gaps."""
    smooth_boxes: bool = True
    """Smooth out the detector's jitter along each tracklet."""
    appearance: str = COLOURS_AND_TEXTURE
    """The appearance features: `colours+texture`; `colours`, which is faster but carries poorly across a cut; or a
    ResNet-50 as a timm name, `hf:OWNER/REPO/FILE` or a checkpoint file."""
    read_numbers: bool = True
    """Read shirt numbers. Off is faster, and needs more labels wherever numbers are legible."""
    crops_per_tracklet: int = Field(default=24, ge=1, le=100)
    """The most crops to sample from a tracklet in each ten-second chunk. More give steadier features and use more disk
    space."""
    adapt: bool = True
    """Whiten appearance by how it varies within this match's tracklets."""


class NamingSettings(BaseModel, frozen=True, extra="forbid"):
    """These can change from one command to the next."""

    classifier: Literal["quick", "paper", "nearest"] = "quick"
    """`quick` is a Transformer with a cached encoder, `paper` is the paper's Transformer of 16+1 layers, and `nearest`
    goes by the most similar labelled tracklet."""
    association: Literal["joint", "iterative", "rnmf"] = "joint"
    """How scores become names. `joint` solves for all players at once; the others are the paper's two methods."""
    questions: Literal["gain", "longest", "random"] = "gain"
    """How the next question is chosen."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    """A guess below this confidence gives no name. Higher means fewer wrong names and more unnamed boxes."""
    max_gap_seconds: float = Field(default=1.0, ge=0, le=10)
    """Longest absence bridged by interpolation. Longer recovers more occlusions and invents more boxes."""
    epochs: int = Field(default=120, ge=1)
    """Training epochs of the `paper` classifier and of `refine`."""
    triplet_loss: bool | None = None
    """Add a triplet loss to the `paper` classifier's ID loss. By default only `rnmf` has it, as in the paper."""
    seed: int = Field(default=0, ge=0)


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "detections_per_second": math.inf,
        "tiles": "1x1",
        "shortcuts": False,
        "teach": "never",
        "closer_look": False,
        "spectators": True,
        "weak_boxes": False,
        "linker": "sort",
        "cut_iou": 0.5,
        "min_frames": 10,
        "smooth_boxes": False,
        "appearance": "resnet50.a1_in1k",
        "read_numbers": False,
        "crops_per_tracklet": 10,
        "adapt": False,
        "classifier": "paper",
        "association": "iterative",
        "min_confidence": 0.0,
        "max_gap_seconds": 0.0,
    }
}


class Settings(PreprocessSettings, NamingSettings, frozen=True):
    @model_validator(mode="wrap")
    @classmethod
    def _explain(cls, values: Any, validate: ModelWrapValidatorHandler[Settings]) -> Settings:
        try:
            return validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            key = next(iter(problem["loc"]), "values")
            if problem["type"] == "extra_forbidden":
                known = ", ".join(Settings.model_fields)
                raise TeamsheetError(f"There is no setting {key!r}. Choose from: {known}.") from None
            raise TeamsheetError(f"Setting {key}={problem['input']}: {problem['msg']}.") from None

    def __setattr__(self, name: str, value: Any) -> None:
        raise TeamsheetError(f"Settings cannot be changed. Make others with Settings({name}={value!r}).")

    def changed(self, preset: str | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
        """Return a copy of these settings with the preset applied first, and then the overrides."""
        presets = PRESETS | {"default": Settings().model_dump()}
        if preset is not None and preset not in presets:
            raise TeamsheetError(f"There is no preset {preset!r}. Choose from: {', '.join(presets)}.")
        return Settings(**self.model_dump() | presets.get(preset or "", {}) | dict(overrides or {}))

    def absolute(self) -> Settings:
        """Return a copy in which the paths of local models are absolute, so that any process can find them."""
        models = {"detector": self.detector} | (
            {} if self.appearance in BUILT_IN_APPEARANCES else {"appearance": self.appearance}
        )
        return self.changed(None, {key: str(Path(at).absolute()) for key, at in models.items() if Path(at).exists()})

    def preprocess_differences(self, other: Settings) -> list[str]:
        return [key for key in PreprocessSettings.model_fields if getattr(self, key) != getattr(other, key)]


Adjust = Callable[[Settings], Settings]
"""A function that applies a command's options to a match's stored settings."""
