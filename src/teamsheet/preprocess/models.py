"""Choosing the networks that a match needs, teaching one if that pays, and loading them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teamsheet.appearance.numbers import NumberReader
from teamsheet.appearance.texture import Texture
from teamsheet.base.arrays import Floats
from teamsheet.base.cutouts import Cutout
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, stage
from teamsheet.detection import Detector
from teamsheet.detection.detections import is_ball
from teamsheet.detection.student.inference import Segmenter, Student
from teamsheet.detection.student.model_info import MODEL_INFO, ModelInfo
from teamsheet.match import Settings, layout
from teamsheet.match.settings import BUILT_IN_APPEARANCES, COLOURS_AND_TEXTURE
from teamsheet.preprocess.distillation import Distillation
from teamsheet.preprocess.executors.executor import Executor
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.teacher import Teacher, choose_teacher
from teamsheet.runtime.device import has_cuda
from teamsheet.runtime.hub import MASK_TEACHER, STUDENT_TRUNK, download

WORTH_TEACHING = 700
"""Teaching pays if the teacher would make more passes than this. On two cores it broke even at about 600."""

Describe = Callable[[Sequence[Cutout]], Floats]


@dataclass(frozen=True, eq=False)
class Models:
    teacher: Sequence[Detector]
    """At each of its scales. It finds the people or, if there is a student, checks on that. It may be empty."""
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
    teacher: Teacher | None
    taught: Path | None
    """The folder of a taught detector, for the people, the ball or the masks."""
    student_finds_people: bool
    lessons: Distillation | None = None
    """What fills that folder, if it is the match's own."""

    @property
    def can_start_untaught(self) -> bool:
        return self._is_untaught and not (self.inputs.settings.ball or self.inputs.settings.masks)

    def untaught(self) -> ModelChoice:
        return replace(self, taught=None, student_finds_people=False, lessons=None)

    def teach(self, executor: Executor, progress: Progress) -> None:
        """Teach the student, if one is needed and there is none yet."""
        if self.lessons and self._is_untaught:
            self.lessons.run(executor, progress)
        if self.lessons and self.inputs.settings.masks and not ModelInfo.read(self.lessons.folder).masks:
            raise TeamsheetError("Nobody was found to learn masks from.")

    def load(self) -> Models:
        footage, settings, taught = self.inputs.footage, self.inputs.settings, self.taught
        box_file = self.inputs.box_file
        needs_student = self.student_finds_people or settings.ball
        student = Student.load(taught, footage.size, footage.fps) if taught and needs_student else None
        teacher = self.teacher if settings.spot_checks or not self.student_finds_people else None
        return Models(
            teacher=teacher.scales() if teacher else [box_file] if box_file else [],
            student=student if self.student_finds_people else None,
            looks_closer=self.inputs.looks_closer(self.teacher.grid if self.teacher else (1, 1)),
            ball_detector=student if settings.ball else None,
            segmenter=Segmenter.load(taught) if taught and settings.masks else None,
            backbone=_load_backbone(settings.appearance),
            texture=Texture.load() if settings.appearance == COLOURS_AND_TEXTURE else None,
            number_reader=NumberReader.load() if settings.read_numbers else None,
        )

    @property
    def _is_untaught(self) -> bool:
        return self.lessons is not None and not (self.lessons.folder / MODEL_INFO).exists()


def choose_models(inputs: Inputs, detection_frames: int, progress: Progress) -> ModelChoice:
    """Decide which network does what."""
    settings, has_boxes = inputs.settings, inputs.box_file is not None
    _load_backbone(settings.appearance)  # so that a wrong name fails now, and not after the teaching
    if taught := _taught_folder(settings.detector):
        _check_outputs(info := ModelInfo.read(taught), settings)
        its_own = Teacher.of(info.teacher, info.tiles, inputs) if info.taught_frames and not has_boxes else None
        return ModelChoice(inputs, its_own, taught, not has_boxes)
    if has_boxes:
        teacher = Teacher.of(settings.detector, (1, 1), inputs)
    else:
        with stage(progress, "Sizing up the footage"):
            teacher = choose_teacher(inputs)
    pays = detection_frames * teacher.grid[0] * teacher.grid[1] > WORTH_TEACHING and not has_cuda()
    uses_student = not has_boxes and (settings.teach == "always" or (settings.teach == "auto" and pays))
    lessons = None
    if uses_student or settings.ball or settings.masks:
        lessons = Distillation(inputs, teacher, detection_frames, taught := inputs.folder / layout.DETECTOR)
        if not (taught / MODEL_INFO).exists():
            _download_for_teaching(settings)
    return ModelChoice(inputs, None if has_boxes else teacher, taught, uses_student, lessons)


def check_models(inputs: Inputs) -> None:
    """Fail now if a model that the settings name cannot be loaded."""
    settings = inputs.settings
    if taught := _taught_folder(settings.detector):
        _check_outputs(ModelInfo.read(taught), settings)
    elif inputs.box_file is None:
        Teacher.of(settings.detector, (1, 1), inputs).detector()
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


def _load_backbone(name: str) -> Describe | None:
    if name in BUILT_IN_APPEARANCES:
        return None
    from teamsheet.appearance.backbone import Backbone

    return Backbone.load(name).describe
