"""Teaching the student from the match itself, with no labels."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from teamsheet.match import Settings
from teamsheet.match.arrays import Ints, spread
from teamsheet.match.progress import Progress, Tick, ticker
from teamsheet.match.timeline import frames_in
from teamsheet.preprocess.apart import run_apart
from teamsheet.preprocess.detectors import Detections, Detector, Grid, load_detector
from teamsheet.preprocess.detectors.detections import SURE_SCORE
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.tiles import tile_size
from teamsheet.preprocess.sampling import Sample, choose_samples, read_samples
from teamsheet.preprocess.student.inputs import PIXELS, input_size, motion_map
from teamsheet.preprocess.student.lessons import Lesson, outline
from teamsheet.preprocess.student.taught import Card, Outliner, Student
from teamsheet.preprocess.workers import Lazy, Workers, on_own_cores
from teamsheet.video import Footage

if TYPE_CHECKING:
    from teamsheet.preprocess.student.sam import Sam

CLASSES = ["player", "ball"]
LESSONS = (50, 200)
"""For a clip, and at most."""
STEPS = (1000, 2500)
MASK_LESSONS = 16
_BALL_SCORES = (0.8, 0.965)
"""Below the first, what the teacher calls a ball is taught as none; from the second, as the ball."""


@dataclass(frozen=True, eq=False)
class Teaching:
    """A job that fills `folder` with a taught detector."""

    footage: Footage
    settings: Settings
    grid: Grid
    given: MotFile | None
    looks: int
    """How many frames the match has to detect on. A longer match is worth more teaching."""
    folder: Path

    def __call__(self, workers: Workers, progress: Progress) -> None:
        """Each step has a process of its own, so that a long match needs no more memory than a short one."""
        prepare = partial(self._prepare, workers)
        lessons = run_apart(prepare, progress) if workers is on_own_cores else prepare(progress)
        run_apart(partial(self._train, lessons), progress)
        run_apart(self._convert, progress)

    def _train(self, by_frame: dict[int, Lesson], progress: Progress) -> None:
        from teamsheet.preprocess.student.storage import save
        from teamsheet.preprocess.student.training import Course, train

        frames, lessons = list(by_frame), list(by_frame.values())
        steps = self.settings.teaching_steps or int(np.clip(self.looks // 8, *STEPS))
        network = train(lessons, len(CLASSES), Course(steps, variety=0.15, tune_trunk=False), progress)
        masks = any(lesson.outlines for lesson in lessons)
        motion = self.settings.motion_input
        save(
            network,
            Card(classes=CLASSES, pixels=self._pixels, motion=motion, masks=masks, taught_frames=frames),
            self.folder,
        )

    def _convert(self, progress: Progress) -> None:
        """Fill the cache of converted networks, which takes torch."""
        Student.load(self.folder, self.footage.size, self.footage.fps)
        if Card.read(self.folder).masks:
            Outliner.load(self.folder)

    @property
    def _pixels(self) -> int:
        """The student sees the picture as much larger as the teacher's tiles make it."""
        size = self.footage.size
        return round(PIXELS * np.prod(size) / np.prod(tile_size(size, self.grid)))

    def _prepare(self, workers: Workers, progress: Progress) -> dict[int, Lesson]:
        """The lessons, by frame."""
        allowed = frames_in(self.footage.times, self.settings.ranges)
        if self._own_boxes:
            allowed = np.intersect1d(allowed, self._own_boxes.found.frames)
        runs = choose_samples(self.footage, int(np.clip(self.looks // 30, *LESSONS)), allowed)
        frames = np.concatenate(runs)
        with_masks = frames[spread(len(frames), MASK_LESSONS if self.settings.masks else 0)]
        job = partial(self._ask, Lazy(self._load_teacher), Lazy(_load_sam), with_masks)
        answers = workers(job, runs, ticker(progress, "Asking the teacher", len(frames)))
        progress("Asking the teacher", len(frames), len(frames))
        return {frame: lesson for answer in answers for frame, lesson in answer.items()}

    @property
    def _own_boxes(self) -> MotFile | None:
        """A box file can teach all but the ball."""
        return None if self.settings.ball else self.given

    def _load_teacher(self) -> Detector:
        return self._own_boxes or load_detector(self.settings.detector, self.footage.size, self.grid)

    def _ask(
        self, teacher: Lazy[Detector], sam: "Lazy[Sam]", with_masks: Ints, run: Ints, tick: Tick
    ) -> dict[int, Lesson]:
        lessons = {}
        for sample in read_samples(self.footage, run):
            found = teacher()(sample.picture, sample.frame)
            lesson = self._lesson(sample, found)
            if sample.frame in with_masks and len(boxes := found.boxes[found.scores > SURE_SCORE]):
                masked = zip(sam()(sample.picture, boxes), boxes, strict=True)
                lesson = replace(lesson, outlines=[outline(sample.picture, *both) for both in masked])
            lessons[sample.frame] = lesson
            tick()
        return lessons

    def _lesson(self, sample: Sample, found: Detections) -> Lesson:
        source = self.footage.size
        size = input_size(source, self._pixels)
        balls = found.balls[np.argsort(-found.balls[:, 4])[:1]]  # a match has one
        balls = balls[balls[:, 4] > _BALL_SCORES[0]]
        return Lesson(
            Lesson.compress(cv2.resize(sample.picture, size, interpolation=cv2.INTER_AREA)),
            motion_map(sample.motion, source, size, self.footage.fps) if self.settings.motion_input else None,
            np.concatenate([found.boxes, balls[:, :4]]) * np.tile(np.divide(size, source), 2),
            np.repeat([0, 1], [len(found.boxes), len(balls)]),
            np.r_[found.scores > SURE_SCORE, balls[:, 4] > _BALL_SCORES[1]],
        )


def _load_sam() -> "Sam":
    from teamsheet.preprocess.student.sam import Sam

    return Sam()
