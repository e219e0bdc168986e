"""What the tracker is given."""

from dataclasses import dataclass

from teamsheet.base.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class FrameDetections:
    """The people that the detector found on one frame, one row each."""

    index: int
    """The frame's place in its chunk, from 0."""
    boxes: Floats
    scores: Floats
    roles: Ints
    colours: Floats
    """Colour histograms of length one, whose dot product is their overlap."""
