"""The ball's track. It is never a labelling task."""

from dataclasses import dataclass

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.files import Arrays


@dataclass(frozen=True, eq=False)
class Ball(Arrays):
    """One row for each frame on which the ball's position is known, in order."""

    frames: Ints
    boxes: Floats
    scores: Floats
    detected: Bools
    """False where the position was interpolated."""
