"""The one pass over a chunk's pixels: the working copy, motion, cuts and detections."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from teamsheet.appearance import Cutout, describe_colours
from teamsheet.match.arrays import Floats, Picture
from teamsheet.preprocess.detectors import Detector
from teamsheet.preprocess.pictures import thumbnail
from teamsheet.preprocess.plan import Chunk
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
    colours: Floats


@dataclass(eq=False)
class Watched:
    """All that is kept of a chunk's frames. Indices count from the chunk's first frame."""

    times: Floats
    motions: list[Motion] = field(default_factory=list)
    cuts: list[int] = field(default_factory=list)
    lost: list[int] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)
    """One for each detection, look after look."""
    scenes: dict[int, Picture] = field(default_factory=dict)
    """A small picture of each look's frame."""


def watch(footage: Footage, chunk: Chunk, detector: Detector, copy: Path, tick: Callable[[], None]) -> Watched:
    seen = Watched(footage.times[chunk.first - 1 : chunk.last])
    looks = set((chunk.looks - chunk.first).tolist())
    with WorkingCopy(copy, footage.size, footage.fps) as working:
        for index, (frame, lost) in enumerate(footage.frames(chunk.first, chunk.last)):
            field = working.add(frame, seen.times[index] - seen.times[0])
            motion = Motion.measure(field, footage.size[0] / working.size[0])
            usual = median([earlier.novelty for earlier in seen.motions[1:][-5:]] or [0.15])
            if index and motion.novelty > usual + CUT_NOVELTY:
                seen.cuts.append(index)
            seen.motions.append(motion)
            if lost:
                seen.lost.append(index)
            elif index in looks:
                picture = to_picture(frame, footage.size)
                found = detector(picture, chunk.first + index)
                cutouts = [Cutout.of(picture, box) for box in found.boxes]
                seen.looks.append(Look(index, found.boxes, found.scores, describe_colours(cutouts)))
                seen.cutouts += cutouts
                seen.scenes[index] = thumbnail(picture)
            tick()
    return seen
