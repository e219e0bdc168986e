"""Choosing the networks that a match needs, teaching one if that pays, and loading them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from teamsheet.appearance.numbers import NumberReader
from teamsheet.appearance.texture import Texture
from teamsheet.base.arrays import Floats
from teamsheet.base.cutouts import Cutout
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import write_text
from teamsheet.base.progress import Progress, stage
from teamsheet.detection import Detector, Grid, load_detector
from teamsheet.detection.detections import is_ball
from teamsheet.detection.student.inference import Segmenter, Student
from teamsheet.detection.student.model_info import MODEL_INFO, ModelInfo
from teamsheet.detection.tiles import choose_grid
from teamsheet.match import Settings, layout
from teamsheet.match.settings import BUILT_IN_APPEARANCES, COLOURS_AND_TEXTURE
from teamsheet.preprocess.distillation import Distillation
from teamsheet.preprocess.executors.child import run_in_child
from teamsheet.preprocess.executors.executor import Executor
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.sampling import choose_frames, read_pictures
from teamsheet.runtime.device import has_cuda
from teamsheet.runtime.hub import MASK_TEACHER, STUDENT_TRUNK, download

WORTH_TEACHING = 700
"""Teaching pays if the teacher would make more passes than this. On two cores it broke even at about 600."""
_TILING_FRAMES = 3
"""How many frames are tried to decide whether tiles find more people."""

Describe = Callable[[Sequence[Cutout]], Floats]


@dataclass(frozen=True, eq=False)
class Models:
    teacher: Detector | None
    """It finds the people or, if there is a student, checks on that."""
    student: Student | None
    looks_closer: bool
    ball_detector: Student | None
    segmenter: Segmenter | None
    backbone: Describe | None
    """If there is one, its features take the place of the colour histograms."""
    texture: Texture | None
    number_reader: NumberReader | None


@dataclass(frozen=True, eq=False)
class ModelChoice:
    """Which networks to use. Unlike the networks themselves, it can be sent to another process."""

    inputs: Inputs
    teacher: str | None
    grid: Grid
    taught: Path | None
    """The folder of a taught detector, for the people, the ball or the masks."""
    student_finds_people: bool

    def load(self) -> Models:
        footage, settings, taught = self.inputs.footage, self.inputs.settings, self.taught
        needs_student = self.student_finds_people or settings.ball
        student = Student.load(taught, footage.size, footage.fps) if taught and needs_student else None
        teacher: Detector | None = self.inputs.box_file
        if self.teacher:
            teacher = load_detector(self.teacher, footage.size, self.grid)
        return Models(
            teacher=teacher,
            student=student if self.student_finds_people else None,
            looks_closer=self.inputs.looks_closer(self.grid),
            ball_detector=student if settings.ball else None,
            segmenter=Segmenter.load(taught) if taught and settings.masks else None,
            backbone=_load_backbone(settings.appearance),
            texture=Texture.load() if settings.appearance == COLOURS_AND_TEXTURE else None,
            number_reader=NumberReader.load() if settings.read_numbers else None,
        )


def choose_models(inputs: Inputs, detection_frames: int, executor: Executor, progress: Progress) -> ModelChoice:
    """Decide which network does what, and teach the student if one is needed and there is none yet."""
    settings, has_boxes = inputs.settings, inputs.box_file is not None
    _load_backbone(settings.appearance)  # so that a wrong name fails now, and not after the teaching
    taught = _taught_folder(settings.detector)
    grid: Grid = (1, 1)
    if taught:
        info = ModelInfo.read(taught)
        _check_outputs(info, settings)
        uses_student, teacher, grid = not has_boxes, info.teacher if info.taught_frames else None, info.tiles
    else:
        teacher = settings.detector
        if not has_boxes:
            with stage(progress, "Sizing up the footage"):
                is_long = detection_frames > WORTH_TEACHING
                grid = run_in_child(partial(_choose_tiles, inputs)) if is_long else _choose_tiles(inputs)
        pays = detection_frames * grid[0] * grid[1] > WORTH_TEACHING and not has_cuda()
        uses_student = not has_boxes and (settings.teach == "always" or (settings.teach == "auto" and pays))
        if uses_student or settings.ball or settings.masks:
            taught = inputs.folder / layout.DETECTOR
            if not (taught / MODEL_INFO).exists():
                _download_for_teaching(settings)
                Distillation(inputs, grid, detection_frames, taught).run(executor, progress)
            if settings.masks and not ModelInfo.read(taught).masks:
                raise TeamsheetError("Nobody was found to learn masks from.")
    if has_boxes or (uses_student and not settings.spot_checks):
        teacher = None
    return ModelChoice(inputs, teacher, grid, taught, uses_student)


def check_models(inputs: Inputs) -> None:
    """Fail now if a model that the settings name cannot be loaded."""
    settings = inputs.settings
    if taught := _taught_folder(settings.detector):
        _check_outputs(ModelInfo.read(taught), settings)
    elif inputs.box_file is None:
        load_detector(settings.detector, inputs.footage.size)
    if not taught and (settings.teach == "always" or settings.ball or settings.masks):
        _download_for_teaching(settings)
    _load_backbone(settings.appearance)
    if settings.appearance == COLOURS_AND_TEXTURE:
        Texture.load()


def _download_for_teaching(settings: Settings) -> None:
    """So that a missing download fails now, and not after the teacher has labelled its frames."""
    for name in (STUDENT_TRUNK, *[MASK_TEACHER] * settings.masks):
        download(name)


def _taught_folder(name: str) -> Path | None:
    """The folder of the taught detector, if `name` is that folder or a match folder that has one."""
    if Path(name, layout.MANIFEST).exists() and not Path(name, layout.DETECTOR, MODEL_INFO).exists():
        raise TeamsheetError(f"{name} has no taught detector: its video was short. Make one with --set teach=always.")
    return next((at for at in (Path(name), Path(name, layout.DETECTOR)) if (at / MODEL_INFO).is_file()), None)


def _check_outputs(info: ModelInfo, settings: Settings) -> None:
    if settings.masks and not info.masks:
        raise TeamsheetError(f"{settings.detector} was not taught masks. Leave out --masks, or --detector.")
    if settings.ball and not any(map(is_ball, info.classes)):
        raise TeamsheetError(f"{settings.detector} has no class for the ball. Leave out --ball, or --detector.")


def _choose_tiles(inputs: Inputs) -> Grid:
    """The choice is stored beside the chunks, so that a resumed run need not make it again."""
    footage, settings, stored = inputs.footage, inputs.settings, inputs.folder / layout.CHUNKS / "tiles.txt"
    if settings.tiles != "auto":
        text = settings.tiles
    elif stored.exists():
        text = stored.read_text()
    else:
        runs = choose_frames(footage, _TILING_FRAMES, inputs.frames)
        pictures = [picture for run in runs for picture in read_pictures(footage, run)]
        grid = choose_grid(pictures, lambda grid: load_detector(settings.detector, footage.size, grid))
        write_text(stored, text := "{}x{}".format(*grid))
    columns, rows = map(int, text.split("x"))
    return columns, rows


def _load_backbone(name: str) -> Describe | None:
    if name in BUILT_IN_APPEARANCES:
        return None
    from teamsheet.appearance.backbone import Backbone

    return Backbone.load(name).describe
