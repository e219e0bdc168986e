"""The one pass over a chunk's pixels. It writes the working copy, and finds the motion, the shots and the people."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from teamsheet.appearance import describe_colours
from teamsheet.appearance.extent import body_extents
from teamsheet.base.arrays import Bools, Floats, Ints, Picture
from teamsheet.base.boxes import areas, intersection
from teamsheet.base.cutouts import Cutout
from teamsheet.base.progress import Tick
from teamsheet.detection import Detections
from teamsheet.detection.scales import ScaledTeacher
from teamsheet.detection.spot_checks import SpotCheckedDetector
from teamsheet.detection.surface import Surface
from teamsheet.preprocess.models import Models
from teamsheet.preprocess.plan import Chunk
from teamsheet.preprocess.shots import FrameTraits
from teamsheet.preprocess.task_pictures import shrink_scene
from teamsheet.tracking.frame_detections import FrameDetections
from teamsheet.video import Footage, Motion, WorkingCopy, to_picture
from teamsheet.video.graphics import Graphic, shown_graphics
from teamsheet.video.shot_changes import CONTEXT_SECONDS, THUMBNAIL_SIZE, ShotChange, ShotFinder

_ON_GRAPHIC_SHARE = 0.8
"""A box that a score graphic covers this much of is a badge or a portrait on it, and not a person. Set by hand."""


@dataclass(eq=False)
class ChunkObservations:
    """All that is kept of a chunk's frames. An index counts from the chunk's first frame."""

    first: int
    size: tuple[int, int]
    fps: float
    times: Floats
    motions: list[Motion] = field(default_factory=list)
    shot_changes: list[ShotChange] = field(default_factory=list)
    """By index. The last may lie a little beyond the chunk."""
    lost: list[int] = field(default_factory=list)
    """The index of each frame that could not be decoded."""
    detections: list[FrameDetections] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)
    """One for each detection, frame after frame."""
    extents_by_frame: list[Floats] = field(default_factory=list)
    """For each detection frame, which part of the body each box shows."""
    covered: list[Bools] = field(default_factory=list)
    """For each detection frame, whether another box or a graphic touches each box."""
    traits: list[FrameTraits] = field(default_factory=list)
    scenes: dict[int, Picture] = field(default_factory=dict)
    """A small picture of each detection frame, by index."""
    balls: list[Floats] = field(default_factory=list)
    """Rows of the match's frame, box and score."""
    teacher_frames: list[int] = field(default_factory=list)

    @property
    def last_index(self) -> int:
        return len(self.times) - 1

    @property
    def cuts(self) -> Ints:
        """The index of each frame that starts a shot."""
        return np.array([each.frame for each in self.shot_changes if 0 < each.frame <= self.last_index], np.int64)

    @property
    def camera_steps(self) -> Floats:
        """Vectors across a cut mean nothing, so the camera is taken to stand still there."""
        steps = np.stack([motion.camera for motion in self.motions])
        steps[self.cuts] = 1, 0, 0
        return steps

    @cached_property
    def indices(self) -> Ints:
        """Each detection's frame. Like the arrays below, it is in the order of `cutouts`."""
        return np.array([found.index for found in self.detections for _ in found.boxes], np.int64)

    @cached_property
    def boxes(self) -> Floats:
        return np.concatenate([np.empty((0, 4)), *(found.boxes for found in self.detections)])

    @cached_property
    def extents(self) -> Floats:
        return np.concatenate([np.empty((0, 2)), *self.extents_by_frame])

    @cached_property
    def off_field(self) -> Bools:
        return np.concatenate([np.empty(0, bool), *(found.off_field for found in self.detections)])

    @cached_property
    def scores(self) -> Floats:
        return np.concatenate([np.empty(0), *(found.scores for found in self.detections)])


@dataclass(frozen=True, eq=False)
class FramePass:
    footage: Footage
    models: Models
    graphics: Sequence[Graphic]

    def run(self, chunk: Chunk, copy: Path, tick: Tick) -> ChunkObservations:
        """`copy` is where the chunk's part of the working copy goes."""
        footage, models, shots = self.footage, self.models, ShotFinder()
        teacher = ScaledTeacher(models.teacher, models.looks_closer) if models.teacher else None
        detect = SpotCheckedDetector(teacher, models.student, models.looks_closer)
        seen = ChunkObservations(chunk.first, footage.size, footage.fps, footage.times[chunk.first - 1 : chunk.last])
        wanted = set((chunk.detection_frames - chunk.first).tolist())
        last = min(chunk.last + round(CONTEXT_SECONDS * footage.fps) * chunk.is_continued, len(footage))
        with WorkingCopy(copy, footage) as working:
            for index, (frame, lost) in enumerate(footage.frames(chunk.first, last)):
                small = working.convert(frame)
                if shots.add(to_picture(small, THUMBNAIL_SIZE)):
                    detect.new_shot()
                if index > seen.last_index:  # only to see how a transition at the chunk's end comes out
                    continue
                seen.motions.append(motion := working.add(small, seen.times[index] - seen.times[0]))
                if lost:
                    seen.lost.append(index)
                elif index in wanted:
                    picture = to_picture(frame, footage.size)
                    self._keep(seen, index, picture, detect(picture, chunk.first + index, motion))
                if models.ball_detector and not lost:
                    balls = models.ball_detector.find_balls(to_picture(frame, models.ball_detector.size), motion)
                    seen.balls.append(np.column_stack([np.full(len(balls), chunk.first + index), balls]))
                tick()
        seen.shot_changes = [change for change in shots.changes(footage.fps) if change.start <= seen.last_index]
        seen.teacher_frames = detect.teacher_frames
        return seen

    def _keep(self, seen: ChunkObservations, index: int, picture: Picture, found: Detections) -> None:
        shown = shown_graphics(self.graphics, picture)
        graphics = np.array([graphic.box for graphic in shown]).reshape(-1, 4)
        under_graphic = intersection(found.boxes[:, None], graphics).sum(axis=1) / areas(found.boxes)
        found = found.take(under_graphic < _ON_GRAPHIC_SHARE)
        surface, cutouts = Surface.find(picture, found), [Cutout.of(picture, box, graphics) for box in found.boxes]
        colours = describe_colours(cutouts)
        seen.detections.append(
            FrameDetections(index, found.boxes, found.scores, found.roles, surface.off_field, colours)
        )
        seen.cutouts += cutouts
        seen.extents_by_frame.append(body_extents(found.boxes, len(picture), graphics))
        seen.covered.append((intersection(found.boxes[:, None], np.r_[found.boxes, graphics]) > 0).sum(axis=1) > 1)
        seen.scenes[index] = scene = shrink_scene(picture)
        has_score = bool(shown) and shown[0] is self.graphics[0]
        seen.traits.append(FrameTraits.of_frame(seen.first + index, scene, len(picture), found, surface, has_score))
