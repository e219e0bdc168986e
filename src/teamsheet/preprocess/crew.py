"""Choosing, teaching and loading the networks that a match needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from teamsheet.appearance import Cutout
from teamsheet.appearance.device import has_cuda
from teamsheet.appearance.hub import MASK_TEACHER, STUDENT_TRUNK, download
from teamsheet.match import Settings, TeamsheetError, layout
from teamsheet.match.arrays import Floats
from teamsheet.match.files import write_text
from teamsheet.match.progress import Progress, stage
from teamsheet.match.timeline import frames_in
from teamsheet.preprocess.apart import run_apart
from teamsheet.preprocess.detectors import Detector, Grid, load_detector
from teamsheet.preprocess.detectors.crowds import CloserLook
from teamsheet.preprocess.detectors.detections import is_ball
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.tiles import choose_grid
from teamsheet.preprocess.sampling import choose_samples, read_samples
from teamsheet.preprocess.student.taught import CARD, Card, Outliner, Student
from teamsheet.preprocess.student.teaching import Teaching
from teamsheet.preprocess.workers import Lazy, Workers
from teamsheet.video import Footage

WORTH_TEACHING = 700
"""Passes of the teacher. On two cores teaching breaks even at about 600, and on more cores later."""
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


def assemble_crew(
    footage: Footage,
    settings: Settings,
    given: MotFile | None,
    looks: int,
    folder: Path,
    workers: Workers,
    progress: Progress,
) -> Lazy[Crew]:
    """Decide who does what, and teach if need be. `looks` is how many frames are to be searched."""
    _load_describer(settings.appearance)  # which would otherwise fail only after the teaching
    taught = _taught_folder(settings.detector)
    grid: Grid = (1, 1)
    if taught:
        card = Card.read(taught)
        _check_skills(card, settings)
        studying, teacher = not given, Settings().detector if card.taught_frames else None
    else:
        teacher = settings.detector
        if not given:
            with stage(progress, "Sizing up the footage"):
                size_up = partial(_grid, footage, settings, folder / layout.CHUNKS / "tiles.txt")
                grid = run_apart(size_up, progress) if looks > WORTH_TEACHING else size_up(progress)
        repays = looks * grid[0] * grid[1] > WORTH_TEACHING and not has_cuda()
        studying = not given and (settings.teach == "always" or (settings.teach == "auto" and repays))
        if studying or settings.ball or settings.masks:
            taught = folder / layout.DETECTOR
            if not (taught / CARD).exists():
                _download_for_teaching(settings)
                Teaching(footage, settings, grid, given, looks, taught)(workers, progress)
            if settings.masks and not Card.read(taught).masks:
                raise TeamsheetError("Nobody was found to learn masks from.")
    if given or (studying and not settings.spot_checks):
        teacher = None
    return Lazy(partial(_load, footage.size, footage.fps, settings, given, teacher, grid, taught, studying))


def _load(
    size: tuple[int, int],
    fps: float,
    settings: Settings,
    given: MotFile | None,
    teacher_name: str | None,
    grid: Grid,
    taught: Path | None,
    studying: bool,
) -> Crew:
    student = Student.load(taught, size, fps) if taught and (studying or settings.ball) else None
    teacher: Detector | None = given
    if teacher_name:
        teacher = load_detector(teacher_name, size, grid)
        if settings.closer_look and grid == (1, 1) and not studying:
            teacher = CloserLook(teacher)
    return Crew(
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
    if not taught and (settings.teach == "always" or settings.ball or settings.masks):
        _download_for_teaching(settings)
    _load_describer(settings.appearance)


def _download_for_teaching(settings: Settings) -> None:
    """Now, and not after the teacher has labelled its frames."""
    for name in (STUDENT_TRUNK, *[MASK_TEACHER] * settings.masks):
        download(name)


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


def _grid(footage: Footage, settings: Settings, memo: Path, progress: Progress) -> Grid:
    if settings.tiles != "auto":
        text = settings.tiles
    elif memo.exists():
        text = memo.read_text()
    else:
        runs = choose_samples(footage, _PROBES, frames_in(footage.times, settings.ranges))
        pictures = [sample.picture for run in runs for sample in read_samples(footage, run)]
        grid = choose_grid(pictures, lambda grid: load_detector(settings.detector, footage.size, grid))
        write_text(memo, text := "{}x{}".format(*grid))
    columns, rows = map(int, text.split("x"))
    return columns, rows


def _load_describer(name: str) -> Callable[[Sequence[Cutout]], Floats] | None:
    if name == "colours":
        return None
    from teamsheet.appearance.backbone import Backbone

    return Backbone.load(name).describe
