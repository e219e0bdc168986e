"""What a finished chunk leaves in its folder.

A *fragment* is the part of a tracklet that lies in one chunk. Merging joins fragments across the chunks' boundaries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, offsets_of
from teamsheet.base.files import Arrays

SUMMARY: Final = "summary.npz"
TRAITS: Final = "traits.npz"
CROP_CONTENTS: Final = "crop-contents.npz"
"""Its fragments, crops, masks and video have the names that they have in a match folder."""


@dataclass(frozen=True, eq=False)
class ChunkSummary(Arrays):
    """The small arrays, which merging holds for all chunks at once."""

    frames: Ints
    stop: Ints
    """The frame after the last that is its own. The frame that two chunks share is the later one's."""
    camera_steps: Floats
    """For each of those frames, the scale, x and y that take its pixels to those of the frame before."""
    shot_changes: Ints
    """Rows of the frame, the start and the stop of a `ShotChange`, and its place in TRANSITIONS."""
    lost: Ints
    """The frames that could not be decoded."""
    detection_frames: Ints
    teacher_frames: Ints
    balls: Floats
    """Candidates for the ball: rows of frame, box and score."""
    entries: Floats
    """Each fragment's detection on the chunk's first frame, or an empty box."""
    exits: Floats
    """The same on its last frame."""
    scores: Floats
    """Each fragment's highest detection score."""
    off_field: Bools
    """Whether each fragment is off the field for most of its time."""

    @property
    def fragments(self) -> int:
        return len(self.scores)


@dataclass(frozen=True, eq=False)
class CropContents(Arrays):
    """The large arrays, which merging reads one chunk at a time."""

    features: Floats
    """One row a crop."""
    jpegs: Ints
    """End to end: a tile for each crop, which is empty unless it may be shown, and then a scene for each fragment."""
    offsets: Ints

    @classmethod
    def of(cls, features: Floats, tiles: Sequence[bytes], scenes: Sequence[bytes]) -> CropContents:
        jpegs = [*tiles, *scenes]
        return cls(features, np.frombuffer(b"".join(jpegs), np.uint8), offsets_of([len(jpeg) for jpeg in jpegs]))

    def tile(self, crop: int) -> bytes:
        return self.jpegs[self.offsets[crop] : self.offsets[crop + 1]].tobytes()

    def scene(self, fragment: int) -> bytes:
        return self.tile(len(self.features) + fragment)
