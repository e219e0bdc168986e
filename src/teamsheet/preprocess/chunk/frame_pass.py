"""The one pass over a chunk's pixels. It writes the working copy, and finds the motion, the cuts and the people."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np

from teamsheet.appearance import describe_colours
from teamsheet.base.arrays import Floats, Ints, Picture
from teamsheet.base.cutouts import Cutout
from teamsheet.base.progress import Tick
from teamsheet.detection.spot_checks import SpotCheckedDetector
from teamsheet.preprocess.models import Models
from teamsheet.preprocess.plan import Chunk
from teamsheet.preprocess.task_pictures import shrink_scene
from teamsheet.tracking.frame_detections import FrameDetections
from teamsheet.video import Footage, Motion, WorkingCopy, to_picture

# These were set by hand on the benchmark clips.
_CUT_NOVELTY = 0.3
"""A frame starts a new shot if the share of it that no vector explains is this much higher than usual."""
_USUAL_FRAMES = 5
"""The usual share is the median over this many frames before."""
_FIRST_USUAL_NOVELTY = 0.15
"""What is taken for the usual share at the start of a chunk."""


@dataclass(eq=False)
class ChunkObservations:
    """All that is kept of a chunk's frames. An index counts from the chunk's first frame."""

    first: int
    size: tuple[int, int]
    times: Floats
    motions: list[Motion] = field(default_factory=list)
    cuts: list[int] = field(default_factory=list)
    """The index of each frame that starts a shot."""
    lost: list[int] = field(default_factory=list)
    """The index of each frame that could not be decoded."""
    detections: list[FrameDetections] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)
    """One for each detection, frame after frame."""
    scenes: dict[int, Picture] = field(default_factory=dict)
    """A small picture of each detection frame, by index."""
    balls: list[Floats] = field(default_factory=list)
    """Rows of the match's frame, box and score."""
    teacher_frames: list[int] = field(default_factory=list)

    @property
    def last_index(self) -> int:
        return len(self.times) - 1

    @property
    def camera_steps(self) -> Floats:
        return np.stack([motion.camera for motion in self.motions])

    @cached_property
    def indices(self) -> Ints:
        """Each detection's frame. Like `boxes` and `scores`, it is in the order of `cutouts`."""
        return np.array([found.index for found in self.detections for _ in found.boxes], np.int64)

    @cached_property
    def boxes(self) -> Floats:
        return np.concatenate([np.empty((0, 4)), *(found.boxes for found in self.detections)])

    @cached_property
    def scores(self) -> Floats:
        return np.concatenate([np.empty(0), *(found.scores for found in self.detections)])


def observe_chunk(footage: Footage, chunk: Chunk, models: Models, copy: Path, tick: Tick) -> ChunkObservations:
    """`copy` is where the chunk's part of the working copy goes."""
    detect = SpotCheckedDetector(models.teacher, models.student)
    seen = ChunkObservations(chunk.first, footage.size, footage.times[chunk.first - 1 : chunk.last])
    wanted = set((chunk.detection_frames - chunk.first).tolist())
    with WorkingCopy(copy, footage) as working:
        for index, (frame, lost) in enumerate(footage.frames(chunk.first, chunk.last)):
            motion = working.add(frame, seen.times[index] - seen.times[0])
            if index and _is_cut(motion, seen.motions[1:]):
                seen.cuts.append(index)
                detect.new_shot()
            seen.motions.append(motion)
            if lost:
                seen.lost.append(index)
            elif index in wanted:
                picture = to_picture(frame, footage.size)
                found = detect(picture, chunk.first + index, motion)
                cutouts = [Cutout.of(picture, box) for box in found.boxes]
                colours = describe_colours(cutouts)
                seen.detections.append(FrameDetections(index, found.boxes, found.scores, found.roles, colours))
                seen.cutouts += cutouts
                seen.scenes[index] = shrink_scene(picture)
            if models.ball_detector and not lost:
                balls = models.ball_detector.find_balls(to_picture(frame, models.ball_detector.size), motion)
                seen.balls.append(np.column_stack([np.full(len(balls), chunk.first + index), balls]))
            tick()
    seen.teacher_frames = detect.teacher_frames
    return seen


def _is_cut(motion: Motion, before: list[Motion]) -> bool:
    usual = median([earlier.novelty for earlier in before[-_USUAL_FRAMES:]] or [_FIRST_USUAL_NOVELTY])
    return motion.novelty > usual + _CUT_NOVELTY
