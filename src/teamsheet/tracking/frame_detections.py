"""What the tracker is given."""

from dataclasses import dataclass

from teamsheet.base.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class FrameDetections:
    """The people that the detector found on one frame, one row each."""

    index: int
    """The frame's place in its chunk, from 0."""
    boxes: Floats
    scores: Floats
    roles: Ints
    off_field: Bools
    """Whether the person stands beside the playing surface, or in the background of a close-up."""
    colours: Floats
    """Colour histograms of length one, whose dot product is their overlap."""
