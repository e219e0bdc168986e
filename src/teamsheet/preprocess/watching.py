"""The one pass over a chunk's pixels: the working copy, motion, cuts and detections."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np

from teamsheet.appearance import Cutout, describe_colours
from teamsheet.match.arrays import Floats, Ints, Picture
from teamsheet.match.progress import Tick
from teamsheet.preprocess.crew import Crew
from teamsheet.preprocess.pictures import thumbnail
from teamsheet.preprocess.plan import Chunk
from teamsheet.preprocess.scouting import Scout
from teamsheet.video import Footage, Motion, WorkingCopy, to_picture

CUT_NOVELTY = 0.3
"""A frame starts a new shot if this much more of it is new than of the frames before."""


@dataclass(frozen=True, eq=False)
class Look:
    """What the detector found on one frame."""

    index: int
    """Of the frame, within its chunk."""
    boxes: Floats
    scores: Floats
    roles: Ints
    colours: Floats


@dataclass(eq=False)
class Watched:
    """All that is kept of a chunk's frames. Indices count from the chunk's first frame."""

    times: Floats
    teacher_frames: list[int]
    motions: list[Motion] = field(default_factory=list)
    cuts: list[int] = field(default_factory=list)
    lost: list[int] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)
    """One for each detection, look after look."""
    scenes: dict[int, Picture] = field(default_factory=dict)
    """A small picture of each look's frame."""
    balls: list[Floats] = field(default_factory=list)
    """Rows of the match's frame, box and score."""


def watch(footage: Footage, chunk: Chunk, crew: Crew, copy: Path, tick: Tick) -> Watched:
    scout = Scout(crew.teacher, crew.student)
    seen = Watched(footage.times[chunk.first - 1 : chunk.last], scout.asked)
    looks = set((chunk.looks - chunk.first).tolist())
    with WorkingCopy(copy, footage) as working:
        for index, (frame, lost) in enumerate(footage.frames(chunk.first, chunk.last)):
            motion = working.add(frame, seen.times[index] - seen.times[0])
            usual = median([earlier.novelty for earlier in seen.motions[1:][-5:]] or [0.15])
            if index and motion.novelty > usual + CUT_NOVELTY:
                seen.cuts.append(index)
                scout.new_shot()
            seen.motions.append(motion)
            if lost:
                seen.lost.append(index)
            elif index in looks:
                picture = to_picture(frame, footage.size)
                found = scout(picture, chunk.first + index, motion)
                cutouts = [Cutout.of(picture, box) for box in found.boxes]
                seen.looks.append(Look(index, found.boxes, found.scores, found.roles, describe_colours(cutouts)))
                seen.cutouts += cutouts
                seen.scenes[index] = thumbnail(picture)
            if crew.ball_finder and not lost:
                balls = crew.ball_finder.find_balls(to_picture(frame, crew.ball_finder.size), motion)
                seen.balls.append(np.column_stack([np.full(len(balls), chunk.first + index), balls]))
            tick()
    return seen
