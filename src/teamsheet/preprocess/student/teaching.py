"""Teaching the student from the match itself, with no labels."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from teamsheet.match import Settings
from teamsheet.match.arrays import spread
from teamsheet.match.progress import Progress
from teamsheet.match.timeline import frames_in
from teamsheet.preprocess.apart import run_apart
from teamsheet.preprocess.detectors import Detections, Detector, Grid, load_detector
from teamsheet.preprocess.detectors.detections import SURE_SCORE
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.runtime import cores
from teamsheet.preprocess.detectors.tiles import tile_size
from teamsheet.preprocess.sampling import Sample, sample_frames
from teamsheet.preprocess.student.inputs import PIXELS, input_size, motion_map
from teamsheet.preprocess.student.lessons import Lesson, outline
from teamsheet.preprocess.student.taught import Card, Outliner, Student
from teamsheet.video import Footage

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

    def __call__(self, progress: Progress) -> None:
        """Each step has a process of its own, so that a long match needs no more memory than a short one."""
        lessons, frames = run_apart(self._prepare, progress)
        run_apart(partial(self._train, lessons, frames), progress)
        run_apart(self._convert, progress)

    def _train(self, lessons: list[Lesson], frames: list[int], progress: Progress) -> None:
        from teamsheet.preprocess.student.storage import save
        from teamsheet.preprocess.student.training import Course, train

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

    def _prepare(self, progress: Progress) -> tuple[list[Lesson], list[int]]:
        own_boxes = self.given is not None and not self.settings.ball
        teacher: Detector = (
            self.given
            if self.given and own_boxes
            else load_detector(self.settings.detector, self.footage.size, self.grid)
        )
        count = int(np.clip(self.looks // 30, *LESSONS))
        allowed = frames_in(self.footage.times, self.settings.ranges)
        if self.given and own_boxes:
            allowed = np.intersect1d(allowed, self.given.found.frames)
        samples = sample_frames(self.footage, count, allowed)
        with_masks = set(spread(count, MASK_LESSONS).tolist()) if self.settings.masks else set()
        if with_masks:
            from teamsheet.preprocess.student.sam import Sam

            sam, with_masks = Sam(), with_masks | {0}
        lessons: list[Lesson] = []
        frames = []
        with ThreadPoolExecutor(cores()) as pool:
            while batch := list(islice(samples, cores())):
                found: Iterable[Detections] = pool.map(lambda sample: teacher(sample.picture, sample.frame), batch)
                for sample, detections in zip(batch, found, strict=True):
                    lesson = self._lesson(sample, detections)
                    if len(lessons) in with_masks and len(boxes := detections.boxes[detections.scores > SURE_SCORE]):
                        masks = sam(sample.picture, boxes)
                        lesson = replace(
                            lesson, outlines=[outline(sample.picture, *both) for both in zip(masks, boxes, strict=True)]
                        )
                    lessons.append(lesson)
                    frames.append(sample.frame)
                    progress("Asking the teacher", len(lessons), count)
        progress("Asking the teacher", count, count)
        return lessons, frames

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
