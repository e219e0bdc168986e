"""Choosing, teaching and loading the networks that a match needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamsheet.appearance import Cutout
from teamsheet.match import Settings, TeamsheetError
from teamsheet.match import folder as layout
from teamsheet.match.arrays import Floats
from teamsheet.match.files import write_text
from teamsheet.match.progress import Progress, stage
from teamsheet.match.timeline import frames_in
from teamsheet.preprocess.detectors import Detector, Grid, load_detector
from teamsheet.preprocess.detectors.crowds import CloserLook
from teamsheet.preprocess.detectors.detections import is_ball
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.runtime import has_cuda
from teamsheet.preprocess.detectors.tiles import choose_grid
from teamsheet.preprocess.sampling import sample_frames
from teamsheet.preprocess.student.taught import CARD, Card, Outliner, Student
from teamsheet.preprocess.student.teaching import Teaching
from teamsheet.video import Footage

WORTH_TEACHING = 600
"""Passes of the teacher. On a CPU, teaching costs about 300, and the student saves three quarters of each."""
_PROBES = 3


@dataclass(frozen=True, eq=False)
class Crew:
    teacher: Detector | None
    """Finds the people or, beside a student, checks on it."""
    student: Student | None
    """Finds the people."""
    ball_finder: Student | None
    outliner: Outliner | None
    describe: Callable[[Sequence[Cutout]], Floats] | None
    """None if the features are the colours."""

    @classmethod
    def assemble(
        cls, footage: Footage, settings: Settings, given: MotFile | None, looks: int, folder: Path, progress: Progress
    ) -> "Crew":
        """`looks` is how many frames are to be searched, and `folder` is the match's."""
        taught = _taught_folder(settings.detector)
        grid: Grid = (1, 1)
        if taught:
            card = Card.read(taught)
            _check_skills(card, settings)
            studying, teacher_name = True, Settings().detector if card.taught_frames else None
        else:
            teacher_name = settings.detector
            if not given:
                with stage(progress, "Sizing up the footage"):
                    grid = _grid(footage, settings, folder / layout.CHUNKS / "tiles.txt")
            repays = looks * grid[0] * grid[1] > WORTH_TEACHING and not has_cuda()
            studying = settings.teach == "always" or (settings.teach == "auto" and repays)
            if (studying and not given) or settings.ball or settings.masks:
                taught = folder / layout.DETECTOR
                if not (taught / CARD).exists():
                    Teaching(footage, settings, grid, given, looks, taught)(progress)
                if settings.masks and not Card.read(taught).masks:
                    raise TeamsheetError("Nobody was found to learn masks from.")
        with stage(progress, "Loading models"):
            studying = studying and not given
            student = (
                Student.load(taught, footage.size, footage.fps) if taught and (studying or settings.ball) else None
            )
            teacher: Detector | None = given
            if teacher_name and not given and (settings.spot_checks or not studying):
                teacher = load_detector(teacher_name, footage.size, grid)
                if settings.closer_look and grid == (1, 1) and not studying:
                    teacher = CloserLook(teacher)
            return cls(
                teacher,
                student if studying else None,
                student if settings.ball else None,
                Outliner.load(taught) if taught and settings.masks else None,
                _load_describer(settings.appearance),
            )


def check_models(settings: Settings, size: tuple[int, int], has_boxes: bool) -> None:
    """Fail now if a model that the settings name cannot be had."""
    if taught := _taught_folder(settings.detector):
        _check_skills(Card.read(taught), settings)
    elif not has_boxes:
        load_detector(settings.detector, size)
    _load_describer(settings.appearance)


def _taught_folder(name: str) -> Path | None:
    """A taught detector's own folder, or a match folder that has one."""
    if Path(name, layout.MANIFEST).exists() and not Path(name, layout.DETECTOR, CARD).exists():
        raise TeamsheetError(f"{name} has no taught detector: its video was short. Make one with --set teach=always.")
    return next((folder for folder in (Path(name), Path(name, layout.DETECTOR)) if (folder / CARD).is_file()), None)


def _check_skills(card: Card, settings: Settings) -> None:
    if settings.masks and not card.masks:
        raise TeamsheetError(f"{settings.detector} was not taught masks. Leave out --masks, or --detector.")
    if settings.ball and not any(map(is_ball, card.classes)):
        raise TeamsheetError(f"{settings.detector} has no class for the ball. Leave out --ball, or --detector.")


def _grid(footage: Footage, settings: Settings, memo: Path) -> Grid:
    if settings.tiles != "auto":
        text = settings.tiles
    elif memo.exists():
        text = memo.read_text()
    else:
        pictures = [
            sample.picture for sample in sample_frames(footage, _PROBES, frames_in(footage.times, settings.ranges))
        ]
        grid = choose_grid(pictures, lambda grid: load_detector(settings.detector, footage.size, grid))
        memo.parent.mkdir(exist_ok=True)
        write_text(memo, text := "{}x{}".format(*grid))
    columns, rows = map(int, text.split("x"))
    return columns, rows


def _load_describer(name: str) -> Callable[[Sequence[Cutout]], Floats] | None:
    if name == "colours":
        return None
    from teamsheet.appearance.backbone import Backbone

    return Backbone.load(name).describe
