"""Every setting, its default and what it trades. Durations are seconds, so frame rate changes nothing."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import Range


class PreprocessSettings(BaseModel, frozen=True, extra="forbid", ser_json_inf_nan="strings"):
    """Changing one of these means preprocessing again."""

    ranges: tuple[Range, ...] = ()
    """The stretches to work on, in seconds. With none, all of the video."""
    detector: str = "facebook/detr-resnet-50"
    """A transformers model by name or folder, a taught detector, `fasterrcnn_resnet50_fpn` or its weights' file."""
    tiles: str = Field(default="auto", pattern="^(auto|[1-8]x[1-8])$")
    """Columns and rows, such as 3x2. More finds smaller people, and each costs a pass of the detector."""
    teach: Literal["auto", "always", "never"] = "auto"
    """Whether a small detector is taught to find the people. `auto` does if the video is long enough to repay it."""
    teaching_steps: int | None = Field(default=None, ge=1)
    """Unset, 1000 to 2500 by the video's length. Fewer is quicker at first, but the teacher takes over more."""
    spot_checks: bool = True
    """Let the teacher check the taught detector and take over where they disagree. Off is faster and riskier."""
    motion_input: bool = True
    """Show the taught detector the motion vectors too."""
    ball: bool = False
    """Track the ball, which takes the taught detector on every frame."""
    masks: bool = False
    """Give every box a mask."""
    detections_per_second: float = Field(default=5.0, gt=0)
    """More follows crowds better and takes longer. `inf` is every frame."""
    closer_look: bool = True
    """Let the large detector search a crowd again at twice the size, which doubles its work on that frame."""
    spectators: bool = False
    """Keep people who stay put beside the field. They are rarely wanted, and each is a task."""
    min_score: float = Field(default=0.85, ge=0, le=1)
    """A tracklet needs one detection this sure. Lower finds fainter people and more things that are not."""
    linker: Literal["vectors", "motion-iou", "iou", "sort"] = "vectors"
    """Carried boxes and colours; MV-Soccer's Motion IoU; the same with no vectors; or the paper's SORT."""
    link_certainty: float = Field(default=0.9, ge=0.5, lt=1)
    """All but `sort` cut below this chance of a right link. Higher gives purer, shorter tracklets."""
    cut_iou: float = Field(default=1.0, gt=0, le=1)
    """Also cut tracklets that overlap by more than this. 1 never does."""
    min_frames: int = Field(default=1, ge=1)
    """Drop shorter tracklets. Higher gives fewer tasks and more gaps."""
    smooth_boxes: bool = True
    """Average the detector's jitter along each tracklet."""
    appearance: str = "colours"
    """`colours`, or a ResNet-50: a timm name, `hf:OWNER/REPO/FILE` or a checkpoint file."""
    crops_per_tracklet: int = Field(default=24, ge=1, le=100)
    """In each chunk of ten seconds. More steadies appearance and takes more room."""
    adapt: bool = True
    """Whiten appearance by how it varies within this match's tracklets."""


class NamingSettings(BaseModel, frozen=True, extra="forbid"):
    """These can change from one command to the next."""

    classifier: Literal["quick", "paper", "nearest"] = "quick"
    """A Transformer with a cached encoder, the paper's 16+1 layers, or the nearest labelled tracklet."""
    association: Literal["joint", "iterative", "rnmf"] = "joint"
    """Every player's path at once, or one of the paper's two methods."""
    questions: Literal["gain", "longest", "random"] = "gain"
    """How the next question is chosen."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    """A less likely guess gives no name. Higher means fewer wrong names and more unnamed boxes."""
    max_gap_seconds: float = Field(default=1.0, ge=0, le=10)
    """Longest absence bridged by interpolation. Longer recovers more occlusions and invents more boxes."""
    epochs: int = Field(default=120, ge=1)
    """Of the `paper` classifier and of `refine`."""
    triplet_loss: bool | None = None
    """Add it to the `paper` classifier's ID loss. Unset, it goes with `rnmf`, as in the paper."""
    seed: int = Field(default=0, ge=0)


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "detections_per_second": math.inf,
        "tiles": "1x1",
        "teach": "never",
        "closer_look": False,
        "spectators": True,
        "linker": "sort",
        "cut_iou": 0.5,
        "min_frames": 10,
        "smooth_boxes": False,
        "appearance": "resnet50.a1_in1k",
        "crops_per_tracklet": 10,
        "adapt": False,
        "classifier": "paper",
        "association": "iterative",
        "min_confidence": 0.0,
        "max_gap_seconds": 0.0,
    }
}


class Settings(PreprocessSettings, NamingSettings, frozen=True):
    def changed(self, preset: str | None = None, overrides: Mapping[str, Any] | None = None) -> "Settings":
        """These settings with a preset, and then single values, laid over them."""
        presets = PRESETS | {"default": Settings().model_dump()}
        if preset is not None and preset not in presets:
            raise TeamsheetError(f"There is no preset {preset!r}. Choose from: {', '.join(presets)}.")
        try:
            return Settings(**self.model_dump() | presets.get(preset or "", {}) | dict(overrides or {}))
        except ValidationError as error:
            problem = error.errors()[0]
            key = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                known = ", ".join(Settings.model_fields)
                raise TeamsheetError(f"There is no setting {key!r}. Choose from: {known}.") from None
            raise TeamsheetError(f"Setting {key}={problem['input']}: {problem['msg']}.") from None

    def absolute(self) -> "Settings":
        """With models that are files or folders named from the root, so that any process finds them."""
        models = {"detector": self.detector} | ({} if self.appearance == "colours" else {"appearance": self.appearance})
        return self.changed(None, {key: str(Path(at).absolute()) for key, at in models.items() if Path(at).exists()})

    def preprocess_differences(self, other: "Settings") -> list[str]:
        return [key for key in PreprocessSettings.model_fields if getattr(self, key) != getattr(other, key)]


Adjust = Callable[[Settings], Settings]
"""What a command's options do to a match's own settings."""
