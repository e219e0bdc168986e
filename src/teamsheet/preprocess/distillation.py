"""Teaching the student from the match itself. The teacher's boxes are its labels, so it needs none from the user."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from teamsheet.base.arrays import Ints, Picture, spread
from teamsheet.base.progress import Progress, Tick, ticker
from teamsheet.detection import Detections, Detector
from teamsheet.detection.crowds import look_closer
from teamsheet.detection.detections import SURE_SCORE
from teamsheet.detection.mot_file import MotFile
from teamsheet.detection.scales import is_far_view
from teamsheet.detection.student.inference import Segmenter, Student
from teamsheet.detection.student.inputs import PIXELS, input_size, motion_map
from teamsheet.detection.student.model_info import ModelInfo
from teamsheet.detection.student.samples import TrainingSample, masked_crop
from teamsheet.detection.surface import Surface
from teamsheet.detection.tiles import tile_size
from teamsheet.preprocess.executors.executor import Executor, Lazy
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.sampling import SampledFrame, choose_frames, read_frames
from teamsheet.preprocess.teacher import Teacher
from teamsheet.runtime.child import run_in_child_with_progress
from teamsheet.video import Motion

if TYPE_CHECKING:
    from teamsheet.detection.student.sam import Sam

CLASSES = ["player", "ball"]
# These were set by hand on the benchmark clips. A longer match is worth more teaching.
SAMPLES = (50, 200)
"""The fewest and the most frames that the teacher labels."""
STEPS = (1000, 2500)
"""The fewest and the most training steps."""
_DETECTION_FRAMES_A_SAMPLE, _DETECTION_FRAMES_A_STEP = 30, 8
"""Between those limits, there is one sample, or one step, for this many of the match's detection frames."""
MASK_SAMPLES = 16
"""SAM gives masks on this many of the frames."""
_AUGMENTATION = 0.15
"""Little is needed, since the student will see the very footage that it learns from."""
_NO_BALL_SCORE, _SURE_BALL_SCORE = 0.8, 0.965
"""A ball of the teacher's is taught as background below the first score, and as the ball from the second on."""


class _Lesson(NamedTuple):
    samples: list[TrainingSample]
    is_far: bool


@dataclass(frozen=True, eq=False)
class Distillation:
    """A job that fills `folder` with a taught detector."""

    inputs: Inputs
    teacher: Teacher
    detection_frames: int
    """How many the match has."""
    folder: Path

    def run(self, executor: Executor, progress: Progress) -> None:
        """Each step that needs torch has a process of its own, so that its memory is free again for the next."""
        label, needs_torch = partial(self._label_frames, executor), executor.is_local and self.inputs.settings.masks
        samples = run_in_child_with_progress(label, progress) if needs_torch else label(progress)
        self.teacher.detector.unload()
        run_in_child_with_progress(partial(self._train, samples), progress)

    def _label_frames(self, executor: Executor, progress: Progress) -> dict[int, list[TrainingSample]]:
        """The training samples, by frame. Near views are left out if the student will sit them out."""
        allowed, settings = self.inputs.frames, self.inputs.settings
        if self._box_file:
            allowed = np.intersect1d(allowed, self._box_file.found.frames)
        count = int(np.clip(self.detection_frames // _DETECTION_FRAMES_A_SAMPLE, *SAMPLES))
        runs = choose_frames(self.inputs.footage, count, allowed)
        frames = np.concatenate(runs)
        with_masks = frames[spread(len(frames), MASK_SAMPLES if settings.masks else 0)]
        job = partial(self._label_run, Lazy(_load_sam), with_masks)
        labelled = executor.map(job, runs, ticker(progress, "Asking the teacher", len(frames)))
        progress("Asking the teacher", len(frames), len(frames))
        lessons = {frame: lesson for run in labelled for frame, lesson in run.items()}
        far = {frame: lesson for frame, lesson in lessons.items() if lesson.is_far}
        sits_out = self.teacher.takes_shortcuts and settings.spot_checks and not (settings.ball or settings.masks)
        return {frame: lesson.samples for frame, lesson in (far if far and sits_out else lessons).items()}

    def _train(self, samples: dict[int, list[TrainingSample]], progress: Progress) -> None:
        from teamsheet.detection.student.training import TrainConfig, train
        from teamsheet.detection.student.weights import save

        settings = self.inputs.settings
        steps = settings.teaching_steps or int(np.clip(self.detection_frames // _DETECTION_FRAMES_A_STEP, *STEPS))
        config = TrainConfig(steps, _AUGMENTATION, tune_trunk=False)
        every = [sample for own in samples.values() for sample in own]
        network = train(every, len(CLASSES), config, progress)
        info = ModelInfo(
            classes=CLASSES,
            pixels=self._pixels,
            motion=settings.motion_input,
            masks=any(sample.masked_crops for sample in every),
            taught_frames=list(samples),
            teacher=settings.detector,
            tiles=self.teacher.grid,
        )
        save(network, info, self.folder)
        # Loading converts the networks for OpenVINO and caches them, which is quickest while torch is imported.
        Student.load(self.folder, self.inputs.footage.size, self.inputs.footage.fps)
        if info.masks:
            Segmenter.load(self.folder)

    @property
    def _pixels(self) -> int:
        """The size of the student's input. If the teacher's tiles magnify the picture, this grows by as much."""
        size = self.inputs.footage.size
        return round(PIXELS * np.prod(size) / np.prod(tile_size(size, self.teacher.grid)))

    @property
    def _box_file(self) -> MotFile | None:
        """The user's box file, if it can be the teacher. It cannot if the ball is wanted, since it has none."""
        return None if self.inputs.settings.ball else self.inputs.box_file

    def _label_run(self, sam: Lazy[Sam], with_masks: Ints, run: Ints, tick: Tick) -> dict[int, _Lesson]:
        lessons = {}
        for frame in read_frames(self.inputs.footage, run):
            found, closer = self._ask(self._box_file or self.teacher.detector(), frame)
            sample = self._sample(frame.picture, frame.motion, found)
            if frame.number in with_masks and len(boxes := found.boxes[found.scores > SURE_SCORE]):
                masked = zip(sam()(frame.picture, boxes), boxes, strict=True)
                sample = replace(sample, masked_crops=[masked_crop(frame.picture, *both) for both in masked])
            lessons[frame.number] = _Lesson([sample, *closer], is_far_view(found, frame.picture))
            tick()
        return lessons

    def _ask(self, teacher: Detector, frame: SampledFrame) -> tuple[Detections, list[TrainingSample]]:
        """The teacher's boxes. If it takes a closer look, that is a sample too, since the student will take one."""
        found, closer = teacher(frame.picture, frame.number), list[TrainingSample]()

        def search(part: Picture) -> Detections:
            near = teacher(part, frame.number)
            closer.append(self._sample(part, None, near))
            return near

        if self.inputs.looks_closer(self.teacher.grid):
            found = look_closer(found, frame.picture, search, has_queries=True)
        return found, closer

    def _sample(self, picture: Picture, motion: Motion | None, found: Detections) -> TrainingSample:
        footage, with_motion = self.inputs.footage, self.inputs.settings.motion_input
        size = input_size(footage.size, self._pixels)
        balls = found.balls[np.argsort(-found.balls[:, 4])[:1]]  # a match has only one
        balls = balls[balls[:, 4] > _NO_BALL_SCORE]
        # The student is small, and a stand would use up what it can learn. So spectators are neither taught nor denied.
        is_taught = (found.scores > SURE_SCORE) & ~Surface.find(picture, found).off_field
        return TrainingSample(
            jpeg=TrainingSample.compress(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)),
            motion=motion_map(motion, footage.size, size, footage.fps) if with_motion else None,
            boxes=np.concatenate([found.boxes, balls[:, :4]]) * np.tile(np.divide(size, picture.shape[1::-1]), 2),
            classes=np.repeat([0, 1], [len(found.boxes), len(balls)]),
            sure=np.r_[is_taught, balls[:, 4] > _SURE_BALL_SCORE],
        )


def _load_sam() -> Sam:
    from teamsheet.detection.student.sam import Sam

    return Sam()
